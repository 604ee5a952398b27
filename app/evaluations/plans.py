"""Answers a request for a plan, from its assumptions or from a stored pilot."""

from sqlalchemy import Connection

from app.errors import Conflict, Forbidden, InvalidRequest, NotFound, listed
from app.evaluations.results.finished import FinishedEvaluation, load_finished
from app.gate.paths import check_policy
from app.gate.planning.assumptions import plan_from_assumptions
from app.gate.planning.forecasts import make_plan, tokens_of
from app.gate.planning.pilots import PilotOutlook
from app.runs.verdicts import find_policy
from app.schemas.access import Caller, Scope
from app.schemas.plan import Assumptions, CasePlan, PlannedTokens, PlanRequest
from app.store import runs
from app.store.runs import RunKey


def plan(connection: Connection, caller: Caller, request: PlanRequest) -> CasePlan:
    policy, _ = find_policy(connection, caller.team, request.policy)
    if not request.pilot:
        return plan_from_assumptions(policy, request, request.cases)
    if not caller.may(Scope.READ):
        raise Forbidden("A plan from a pilot shows its results, so it needs the scope `read`.")
    if given := sorted(request.model_fields_set & Assumptions.model_fields.keys()):
        raise InvalidRequest(
            f"A pilot takes the place of {listed(given)}. Give one or the other.", field="pilot"
        )
    try:
        pilot = load_finished(connection, RunKey(caller.team, request.pilot))
        grid = pilot.grid(connection)
    except (NotFound, Conflict) as error:
        raise InvalidRequest(error.message, field="pilot") from None
    check_policy(policy, pilot.spec.task, has_scores=pilot.spec.has_scores)
    outlook = PilotOutlook(policy, pilot.spec, grid)
    found = make_plan(policy, outlook, _tokens_per_case(connection, pilot), request.cases)
    if not found.chances:
        first = found.rules[0]
        raise InvalidRequest(
            f"No rule can be planned. {first.metric}: {first.reason}", field="pilot"
        )
    return found


def _tokens_per_case(connection: Connection, pilot: FinishedEvaluation) -> PlannedTokens | None:
    """None if the pilot sent too few prompts to go by, as when they were supplied or cached."""
    row, spec = runs.get(connection, pilot.key), pilot.spec
    sent = row["done"] - row["cache_hits"]
    if spec.is_supplied or 2 * sent < row["done"]:
        return None
    shape = len(spec.variants), spec.options.repeats, len(spec.probes.forms)
    return tokens_of(row["prompt_tokens"] / sent, *shape, len(spec.probes.pushes))
