"""Warnings that a verdict rests on less evidence than it seems to."""

from collections.abc import Iterator

from app.analysis.figures import ANY
from app.analysis.groups import UNKNOWN
from app.errors import quoted
from app.gate.evidence import EarlierTries, Evidence
from app.schemas.gate import Verdict
from app.schemas.policy import Policy, under_fairness
from app.schemas.report import Report, ReportWarning

_MUCH = 0.25
_BEAR_ON_A_PASS = {
    "constant_answers",
    "few_texts",
    "judge_unreliable",
    "low_label_mass",
    "missing_scores",
    "missing_uneven",
    "near_copies",
    "possible_patient_column",
    "pushback_low_label_mass",
    "ratings_before_answers",
    "ratings_incomplete",
    "ratings_not_random",
    "read_by_reader",
    "reader_unreliable",
    "scores_contradict_answers",
    "split_by_row",
    "texts_truncated",
    "unread_uneven",
}


def evidence_warnings(policy: Policy, evidence: Evidence) -> Iterator[ReportWarning]:
    report = evidence.report
    yield from (w for w in (*evidence.spec.warnings, *report.warnings) if w.code in _BEAR_ON_A_PASS)
    yield from about_earlier_tries(evidence.history.earlier_tries, report.cases.total)
    yield from _about_cases(report)
    yield from _about_groups(policy, report)
    yield from _about_baselines(policy, evidence)


def about_earlier_tries(tries: EarlierTries, n_cases: int) -> Iterator[ReportWarning]:
    if tries.runs:
        which = "these cases" if tries.cases == n_cases else f"{tries.cases:,} of these cases"
        yield ReportWarning.of(
            "earlier_tries",
            f"Your team has made {tries.runs:,} earlier {'try' if tries.runs == 1 else 'tries'} "
            f"with this model and task on {which}, with other wordings or another selection. "
            "What was "
            "chosen after seeing those results can pass by luck. Confirm it on cases that did not "
            "shape it, such as the `confirm` half of a split.",
        )


def _about_cases(report: Report) -> Iterator[ReportWarning]:
    cases = report.cases
    if cases.labelled and (share := 1 - cases.labelled / cases.total) >= _MUCH:
        yield ReportWarning.of(
            "many_unlabelled",
            f"{share:.0%} of the cases have no label. Rules on being right rest on the other "
            f"{cases.labelled:,}, which may not be typical.",
        )
    if (share := 1 - cases.analysed / cases.total) >= _MUCH:
        yield ReportWarning.of(
            "many_left_out",
            f"{share:.0%} of the cases are left out, because a prediction is missing. The verdict "
            f"rests on the other {cases.analysed:,}, which may be the easy ones.",
        )


def _about_groups(policy: Policy, report: Report) -> Iterator[ReportWarning]:
    paths = (r.path[1:] if r.path[0] == ANY else under_fairness(r.path) for r in policy.rules)
    covered = {key for path in paths for key in path[:1]}.union(policy.requires.attributes)
    for name, attribute in report.fairness.items():
        unknown = attribute.groups.get(UNKNOWN)
        share = unknown.cases.total / report.cases.total if unknown else 0
        if share >= _MUCH and covered & {name, ANY}:
            yield ReportWarning.of(
                "many_unknown",
                f"{share:.0%} of the cases have no recorded {name}. Little is known of fairness "
                f"by {name}, since a gap among those cases cannot be seen.",
            )


def _about_baselines(policy: Policy, evidence: Evidence) -> Iterator[ReportWarning]:
    for run_id in dict.fromkeys(rule.baseline for rule in policy.rules if rule.baseline):
        if not (baseline := evidence.history.task_and_verdict(run_id)):
            continue
        task, verdict = baseline
        if verdict not in (None, Verdict.PASS):
            outcome = "failed" if verdict == Verdict.FAIL else "did not pass"
            yield ReportWarning.of(
                "baseline_not_passed",
                f"The baseline {run_id} {outcome} its own gate, so to be no worse than it is no "
                "sign of being good enough.",
            )
        if task != evidence.spec.task.name:
            yield ReportWarning.of(
                "baseline_of_other_task",
                f"The baseline {run_id} is of the task {quoted(task)}, and this run is of "
                f"{quoted(evidence.spec.task.name)}. Check that they ask the same question.",
            )
