"""Checks a request as a whole, and settles its ids and labels."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from app import __version__
from app.analysis.checks import check_analysis
from app.errors import InvalidRequest, TooLarge, quoted
from app.evaluations.grid import groups_by_attribute
from app.evaluations.supplied import read_supplied
from app.evaluations.unused import unused_parts
from app.hashing import digest_of_set
from app.schemas.options import Options
from app.schemas.request import EvaluationRequest
from app.schemas.stored import Spec
from app.schemas.task import Case, Task, Variant, VariantInput
from app.settings import Settings
from app.store.predictions import Result
from app.tasks.labels import Labels, check_wordings, settle_task
from app.tasks.prompts import RESERVED_SLOTS, slots


@dataclass(frozen=True)
class Submission:
    spec: Spec
    cases: list[Case]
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


def check(request: EvaluationRequest, settings: Settings) -> Submission:
    cells = len(request.cases) * len(request.variants) * request.options.repeats
    _check_limit("cells", cells, settings.max_cells, field="cases")
    task = settle_task(request.task)
    variants = _settle_variants(task, request.variants)
    cases = _settle_cases(task, request.cases, needs_text=request.predictions is None)
    options = request.options
    supplied: list[Result] = []
    if request.predictions:
        supplied = read_supplied(request.predictions, task, variants, cases, options)
        has_scores = request.predictions[0].output is None
    else:
        has_scores = options.scoring == "logprobs"
        _check_slots(variants, cases)
        _check_sampling(options)
    spec = Spec(
        model=request.model,
        task=task,
        variants=variants,
        system=request.system,
        options=options,
        is_supplied=bool(supplied),
        has_scores=has_scores,
        n_cases=len(cases),
        cases_hash=digest_of_set(case.model_dump(exclude_defaults=True) for case in cases),
        product_version=__version__,
    )
    spec.warnings = list(unused_parts(spec, cases))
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


def _settle_variants(task: Task, given: Sequence[VariantInput]) -> list[Variant]:
    labels = Labels(task)
    variants = []
    for position, one in enumerate(given):
        field = f"variants[{position}].answers"
        settled = {"id": one.id or f"v{position + 1}", "answers": labels.rekey(one.answers, field)}
        variants.append(Variant(**(one.model_dump() | settled)))
        check_wordings(task, variants[-1], field)
    _check_unique("variants", [variant.id for variant in variants])
    return variants


def _settle_cases(task: Task, given: Sequence[Case], *, needs_text: bool) -> list[Case]:
    labels = Labels(task)
    cases = []
    for position, case in enumerate(given):
        case_id, field = case.id or str(position + 1), f"cases[{position}]"
        with _naming_case(case_id):
            if needs_text and not (case.text or "").strip():
                raise InvalidRequest("The text is empty.", field=f"{field}.text")
            if reserved := sorted(RESERVED_SLOTS & case.fields.keys()):
                raise InvalidRequest(
                    f"The field name {reserved[0]!r} is reserved.", field=f"{field}.fields"
                )
            label = labels.of_case(case.label, f"{field}.label") if case.label else None
        settled = {"id": case_id, "label": label, "patient_id": case.patient_id or None}
        cases.append(case.model_copy(update=settled))
    _check_unique("cases", [str(case.id) for case in cases])
    return cases


@contextmanager
def _naming_case(case_id: str) -> Iterator[None]:
    try:
        yield
    except InvalidRequest as error:
        raise InvalidRequest(f"Case {quoted(case_id)}: {error}", field=error.field) from None


def _check_unique(name: str, ids: Sequence[str]) -> None:
    first: dict[str, int] = {}
    for position, one in enumerate(ids):
        if first.setdefault(one, position) != position:
            raise InvalidRequest(
                f"The id {quoted(one)} is a duplicate: {name}[{first[one]}] has it too.",
                field=f"{name}[{position}].id",
            )


def _check_slots(variants: Sequence[Variant], cases: Sequence[Case]) -> None:
    """A field that an instruction places must be there in every case."""
    placed = set().union(*(slots(variant.instruction) for variant in variants))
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


def _check_sampling(options: Options) -> None:
    for name, neutral in (("temperature", 0), ("top_p", 1)):
        if options.scoring == "logprobs" and getattr(options, name) != neutral:
            raise InvalidRequest(
                f"{name} has no effect on label probabilities. Set scoring: generate, or drop it.",
                field=f"options.{name}",
            )
