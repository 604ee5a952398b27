"""Joins the pure gate to stored policies, runs and baselines."""

from collections.abc import Callable
from functools import cache

from sqlalchemy import Connection

from app.analysis.comparison.compare import check_comparable, compare
from app.analysis.groups import group_key
from app.analysis.report import fairness_among
from app.errors import Conflict, InvalidRequest, NotFound, listed
from app.evaluations.results.finished import check_same_texts, load_finished
from app.evaluations.results.grid import empty_grid, load_grid
from app.evaluations.submit.validation import Submission
from app.gate.evidence import Baseline, Evidence, Groups
from app.gate.paths import check_policy
from app.gate.preflight import preflight_warnings
from app.gate.verdict import judge
from app.grid.grid import Grid
from app.hashing import digest
from app.runs.verdicts import add_post_hoc_gate, as_gate, as_used, find_policy
from app.schemas.access import Caller
from app.schemas.gate import Gate, PolicyUsed
from app.schemas.options import AnalysisOptions
from app.schemas.policy import Policy
from app.schemas.report import Report
from app.schemas.stored import Spec
from app.store import cases, runs
from app.store.runs import RunKey


def with_policy(
    connection: Connection, team: str, submission: Submission, chosen: Policy | str
) -> Spec:
    """The submission's spec with its policy fixed, before any prediction exists."""
    spec = submission.spec
    used = _choose(connection, team, chosen, spec)
    grid = empty_grid(spec, submission.cases)
    texts = {case.id: case.text_hash for case in submission.cases}
    _check_baselines(connection, team, used.policy, grid, texts)
    warnings = [*spec.warnings, *preflight_warnings(used.policy, spec, grid)]
    return spec.model_copy(update={"policy": used, "warnings": warnings})


def judge_post_hoc(
    connection: Connection, caller: Caller, run: RunKey, chosen: Policy | str
) -> Gate:
    """Stores and returns a verdict under a policy that was chosen after the run."""
    finished = load_finished(connection, run)
    used = _choose(connection, run.team, chosen, finished.spec)
    grid = cache(lambda: load_grid(connection, run, finished.spec))
    if any(rule.baseline == run.id for rule in used.policy.rules):
        raise InvalidRequest("A run cannot be its own baseline.", field="policy")
    if any(rule.baseline for rule in used.policy.rules):
        _check_baselines(
            connection, run.team, used.policy, grid(), cases.text_hashes(connection, run)
        )
    gate = make_gate(connection, run, finished.spec, finished.report, used, grid, post_hoc=True)
    add_post_hoc_gate(connection, caller, run, gate)
    return gate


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
    def against(baseline_id: str, groups: Groups | None) -> Baseline:
        try:
            baseline = load_finished(connection, RunKey(run.team, baseline_id))
            old = load_grid(connection, baseline.key, baseline.spec)
            change = compare(old, grid(), spec.options, groups)
        except (NotFound, Conflict):
            return Baseline(
                None,
                f"The baseline {baseline_id} has been deleted or has expired, or is being retried.",
            )
        obstacle = _weaker_than(baseline.spec, spec)
        if baseline.report.cases.analysed < baseline.report.cases.total * (
            1 - used.policy.max_missing
        ):
            obstacle = obstacle or "The baseline lacks more of its cases than max_missing allows."
        return Baseline(change, obstacle)

    evidence = Evidence(
        spec,
        report,
        fairness_among=cache(
            lambda name, groups: fairness_among(grid(), spec.options, name, groups)
        ),
        against=cache(against),
    )
    return as_gate(connection, run, used, judge(used.policy, evidence), post_hoc=post_hoc)


def _choose(connection: Connection, team: str, chosen: Policy | str, spec: Spec) -> PolicyUsed:
    policy, version = find_policy(connection, team, chosen)
    check_policy(policy, spec.task, has_scores=spec.has_scores)
    # Everything that could be tuned to reach a verdict, once the results are known.
    fixed = [
        spec.task.model_dump(include={"positive_label", "threshold", "prevalence", "metric"}),
        spec.options.model_dump(include=set(AnalysisOptions.model_fields), exclude_defaults=True),
    ]
    if probes := spec.probes.model_dump(exclude_defaults=True):
        fixed.append(probes)
    return as_used(policy, version, fixed)


def _check_baselines(
    connection: Connection, team: str, policy: Policy, grid: Grid, texts: dict[str, str | None]
) -> None:
    fields = {r.baseline: f"policy.rules[{n}].baseline" for n, r in enumerate(policy.rules)}
    for baseline_id, field in fields.items():
        if baseline_id is None:
            continue
        try:
            baseline = load_finished(connection, RunKey(team, baseline_id))
            runs.require_predictions(connection, baseline.key)
            old = empty_grid(
                baseline.spec, cases.without_text(connection, cases.of_run(baseline.key))
            )
            check_comparable(old, grid)
            check_same_texts(cases.text_hashes(connection, baseline.key), texts)
            if different := set(old.case_ids) ^ set(grid.case_ids):
                raise InvalidRequest(
                    f"A baseline must have the same cases, and {len(different):,} are in only one "
                    f"of the two runs: {listed(sorted(different)[:3])}."
                )
            if any(
                r.baseline == baseline_id and r.path[0] in ("fairness", "*") for r in policy.rules
            ):
                _check_same_groups(old, grid)
        except (NotFound, Conflict, InvalidRequest) as error:
            raise InvalidRequest(error.message, field=field) from None


def _check_same_groups(baseline: Grid, candidate: Grid) -> None:
    def members(grid: Grid, attribute: str) -> dict[str, str]:
        values = grid.groups.get(attribute) or [None] * len(grid.case_ids)
        return dict(zip(grid.case_ids, map(group_key, values), strict=True))

    if changed := [a for a in baseline.groups if members(baseline, a) != members(candidate, a)]:
        raise InvalidRequest(f"The cases' groups differ from the baseline's in {listed(changed)}.")


def _weaker_than(baseline: Spec, candidate: Spec) -> str | None:
    """Dropping a phrasing flatters the worst case, the spread and the flip rate."""
    old, new = (
        {digest([one.instruction, one.system, one.answers]) for one in spec.variants}
        for spec in (baseline, candidate)
    )
    # A supplied baseline of one variant, such as a risk score, was never phrased at all.
    is_unphrased = baseline.is_supplied and len(baseline.variants) == 1
    dropped = 0 if is_unphrased else len(old - new)
    return f"This run leaves out {dropped} of the baseline's variants." if dropped else None
