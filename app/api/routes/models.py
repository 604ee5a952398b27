"""The route `/v1/models`, which lists the models that a request may name."""

from fastapi import APIRouter

from app.api.dependencies import Filter, Limit, TheRegistry
from app.runs.views import paged
from app.schemas.model import ModelPage

router = APIRouter(prefix="/v1/models", tags=["models"])


@router.get("")
async def list_models(
    registry: TheRegistry, limit: Limit = 100, cursor: Filter = None
) -> ModelPage:
    """Lists the models on the configured servers, and those that may run in process."""
    models, failures = await registry.models()
    later = [model for model in models if model.id > (cursor or "")]
    return ModelPage(**paged(later, limit, lambda model: model.id), unreachable_servers=failures)
