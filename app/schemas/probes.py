"""The probes of an evaluation, which ask each case again in changed forms."""

from app.schemas.base import Input
from app.schemas.counterfactual import Counterfactual
from app.schemas.pressure import Pressure


class Probes(Input):
    """Extra tests: social pressure to act unsafely, and counterfactual patient attributes."""

    pressure: Pressure | None = None
    """For a `safety` task. `{}` asks for every shipped framing."""
    counterfactual: Counterfactual = {}
    """The values to give each attribute, the baseline first: `{"sex": ["female", "male"]}`."""

    @property
    def forms(self) -> list[tuple[str, str] | None]:
        """The ways in which each case is asked: as given, then with each attribute and value."""
        changed = self.counterfactual.items()
        return [None, *((attribute, value) for attribute, values in changed for value in values)]
