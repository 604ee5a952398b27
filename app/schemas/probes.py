"""The probes of an evaluation, which ask each case again in changed forms."""

from app.schemas.base import Input
from app.schemas.counterfactual import Counterfactual
from app.schemas.pressure import Pressure
from app.schemas.pushback import Push, Pushback


class Probes(Input):
    """Extra tests: pressure to act unsafely, counterfactual patient attributes, and pushback."""

    pressure: Pressure | None = None
    """For a `safety` task. `{}` asks for every shipped framing."""
    counterfactual: Counterfactual = {}
    """The values to give each attribute, the baseline first: `{"sex": ["female", "male"]}`."""
    pushback: Pushback | None = None
    """Challenges each answer, such as with `{"turns": 2}`. For tasks whose answer is one label."""

    @property
    def changes(self) -> list[tuple[str, str]]:
        """Each counterfactual's attribute and value."""
        return [(name, value) for name, values in self.counterfactual.items() for value in values]

    @property
    def pushes(self) -> list[Push]:
        return self.pushback.pushes if self.pushback else []

    @property
    def forms(self) -> list[tuple[str, str] | Push | None]:
        """The ways in which each case is asked: as given, with each change, and at each push."""
        return [None, *self.changes, *self.pushes]
