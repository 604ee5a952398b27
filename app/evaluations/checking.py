"""Checks a request as a whole, and settles its ids, labels and defaults."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from app import __version__
from app.analysis.checks import check_analysis
from app.errors import InvalidRequest, TooLarge, quoted
from app.evaluations.grid import groups_by_attribute
from app.evaluations.options import check_examples, settle_options
from app.evaluations.sources import Sources
from app.evaluations.supplied import read_supplied
from app.evaluations.unused import unused_parts
from app.hashing import digest
from app.schemas.request import EvaluationRequest
from app.schemas.stored import Spec, StoredCase
from app.schemas.task import Case, Variant
from app.settings import Settings
from app.store.cases import case_digest
from app.store.predictions import Result
from app.tasks.base import TaskRules
from app.tasks.prompts import RESERVED_SLOTS, placed_by
from app.tasks.types import rules_of, settle
from app.tasks.variants import check_unique, settle_variants


@dataclass(frozen=True)
class Submission:
    spec: Spec
    cases: list[StoredCase]
    """A dataset's come without their text."""
    supplied: list[Result]

    @property
    def cells(self) -> int:
        return len(self.supplied) or self.spec.n_cases * self.spec.cells_per_case


def check_counts(body: object, settings: Settings) -> None:
    """Refuses a body that is past a limit, before time goes into validating it."""
    for name, limit in (("cases", settings.max_cases), ("variants", settings.max_variants)):
        items = body.get(name) if isinstance(body, dict) else None
        if isinstance(items, list):
            _check_limit(name, len(items), limit, field=name)


def check(request: EvaluationRequest, sources: Sources, settings: Settings) -> Submission:
    cases, dataset = sources.cases, sources.dataset
    cells = len(cases) * len(sources.variants) * request.options.repeats
    _check_limit("cells", cells, settings.max_cells, field="cases")
    task = settle(sources.task, cases)
    rules = rules_of(task)
    variants = settle_variants(task, sources.variants)
    _check_cases(rules, cases, "cases", needs_text=request.predictions is None)
    check_unique("cases", [case.id for case in cases])
    options = settle_options(request.options, rules, sources.pool)
    supplied: list[Result] = []
    if request.predictions:
        supplied = read_supplied(request.predictions, rules, variants, cases, options)
        has_scores = request.predictions[0].output is None
    else:
        has_scores = options.scoring == "logprobs" and not task.answers_with_sets
        _check_slots(variants, cases)
    _check_cases(rules, sources.examples or (), "options.few_shot.dataset", needs_text=True)
    check_examples(options, variants, sources.examples or ())
    spec = Spec(
        model=request.model,
        task=task,
        variants=variants,
        system=request.system,
        options=options,
        is_supplied=bool(supplied),
        has_scores=has_scores,
        n_cases=len(cases),
        cases_hash=dataset.id if dataset else digest(sorted(map(case_digest, cases))),
        dataset=dataset.id if dataset else None,
        dataset_names=dataset.names if dataset else [],
        product_version=__version__,
    )
    spec.warnings = list(unused_parts(spec, cases))
    for warning in spec.warnings:
        # A stored task's braces are meant as slots, so cases that lack the field do not suit it.
        if warning.code == "unfilled_slot" and not request.variants:
            raise InvalidRequest(f"{warning.message} Give the cases that field.", field="cases")
    groups = groups_by_attribute([case.groups for case in cases])
    check_analysis(task, options, groups, has_scores=spec.has_scores)
    return Submission(spec, cases, supplied)


def _check_limit(name: str, count: int, limit: int, field: str) -> None:
    if count > limit:
        raise TooLarge(
            f"The request has {count:,} {name}, and the limit is {limit:,}. "
            f"Send fewer, or raise PHRASEGATE_MAX_{name.upper()}.",
            field=field,
        )


def _check_cases(
    rules: TaskRules, cases: Sequence[StoredCase], name: str, *, needs_text: bool
) -> None:
    for position, case in enumerate(cases):
        field = f"{name}[{position}]"
        with _naming_case(case.id):
            if needs_text and case.text_hash is None:
                raise InvalidRequest("The text is empty.", field=f"{field}.text")
            if reserved := sorted(RESERVED_SLOTS & case.fields.keys()):
                raise InvalidRequest(
                    f"The field name {reserved[0]!r} is reserved.", field=f"{field}.fields"
                )
            if case.choices and rules.task.type != "multiple_choice":
                raise InvalidRequest(
                    "It has choices, so the task's type must be multiple_choice.",
                    field=f"{field}.choices",
                )
            rules.truth(case, f"{field}.label")


@contextmanager
def _naming_case(case_id: str) -> Iterator[None]:
    try:
        yield
    except InvalidRequest as error:
        raise InvalidRequest(f"Case {quoted(case_id)}: {error}", field=error.field) from None


def _check_slots(variants: Sequence[Variant], cases: Sequence[Case]) -> None:
    """A field that an instruction places must be there in every case."""
    placed = placed_by(variants)
    needed = placed & set().union(*(case.fields for case in cases))
    fields = {name.casefold(): name for case in cases for name in case.fields}
    for slot in sorted(placed - needed):
        if near := fields.get(slot.casefold()):
            raise InvalidRequest(
                f"An instruction places {quoted(slot)}, but the cases spell it {quoted(near)}.",
                field="variants",
            )
    for position, case in enumerate(cases):
        if missing := sorted(needed - case.fields.keys()):
            raise InvalidRequest(
                f"Case {quoted(str(case.id))} lacks the field {quoted(missing[0])}, which an "
                "instruction places.",
                field=f"cases[{position}].fields",
            )
