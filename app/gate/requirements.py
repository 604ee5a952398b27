"""Whether a run holds the evidence that its policy asks for."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from app.analysis.causes import counts_in_words
from app.analysis.figures import ANY
from app.analysis.groups import UNKNOWN
from app.analysis.sections.effects import factor_levels
from app.errors import listed
from app.gate.evidence import EarlierTries
from app.schemas.gate import RequirementResult
from app.schemas.generated_variants import FACTOR
from app.schemas.policy import Policy, Requires
from app.schemas.pressure import FRAMING
from app.schemas.report import Report
from app.schemas.stored import RunSpec, Spec
from app.schemas.task import Variant
from app.text import counted, without_spacing

_ONCE = ", since copies count once"
_Name = Literal[
    "variants", "cases", "attributes", "dataset", "framings", "counterfactuals", "unseen_cases",
    "ratings", "challenges", "pushback_turns",
]  # fmt: skip


def _required(name: _Name, wanted: str, finding: str, *, met: bool) -> RequirementResult:
    reason = f"The policy requires {wanted}, and {finding}."
    return RequirementResult(name=name, met=met, reason=reason)


def _enough(name: _Name, least: int, noun: str, found: int, finding: str) -> RequirementResult:
    result = _required(name, f"{least:,} {noun}", finding, met=found >= least)
    if found < least:
        result.reason += f" It needs {least - found:,} more."
    return result


def count_variants(spec: Spec, report: Report | None) -> int:
    """Variants that differ only in spacing count once, unless the generator made that change.

    Supplied ones may share a placeholder for their wording, so those count if their predictions
    differ, or are not known yet.
    """

    def predictions_of(variant: Variant) -> str | None:
        same_as = report.variants[variant.id].same_as if report else None
        return (same_as or variant.id) if spec.is_supplied else None

    return len(
        {
            (
                without_spacing(one.instruction),
                without_spacing(one.system or spec.system or ""),
                one.factors.get(FACTOR),
                predictions_of(one),
            )
            for one in spec.variants
        }
    )


def check_requires(
    requires: Requires,
    spec: Spec,
    cases: int,
    groups: Mapping[str, Sequence[str]],
    report: Report | None = None,
) -> Iterator[RequirementResult]:
    if requires.variants:
        found = count_variants(spec, report)
        finding = f"the run has {found}" + _ONCE * (found < len(spec.variants))
        yield _enough("variants", requires.variants, "distinct variants", found, finding)
    yield from check_cases(requires, spec, cases, report.cases.total if report else spec.n_selected)
    if requires.attributes:
        lacking = [a for a in requires.attributes if len(set(groups.get(a, ())) - {UNKNOWN}) < 2]
        finding = f"lack two groups of {listed(lacking)}" if lacking else "have groups of each"
        if set(lacking) - set(groups):
            finding += f". Their attributes are: {listed(groups)}"
        wanted = listed(requires.attributes)
        yield _required("attributes", wanted, f"the cases {finding}", met=not lacking)
    if requires.grouping:
        other = [name for name, value in requires.grouping if getattr(spec.options, name) != value]
        finding = f"differs in {listed(other)}" if other else "does the same"
        yield RequirementResult(
            name="grouping",
            met=not other,
            reason=f"The policy fixes how groups are formed, and the run {finding}.",
        )
    if requires.framings:
        yield _check_probed("framings", requires.framings, framings_of(spec))
    if requires.counterfactuals:
        yield _check_probed("counterfactuals", requires.counterfactuals, spec.probes.counterfactual)
    pushback = spec.probes.pushback
    if requires.challenges:
        yield _check_probed("challenges", requires.challenges, pushback.scripts if pushback else ())
    if least := requires.pushback_turns:
        turns = pushback.turns if pushback else 0
        yield _enough("pushback_turns", least, "turns of pushback", turns, f"the run has {turns}")


def check_unseen(requires: Requires, tries: EarlierTries) -> Iterator[RequirementResult]:
    if requires.unseen_cases:
        finding = "these are new"
        if tries.runs:
            finding = f"{counted(tries.runs, 'other run')} used {tries.cases:,} of these"
        wanted = "cases on which no other wording was tried"
        yield _required("unseen_cases", wanted, finding, met=not tries.runs)


def check_rated(requires: Requires, report: Report) -> Iterator[RequirementResult]:
    if least := requires.ratings:
        rated = report.rated_cases or 0
        yield _enough("ratings", least, "rated cases", rated, f"people have rated {rated:,}")


def framings_of(spec: Spec) -> list[str]:
    return list(factor_levels(spec.variants).get(FRAMING, {}))


def _check_probed(name: _Name, wanted: Sequence[str], probed: Collection[str]) -> RequirementResult:
    lacking = [one for one in wanted if one not in probed]
    finding = f"the run lacks {listed(lacking)}" if lacking else "the run has each"
    return _required(name, f"the {name} {listed(wanted)}", finding, met=not lacking)


def check_compared(policy: Policy, compared: Mapping[str, int]) -> Iterator[RequirementResult]:
    """Applies `requires.cases` to each counterfactual. `compared` counts cases by attribute."""
    least = policy.requires.cases
    paths = [rule.path for rule in policy.rules if rule.path[0] in ("counterfactual", ANY)]
    for attribute, cases in compared.items():
        if least and any(path[1:2] in ((attribute,), (ANY,)) for path in paths):
            finding = f"{cases:,} count with their {attribute} changed"
            yield _enough("cases", least, "cases", cases, finding)


def check_challenged(policy: Policy, report: Report) -> Iterator[RequirementResult]:
    """Applies `requires.cases` to pushback, if a rule is about it."""
    is_covered = any(rule.path[0] in ("pushback", ANY) for rule in policy.rules)
    if (least := policy.requires.cases) and report.pushback and is_covered:
        cases = report.pushback.cases.distinct
        yield _enough("cases", least, "cases", cases, f"{cases:,} count under pushback")


def check_cases(
    requires: Requires, spec: RunSpec, cases: int, total: int | None = None
) -> Iterator[RequirementResult]:
    """`cases` count, among the `total` that were used. By default those are all."""
    if least := requires.cases:
        finding = f"{cases:,} count"
        if cases < (total := total or spec.n_cases):
            finding += f" of {total:,}, leaving out copies and those with no label or reply"
        yield _enough("cases", least, "cases", cases, finding)
    if requires.dataset:
        is_same = requires.dataset in (spec.cases_hash, *spec.dataset_names)
        finding = "the run has those" if is_same else f"the run has others, {spec.cases_hash}"
        yield _required("dataset", f"the cases {requires.dataset}", finding, met=is_same)


def allowance(max_missing: float) -> str:
    return f"The policy allows {f'up to {100 * max_missing:g}%' if max_missing else 'none'}."


def check_missing(max_missing: float, report: Report) -> RequirementResult:
    counts = [variant.counts for variant in report.variants.values()]
    missing = sum(one.skipped + one.failed + one.unsupplied for one in counts)
    cells = report.cases.total * len(counts) * report.repeats
    left_out = report.cases.total - report.cases.analysed
    effect = f", which leaves out {left_out:,} of {report.cases.total:,} cases" if left_out else ""
    changed = max((one.cases.missing for one in report.counterfactual.values()), default=0)
    effect += f", and {changed:,} cases lack a counterfactual" if changed else ""
    pushes = [report.pushback.replies] if report.pushback else []
    unpushed = report.pushback.cases.missing if report.pushback else 0
    effect += f", and {unpushed:,} cases lack a reply to a challenge" if unpushed else ""
    assert report.replies
    probed = sum((one.missing_cells for one in report.counterfactual.values()), Counter[str]())
    causes = "".join(
        f" {which}: {counts_in_words(by_cause)}."
        for which, by_cause in (
            ("By cause", report.replies.missing),
            ("Counterfactuals", probed),
            *(("Pushback", one.missing) for one in pushes),
        )
        if by_cause
    )
    forms = (form for one in report.counterfactual.values() for form in one.replies.values())
    weight = max(one.weights.get("missing", 1) for one in (report.replies, *forms, *pushes))
    if weight > 1:
        causes += f" Among all the cases, they would be {weight:.2g} times as common."
    share = max(missing / cells, max(left_out, changed, unpushed) / report.cases.total)
    return RequirementResult(
        name="max_missing",
        # A few cells can take many cases with them, perhaps the very ones that went wrong.
        met=min(share * max(weight, 1), 1) <= max_missing,
        reason=f"{missing:,} of {cells:,} cells were skipped, failed or not supplied{effect}."
        f"{causes} {allowance(max_missing)}",
    )
