"""The routes under `/v1/evaluations`. Most are built by `run_routes.py`."""

from app.api.dependencies import Filter, TheCaller, TheEvaluations, TheRun
from app.api.routes.run_routes import NO_SUCH_RUN, run_router
from app.schemas.evaluation import Evaluation, Preview
from app.schemas.request import EvaluationRequest
from app.schemas.run import RunKind


async def preview_evaluation(
    request: EvaluationRequest, caller: TheCaller, evaluations: TheEvaluations, case: Filter = None
) -> Preview:
    """Checks a request, and shows its prompts for one case, by default the first. Runs nothing."""
    return await evaluations.preview(caller, request, case)


router = run_router(RunKind.EVALUATION, EvaluationRequest, Evaluation, preview_evaluation)


@router.delete("/{id}", status_code=204, responses=NO_SUCH_RUN)
async def delete_evaluation(run: TheRun, caller: TheCaller, evaluations: TheEvaluations) -> None:
    """Stops the run, and removes it with its cases and predictions."""
    await evaluations.remove(caller, run)
