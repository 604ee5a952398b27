"""Gives the gate a stored run's evidence and baselines, and records its verdict."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from sqlalchemy import Connection

from app.analysis.comparison.compare import compare
from app.analysis.groups import groups_of
from app.analysis.sections.replies import replies_report
from app.errors import Conflict, Expired, InvalidRequest, NotFound
from app.evaluations.results.earlier_tries import earlier_tries
from app.evaluations.results.finished import FinishedEvaluation, load_finished
from app.evaluations.results.reply_counts import with_reply_counts
from app.evaluations.submit.policy import check_baselines, choose_policy
from app.gate.evidence import Baseline, Evidence, Groups, History
from app.gate.planning.pilots import plan_to_settle
from app.gate.remedies import find_remedies
from app.gate.stopping import check_can_stop_early, is_settled
from app.gate.untested_variants import untested_variants
from app.gate.verdict import judge
from app.grid.grid import Grid
from app.hashing import digest
from app.runs.verdicts import add_post_hoc_gate, as_gate
from app.schemas.access import Caller
from app.schemas.gate import Gate, PolicyUsed
from app.schemas.options import AnalysisOptions
from app.schemas.policy import Policy
from app.schemas.reply_counts import RepliesReport
from app.schemas.report import Report
from app.schemas.stored import Spec
from app.store import cases, runs
from app.store.runs import RunKey


def judge_post_hoc(
    connection: Connection, caller: Caller, run: RunKey, chosen: Policy | str
) -> Gate:
    """Stores and returns a verdict under a policy that was chosen after the run."""
    finished = load_finished(connection, run)
    used = choose_policy(connection, run.team, chosen, finished.spec)
    if finished.report.cases.total < finished.spec.n_selected:
        check_can_stop_early(used.policy)
    grid = cache(lambda: finished.grid(connection, with_probes=True))
    if any(rule.baseline == run.id for rule in used.policy.rules):
        raise InvalidRequest("A run cannot be its own baseline.", field="policy")
    if any(rule.baseline for rule in used.policy.rules):
        check_baselines(
            connection, run.team, used.policy, grid(), cases.text_hashes(connection, run)
        )
    gate = make_gate(connection, run, finished.spec, finished.report, used, grid, post_hoc=True)
    add_post_hoc_gate(connection, caller, run, gate)
    return gate


def can_stop(connection: Connection, run: RunKey, spec: Spec, grid: Grid) -> bool:
    """Whether the cases of an early look settle the run's verdict."""
    assert spec.policy
    history = _history(connection, run, spec, spec.policy.policy, grid)
    return is_settled(spec.policy.policy, Evidence.of(spec, grid, history))


def make_gate(
    connection: Connection,
    run: RunKey,
    spec: Spec,
    report: Report,
    used: PolicyUsed,
    grid: Callable[[], Grid],
    *,
    post_hoc: bool,
) -> Gate:
    policy, own_cases = used.policy, None
    with suppress(Expired):
        own_cases = grid()
    history = _history(connection, run, spec, policy, own_cases, post_hoc=post_hoc)
    evidence = Evidence(spec, with_reply_counts(report, spec, grid), grid, history)
    judgement = judge(policy, evidence)
    judgement.untested_variants = untested_variants(judgement, spec.variants)
    if own_cases:
        judgement.remedies = find_remedies(policy, judgement, evidence)
        judgement.plan = plan_to_settle(policy, judgement, evidence)
    return as_gate(connection, run, used, judgement, post_hoc=post_hoc)


def _history(
    connection: Connection,
    run: RunKey,
    spec: Spec,
    policy: Policy,
    own_cases: Grid | None,
    *,
    post_hoc: bool = False,
) -> History:
    @cache
    def load(baseline_id: str) -> tuple[FinishedEvaluation, Grid]:
        baseline = load_finished(connection, RunKey(run.team, baseline_id))
        return baseline, baseline.grid(connection)

    def against(baseline_id: str, grid: Grid, groups: Groups | None) -> Baseline:
        try:
            baseline, old = load(baseline_id)
        except (NotFound, Conflict):
            return Baseline(
                None,
                f"The baseline {baseline_id} has been deleted or has expired, or is being retried.",
            )
        obstacle = _weaker_than(baseline.spec, spec)
        counts = baseline.report.cases
        if counts.analysed < counts.total * (1 - policy.max_missing):
            obstacle = obstacle or "The baseline lacks more of its cases than max_missing allows."
        change = compare(old, grid, spec.options, groups)
        return Baseline(change, obstacle, _replies_in_groups_of(old, grid, spec.options))

    def task_and_verdict(baseline_id: str) -> tuple[str, str | None] | None:
        try:
            row = runs.get(connection, RunKey(run.team, baseline_id))
        except NotFound:
            return None
        return row["task"], row["concluded_verdict"]

    tries = earlier_tries(connection, run.team, run.id, spec, own_cases, post_hoc=post_hoc)
    return History(against, task_and_verdict, tries)


def _replies_in_groups_of(
    baseline: Grid, candidate: Grid, options: AnalysisOptions
) -> RepliesReport:
    """The baseline's counts in the candidate's groups, which are those that a change compares."""
    position = {case: index for index, case in enumerate(candidate.case_ids)}
    order = [position.get(case, -1) for case in baseline.case_ids]
    aligned = {
        # A case that the candidate did not use is in no group.
        name: replace(one, members=np.append(one.members, -1)[order])
        for name, one in groups_of(candidate, options).items()
    }
    return replies_report(baseline, aligned)


def _weaker_than(baseline: Spec, candidate: Spec) -> str | None:
    """Why the candidate may not pass: dropping a variant flatters its worst case and spread."""
    if len({(one.judge, one.options.judge_reads_case) for one in (baseline, candidate)}) > 1:
        return "The baseline had another judge or judge_reads_case. Run it again with this run's."
    old, new = (
        {digest([one.instruction, one.system, one.answers]) for one in spec.variants}
        for spec in (baseline, candidate)
    )
    # A supplied baseline of one variant, such as a risk score, was never phrased at all.
    is_unphrased = baseline.is_supplied and len(baseline.variants) == 1
    dropped = 0 if is_unphrased else len(old - new)
    return f"This run leaves out {dropped} of the baseline's variants." if dropped else None
