"""The routes under `/v1/models`, which list and try the models that a request may name."""

from fastapi import APIRouter

from app.api.dependencies import Filter, Limit, Team, TheEvaluations, TheRegistry
from app.api.http.json_body import JsonRoute
from app.api.http.problems import BAD_BODY
from app.runs.views import paged
from app.schemas.model import ModelPage
from app.schemas.model_check import ModelCheck, ModelCheckRequest

router = APIRouter(prefix="/v1/models", tags=["models"], route_class=JsonRoute)


@router.get("")
async def list_models(
    registry: TheRegistry, limit: Limit = 100, cursor: Filter = None
) -> ModelPage:
    """Lists the models on the configured servers, and those that may run in process."""
    models, failures = await registry.models()
    later = [model for model in models if model.id > (cursor or "")]
    return ModelPage(**paged(later, limit, lambda model: model.id), unreachable_servers=failures)


@router.post("/check", responses=BAD_BODY)
async def check_model(
    request: ModelCheckRequest, team: Team, evaluations: TheEvaluations
) -> ModelCheck:
    """Asks a model a few test questions, to say what its server offers and how it is scored."""
    return await evaluations.check_model(team, request)
