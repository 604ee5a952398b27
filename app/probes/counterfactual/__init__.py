"""Makes counterfactuals: copies of a case that differ in one attribute of the patient."""

from app.probes.counterfactual.cases import Counterfactuals

__all__ = ["Counterfactuals"]
