"""The route `/v1/variants`, which rewords an instruction."""

from fastapi import APIRouter

from app.api.dependencies import Team, TheRegistry
from app.api.http.json_body import JsonRoute
from app.api.http.problems import BAD_BODY
from app.library import variants
from app.schemas.generated_variants import GeneratedVariants, VariantsRequest

router = APIRouter(prefix="/v1/variants", tags=["variants"], route_class=JsonRoute)


@router.post("", responses=BAD_BODY)
async def generate_variants(
    request: VariantsRequest, team: Team, registry: TheRegistry
) -> GeneratedVariants:
    """Generates variants of one instruction, to review and then submit. Nothing is stored."""
    return await variants.generate(registry.for_team(team), request)
