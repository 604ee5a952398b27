"""Adds the counterfactual section to an evaluation's report."""

from sqlalchemy import Connection

from app.analysis.sections.counterfactual import counterfactual_report, counterfactual_warnings
from app.evaluations.results.grid import load_grids
from app.schemas.counterfactual import Skip
from app.schemas.report import Report
from app.schemas.stored import Spec
from app.store import predictions
from app.store.runs import RunKey

_SKIPS = {skip.value: skip for skip in Skip}


def add_counterfactuals(connection: Connection, run: RunKey, spec: Spec, report: Report) -> None:
    for attribute, values in spec.probes.counterfactual.items():
        forms = [spec.probes.forms.index((attribute, value)) for value in values]
        grids = dict(zip(values, load_grids(connection, run, spec, forms), strict=True))
        reasons = predictions.skip_reasons(connection, run, forms[0])
        skips = {case: _SKIPS[reason] for case, reason in reasons.items() if reason in _SKIPS}
        report.counterfactual[attribute] = found = counterfactual_report(grids, skips, spec.options)
        report.warnings += counterfactual_warnings(attribute, found)
