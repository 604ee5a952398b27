"""The work of `phrasegate run`, `gate` and `demo`: submits evaluations, and waits for them."""

import tempfile

from app.cli import demo
from app.cli.commands.variants import GenerationFlags, add_generated
from app.cli.display.console import make_console, warn
from app.cli.display.outcome import Outcome
from app.cli.request.files import resolve_files
from app.cli.request.flags import Flags
from app.cli.request.request_file import Overrides, expand, read_policy
from app.cli.service.connection import connect, own_service
from app.cli.service.runs import EVALUATIONS, fetch_comparison, run_all, stored_run
from app.errors import InvalidRequest, InvalidSettings
from app.schemas.evaluation import Evaluation
from app.settings import Settings, has_local_extra, how_to_install

_NEEDS_POLICY = "A gate needs a policy. Give --policy, or `policy` in the request."


def run_request(
    flags: Flags,
    model: str | None,
    policy: str | None,
    resume: str | None,
    generation: GenerationFlags | None = None,
    *,
    is_gate: bool,
) -> Outcome[Evaluation]:
    document, folder = flags.document()
    overrides = Overrides(read_policy(policy) if policy else None, flags.monitor, flags.probes)
    file = expand(document, model, overrides)
    pairs = list(zip(file.requests, file.gated, strict=True))
    if is_gate and any(gated and request.get("policy") is None for request, gated in pairs):
        raise InvalidRequest(_NEEDS_POLICY)
    console = make_console(stderr=True)
    writers = [generation.model] if generation and generation.model else []
    with connect(file.models + writers) as client:
        resolve_files(client, file.requests, folder, console)
        if generation:
            add_generated(client, file, generation, resume, console)
        ended = run_all(client, EVALUATIONS, file.requests, resume)
        comparison = None
        if len(ended) > 1 and all(one.report for one in ended):
            try:
                comparison = fetch_comparison(client, [one.id for one in ended], file.group_by)
            except InvalidRequest as error:
                # The runs and their verdicts stand without it.
                warn(console, f"there is no comparison. {error}")
    return Outcome(ended, comparison)


def judge_stored(run_id: str, policy: str | None, *, is_gate: bool) -> Outcome[Evaluation]:
    chosen = read_policy(policy) if policy else None
    with connect() as client:
        evaluation = stored_run(client, EVALUATIONS, run_id, chosen)
    if is_gate and evaluation.report and not evaluation.gate:
        raise InvalidRequest(_NEEDS_POLICY)
    return Outcome([evaluation])


def run_demo() -> Outcome[Evaluation]:
    if not has_local_extra():
        raise InvalidSettings(f"The demo needs the extra `local`: {how_to_install('local')}.")
    console = make_console(stderr=True)
    console.print(f"Starting a service. The first run downloads {demo.MODEL}, about 1 GB.")
    console.print(demo.ABOUT_CASES)
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.model_construct(
            database_url=f"sqlite:///{folder}/demo.db", local_models=[demo.MODEL]
        )
        with own_service(settings) as client:
            return Outcome(run_all(client, EVALUATIONS, [demo.request()]))
