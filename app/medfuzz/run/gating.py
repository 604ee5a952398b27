"""Judges a stored fuzz run against a policy, and stores the verdict."""

from sqlalchemy import Connection

from app.errors import Conflict
from app.medfuzz.report.gate import check_fuzz_policy, judge_fuzz
from app.runs.verdicts import add_post_hoc_gate, as_gate, as_used, find_policy
from app.schemas.access import Caller
from app.schemas.fuzz_report import FuzzReport
from app.schemas.gate import Gate, PolicyUsed
from app.schemas.policy import Policy
from app.schemas.stored import FuzzSpec
from app.store import runs
from app.store.runs import RunKey


def choose_policy(
    connection: Connection, team: str, chosen: Policy | str, spec: FuzzSpec
) -> PolicyUsed:
    policy, version = find_policy(connection, team, chosen)
    check_fuzz_policy(policy, spec)
    # The policy's hash covers the attack's settings, since a weaker attack is easier to pass.
    settings = spec.options.model_dump(exclude_defaults=True)
    if spec.edits == "rewrite":
        settings.pop("edits", None)  # Release 0.1.0 had no other kind, and its hashes stand.
    attack = [spec.attacker or spec.library_hash, spec.judge, settings]
    return as_used(policy, version, attack)


def judge_post_hoc(
    connection: Connection, caller: Caller, run: RunKey, chosen: Policy | str
) -> Gate:
    """Stores and returns a verdict under a policy that was chosen after the run."""
    row = runs.get(connection, run, with_documents=True)
    if row["report"] is None:
        raise Conflict(f"Fuzz run {run.id} has no report: its status is {row['status']}.")
    spec, report = FuzzSpec(**row["spec"]), FuzzReport(**row["report"])
    used = choose_policy(connection, run.team, chosen, spec)
    gate = as_gate(connection, run, used, judge_fuzz(used.policy, spec, report), post_hoc=True)
    add_post_hoc_gate(connection, caller, run, gate)
    return gate
