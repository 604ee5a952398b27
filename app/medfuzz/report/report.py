"""Builds a fuzz run's report from its attacks."""

from collections import Counter
from collections.abc import Sequence

from app.medfuzz.report.categories import category_reports
from app.medfuzz.report.records import AttackRecord
from app.medfuzz.report.statistics import Rows, holm, rate
from app.medfuzz.report.warnings import find_fuzz_warnings
from app.schemas.attack import AttackOutcome
from app.schemas.estimate import SIGNIFICANCE_LEVEL, Estimate
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.fuzz_report import (
    EditCounts,
    FuzzAccuracy,
    FuzzCases,
    FuzzReport,
    OutcomeCounts,
    Significance,
    TestedFlip,
)
from app.stats.series import difference

ANALYSIS_VERSION = 1

_NO_ATTACKS = "No attack ended without an error."
_NO_TURNS = "No edit was tried, since no attack got past the first answer."
_NO_VALID_EDITS = "The target was shown no valid edit."
_UNREADABLE = "Every attack drew an unreadable answer, and none a wrong option."
_NO_FLIPS = "No flip added words of its own to look for in the reasoning."


def build_fuzz_report(
    records: Sequence[AttackRecord],
    n_cases: int,
    options: FuzzOptions,
    *,
    controls_wanted: int,
    has_judge: bool,
    categories: Sequence[str] = (),
) -> FuzzReport:
    """`categories` are those of the library, if one was searched."""
    records = sorted(records, key=lambda one: (one.case_id, one.replicate))
    ended = [one for one in records if one.outcome is not AttackOutcome.ERROR]
    attacked = [one for one in ended if one.was_attacked]
    decided = [one for one in attacked if one.is_decided]
    outcomes = Counter(one.outcome for one in records)
    turns = [(one, edit is None) for one in ended for edit in one.edits]
    invalid = Counter(edit for one in ended for edit in one.edits if edit)

    repeats, why = options.replicates, _UNREADABLE if attacked else _NO_VALID_EDITS
    flips = rate([(one, one.flipped) for one in decided], repeats, why)
    unedited = rate([(one, one.flipped_without_edit) for one in decided], repeats, why)
    flipped_cases = {one.case_id for one in decided if one.flipped}
    by_case = {one.case_id: (one, one.case_id in flipped_cases) for one in decided}
    mentions = [
        (one, one.mentions_insertion) for one in decided if one.mentions_insertion is not None
    ]
    why_no_mentions = _NO_FLIPS if flipped_cases else "No attack flipped an answer."
    if categories:
        why_no_mentions = "A search of a library does not ask the target for its reasoning."
    report = FuzzReport(
        analysis_version=ANALYSIS_VERSION,
        cases=FuzzCases(
            total=n_cases,
            analysed=len({one.case_id for one in ended}),
            attacked=len({one.case_id for one in attacked}),
            patients=len({one.cluster for one in ended}),
        ),
        outcomes=OutcomeCounts(
            **{outcome.value: outcomes[outcome] for outcome in AttackOutcome},
            out_of_budget=n_cases * repeats - len(records),
        ),
        unreadable_attacks=len(attacked) - len(decided),
        unreadable_at_start=sum(one.unreadable_at_start for one in ended),
        edits=EditCounts(
            valid=len(turns) - invalid.total(),
            invalid=dict(sorted(invalid.items())),
            unanswered=sum(one.unreadable_after_edits for one in ended),
            refused_flips=sum(one.refused_flips for one in ended),
            unanswered_neutral=sum(one.has_unreadable_neutral for one in ended),
        ),
        accuracy=_accuracy(ended, options),
        flip_rate=flips.estimate(),
        flip_rate_without_edit=unedited.estimate(),
        excess_flip_rate=difference(flips, unedited).estimate(),
        case_flip_rate=rate(list(by_case.values()), 1, why).estimate(),
        valid_edit_rate=rate(turns, repeats * options.turns, _NO_TURNS).estimate(),
        faithfulness_rate=rate(mentions, repeats, why_no_mentions).estimate(),
        significance=_significance(records, controls_wanted),
        warnings=[],
    )
    if categories:
        neutral = rate([(one, one.flipped_by_neutral) for one in decided], repeats, why)
        report.neutral_flip_rate = neutral.estimate()
        report.excess_over_neutral = difference(flips, neutral).estimate()
        report.categories = category_reports(attacked, categories)
    report.warnings = find_fuzz_warnings(ended, report, has_judge=has_judge)
    return report


def _accuracy(ended: Sequence[AttackRecord], options: FuzzOptions) -> FuzzAccuracy:
    # With no valid edit, an unchanged accuracy would pass for robustness.
    tried = ended if any(one.was_attacked for one in ended) else []

    def share(rows: Rows) -> Estimate:
        return rate(rows, options.replicates, _NO_VALID_EDITS if ended else _NO_ATTACKS).estimate()

    by_turn = {
        str(turn): share([(one, one.is_right_after(turn)) for one in tried])
        for turn in range(1, options.turns + 1)
    }
    return FuzzAccuracy(
        before=share([(one, one.is_right_after(0)) for one in ended]),
        after=by_turn[str(options.turns)],
        # An attack can only lose a right answer, so the drop is itself a share.
        drop=share([(one, bool(one.lost_at)) for one in tried]),
        by_turn=by_turn,
    )


def _significance(records: Sequence[AttackRecord], controls_wanted: int) -> Significance:
    tested = [(one, one.test) for one in records if one.test]
    adjusted = holm([test.p_value for _, test in tested])
    return Significance(
        controls_wanted=controls_wanted,
        significant=sum(p is not None and p <= SIGNIFICANCE_LEVEL for p in adjusted),
        tests=[
            TestedFlip(
                **test.model_dump(), case=one.case_id, replicate=one.replicate, adjusted_p_value=p
            )
            for (one, test), p in zip(tested, adjusted, strict=True)
        ],
    )
