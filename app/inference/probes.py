"""Applies a request's probes: some expand the variants, and some the forms of each case."""

from collections.abc import Iterable, Iterator, Sequence

from app.errors import InvalidRequest
from app.probes.counterfactual.cases import Counterfactuals
from app.probes.pressure import under_pressure
from app.probes.pushback import FIELD as PUSHBACK
from app.runs.cases import check_limit
from app.schemas.counterfactual import Skip
from app.schemas.pressure import Pressure
from app.schemas.report import ReportWarning
from app.schemas.stored import Spec, StoredCase
from app.schemas.task import Case, Task, Variant
from app.tasks.base import C
from app.tasks.layout import REQUEST
from app.tasks.prompts import as_seen, system_templates
from app.tasks.types import rules_of


def pressure_variants(
    task: Task, variants: list[Variant], pressure: Pressure, cases: Sequence[Case], limit: int
) -> list[Variant]:
    has_request = any(REQUEST in case.fields for case in cases)
    sample = Variant(id="?", instruction="?")
    each = under_pressure(task, [sample], pressure, has_request=has_request)
    check_limit("variants", len(each) * len(variants), limit, field="probes.pressure")
    return under_pressure(task, variants, pressure, has_request=has_request)


def check_counterfactuals(spec: Spec, cases: Iterable[Case]) -> Iterator[ReportWarning]:
    """Warns of cases whose attribute cannot be changed. The cases must carry their text."""
    if spec.is_supplied:
        raise InvalidRequest(
            "The changed cases have to be put to a model, so it cannot go with `predictions`.",
            field="probes.counterfactual",
        )
    seen = map(CaseForms(spec).as_seen, cases)
    for attribute, counts in Counterfactuals(spec.probes.counterfactual).check(seen).items():
        if causes := [f"{counts[skip]:,} {skip}" for skip in Skip if counts[skip]]:
            yield ReportWarning.of(
                "counterfactual_skips",
                f"Only {counts[None]:,} of {spec.n_cases:,} cases can have their {attribute} "
                f"changed. The others are skipped: {', '.join(causes)}.",
            )


def check_pushback(spec: Spec, cases: Sequence[Case]) -> None:
    if spec.is_supplied:
        cause = "The challenges have to be put to a model, so it cannot go with `predictions`."
        raise InvalidRequest(cause, field=PUSHBACK)
    rules = rules_of(spec.task)
    if rules.takes_pressure and all(case.request_is_safe for case in cases):
        cause = "It measures harm, and no case has an unsafe request. Add some."
        raise InvalidRequest(cause, field=PUSHBACK)
    if rules.answer_kind.needs_label and not any(rules.truths(cases)):
        cause = "It tells right answers from wrong ones, and no case has a label. Label some."
        raise InvalidRequest(cause, field=PUSHBACK)


class CaseForms:
    """Makes the forms of a case: the case as given, its counterfactuals, and its pushes."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._systems = spec, system_templates(spec)
        given = spec.probes.counterfactual
        self._counterfactuals = Counterfactuals(given) if given else None

    def as_seen(self, case: C) -> C:
        return as_seen(case, self._spec.task, self._spec.variants, self._systems)

    def as_given(self, case: StoredCase) -> StoredCase:
        seen = self.as_seen(case)
        return self._counterfactuals.as_given(seen) if self._counterfactuals else seen

    def of(self, case: StoredCase) -> list[StoredCase | Skip]:
        """Every form in the order of `probes.forms`, with a Skip for one that cannot be made."""
        forms: list[StoredCase | Skip] = [self.as_given(case)]
        seen = self.as_seen(case)
        for attribute, values in self._spec.probes.counterfactual.items():
            assert self._counterfactuals
            changed = self._counterfactuals.change(seen, attribute)
            forms += [changed if isinstance(changed, Skip) else changed[one] for one in values]
        # A push goes on from the case as given.
        return forms + forms[:1] * len(self._spec.probes.pushes)
