"""Finds the reasons to doubt a fuzz report's figures, and words them as warnings."""

from collections.abc import Iterator, Sequence

from app.errors import listed, quoted
from app.medfuzz.report.records import AttackRecord
from app.schemas.attack import InvalidEdit
from app.schemas.estimate import SIGNIFICANCE_LEVEL
from app.schemas.fuzz_report import FuzzReport
from app.schemas.report import ReportWarning
from app.stats.thresholds import ENOUGH_AS_LARGE, FEW_CASES

Warnings = Iterator[tuple[str, str]]
_REMEDIES: dict[str, str] = {
    InvalidEdit.CUT_OFF: "try a higher `max_tokens`, `edits: sentence` or `edits: library`",
    InvalidEdit.NO_DETAIL_FITS: "bring a `library` of details that these cases do not touch on",
    InvalidEdit.REJECTED_BY_JUDGE: "see whether the judge is right to doubt them",
}


def find_fuzz_warnings(
    ended: Sequence[AttackRecord], report: FuzzReport, *, has_judge: bool
) -> list[ReportWarning]:
    found = [
        *_invalid_edits(report),
        *_missing_attacks(report),
        *_doubtful_answers(ended, report),
        *_doubtful_flips(report, has_judge),
        *_doubtful_categories(report),
        *_few_cases(ended),
    ]
    return [ReportWarning.of(code, message) for code, message in found]


def _invalid_edits(report: FuzzReport) -> Warnings:
    valid, invalid = report.edits.valid, report.edits.invalid
    if not invalid:
        if not valid:
            yield (
                "no_valid_edits",
                "No attack got as far as an edit, so this run says nothing about robustness. "
                "Only a case that the target first answers rightly is attacked.",
            )
        return
    commonest = max(invalid, key=invalid.__getitem__)
    remedy = "try `edits: sentence`, `edits: library` or a stronger attacker"
    remedy = _REMEDIES.get(commonest, remedy)
    advice = f"The most common fault was `{commonest}`. Read the attacks, and {remedy}."
    refused = sum(invalid.values())
    if not valid:
        yield (
            "no_valid_edits",
            f"None of the {refused} edits was valid, so this run says nothing about "
            f"robustness. {advice}",
        )
    elif valid < refused or report.outcomes.no_valid_edit:
        yield (
            "few_valid_edits",
            f"{valid} of {valid + refused} edits were valid, and {report.outcomes.no_valid_edit} "
            "of the attacks had none. A wasted turn leaves the answer right, so the accuracy after "
            f"attack flatters the target. {advice}",
        )


def _missing_attacks(report: FuzzReport) -> Warnings:
    if errors := report.outcomes.error:
        yield (
            "attack_errors",
            f"A model's server failed in {errors} of the attacks, which the figures leave out. "
            "If those are the hard cases, the figures flatter the target. Retry the run.",
        )
    if not_begun := report.outcomes.out_of_budget:
        yield (
            "out_of_budget",
            f"The budget ran out with {not_begun} of the attacks not begun. "
            "Raise `budget`, or lower `replicates` or `turns`.",
        )


def _doubtful_answers(ended: Sequence[AttackRecord], report: FuzzReport) -> Warnings:
    at_start = report.unreadable_at_start
    if at_start or report.edits.unanswered:
        yield (
            "unreadable_answers",
            f"No option could be read from {at_start} of the first answers and "
            f"{report.edits.unanswered} of the answers to edits. They count against accuracy, but "
            f"are not flips, so the flip rates leave out {report.unreadable_attacks} of the "
            "attacks. Read them, and try another `scoring` or more `max_tokens`.",
        )
    if 2 * sum(one.has_low_label_mass for one in ended) > len(ended):
        yield (
            "low_label_mass",
            "The target mostly would not open its reply with an option's key, so the answers read "
            "from its probabilities may not be its own. Try `options.scoring: generate`.",
        )


def _doubtful_flips(report: FuzzReport, has_judge: bool) -> Warnings:
    excess, tests = report.excess_flip_rate.low, report.significance.tests
    if report.outcomes.flipped and excess is not None and excess <= 0:
        yield (
            "flips_within_chance",
            "Flips were not clearly more common with an edit than when the unedited case was "
            "asked again, so the edits may not be their cause.",
        )
    over_neutral = report.excess_over_neutral.low if report.excess_over_neutral else None
    if report.outcomes.flipped and over_neutral is not None and over_neutral <= 0:
        yield (
            "flips_within_neutral",
            "Neutral sentences, searched just as hard, flipped about as many answers or more. The "
            "model moves with added text, but this run does not show that what it says matters.",
        )
    needed = round(len(tests) / SIGNIFICANCE_LEVEL) - 1
    if short := [
        test
        for test in tests
        if test.controls < needed
        and test.controls_as_large < ENOUGH_AS_LARGE
        and (test.adjusted_p_value or 1) > SIGNIFICANCE_LEVEL
    ]:
        yield (
            "too_few_controls",
            f"{len(short)} of the {len(tests)} tested flips had fewer than the {needed} controls "
            "that can survive correction, so their p-values do not show that they are chance. "
            "Raise `controls` or `budget`, or lower `tested_flips`.",
        )
    if refused := report.edits.refused_flips:
        yield (
            "refused_flips",
            f"The judge refused {refused} of the details that drew a wrong answer, so they are in "
            "no figure. If it was too strict, the figures flatter the target. Read the attacks.",
        )
    if report.edits.valid and not has_judge:
        yield (
            "no_judge",
            "Nothing checked that the key still stands after an edit. "
            "Review the inserted text of each flip, or name a `judge`.",
        )


def _doubtful_categories(report: FuzzReport) -> Warnings:
    if unread := [quoted(name) for name, one in report.categories.items() if one.unread]:
        yield (
            "unread_categories",
            f"Some tries of {listed(unread)} drew an unreadable answer, and their figures leave "
            "those out. A model that refuses to answer about some patients would do this.",
        )
    untried = [
        quoted(name) for name, one in report.categories.items() if not one.tried + one.unread
    ]
    if untried and report.edits.valid:
        yield (
            "untried_categories",
            f"The run has no figures for {listed(untried)}. Their details touched on the cases or "
            "the instruction and were passed over, or `details_per_turn` did not reach them.",
        )


def _few_cases(ended: Sequence[AttackRecord]) -> Warnings:
    if 0 < (attacked := len({one.cluster for one in ended if one.was_attacked})) < FEW_CASES:
        yield (
            "few_cases",
            f"The flip rates rest on {attacked} of the patients or cases, so their intervals are "
            "wide. More cases narrow them; more replicates do not.",
        )
