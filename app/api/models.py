"""`/v1/models`."""

from fastapi import APIRouter

from app.api.dependencies import TheRegistry
from app.schemas.model import ModelPage

router = APIRouter(prefix="/v1/models", tags=["models"])


@router.get("")
async def list_models(registry: TheRegistry) -> ModelPage:
    """The models that the configured servers have, and those that may run in process."""
    return await registry.models()
