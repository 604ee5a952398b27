"""Submits a request, and follows it to its end."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from urllib.parse import quote, urlencode

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from app.cli.client import Client, Json
from app.cli.display import plain
from app.errors import InvalidRequest
from app.logs import configure_logging
from app.schemas.evaluation import Evaluation, RunStatus
from app.schemas.side_by_side import Comparison
from app.settings import ClientSettings, Settings, load

_STEPS_WITHOUT_TERMINAL = 10


@contextmanager
def connect(models: Sequence[str]) -> Iterator[Client]:
    """The service at PHRASEGATE_URL, or else one of the command's own."""
    remote = load(ClientSettings)
    if remote.url:
        with closing(Client(remote.url, remote.api_key, remote.ca_file)) as client:
            yield client
        return
    settings = load(Settings)
    if not settings.all_servers and not settings.local_models:
        settings = settings.model_copy(update={"local_models": list(models)})
    with own_service(settings) as client:
        yield client


@contextmanager
def own_service(settings: Settings) -> Iterator[Client]:
    from app.cli.hosting import private_service  # Slow to import, and a client needs none of it.

    configure_logging(settings.log_level if "log_level" in settings.model_fields_set else "error")
    with private_service(settings) as (url, key), closing(Client(url, key)) as client:
        yield client


def submit_all(client: Client, requests: Sequence[Json], console: Console) -> list[Json]:
    """Several are checked first, so that a fault in the last leaves none half run."""
    for request in requests if len(requests) > 1 else ():
        try:
            client.call("POST", "/evaluations/preview", request)
        except InvalidRequest as error:
            task = request.get("task")
            name = task.get("name") if isinstance(task, dict) else task
            raise InvalidRequest(f"{request.get('model')} on {name}: {error}") from None
    started = []
    for request in requests:
        started.append(one := client.create(request))
        size = f"{len(one['provenance']['variants'])} variants, {one['progress']['total']:,} cells"
        console.print(plain(f"{one['model']} on {one['task']}: {size}. Evaluation {one['id']}."))
        for warning in one["warnings"]:
            console.print(plain(f"Warning: {warning['message']}"), style="yellow")
    return started


def resume_all(client: Client, ids: Sequence[str], requests: Sequence[Json]) -> list[Json]:
    """Only runs of these very requests: another run's pass must not stand for this file's."""
    if len(ids) != len(requests):
        raise InvalidRequest(f"The file has {len(requests)} runs, and --resume names {len(ids)}.")
    found = [client.call("GET", evaluation_path(run_id)) for run_id in ids]
    for one, request in zip(found, requests, strict=True):
        preview = client.call("POST", "/evaluations/preview", request)
        if any(
            one["provenance"][name] != preview[name] for name in ("request_hash", "policy_hash")
        ):
            raise InvalidRequest(f"Evaluation {one['id']} was made from another request or policy.")
    return [
        client.call("POST", f"{evaluation_path(one['id'])}/retry")
        if one["status"] in (RunStatus.FAILED, RunStatus.CANCELLED) or _has_failed_cells(one)
        else one
        for one in found
    ]


def evaluation_path(run_id: str) -> str:
    return f"/evaluations/{quote(run_id, safe='')}"


def follow(client: Client, started: Sequence[Json], console: Console) -> list[Evaluation]:
    """The evaluations once they have ended. Ctrl-C cancels those that have not."""
    latest = list(started)
    total = sum(one["progress"]["total"] for one in latest)
    columns = ("Predictions", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    shown_step = 0
    try:
        with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
            bar = progress.add_task("", total=total)
            while active := [n for n, one in enumerate(latest) if _is_active(one)]:
                for n in active:
                    wait = int(n == active[0])
                    latest[n] = client.call(
                        "GET", f"{evaluation_path(latest[n]['id'])}?wait={wait}"
                    )
                done = sum(one["progress"]["done"] for one in latest)
                progress.update(bar, completed=done)
                step = _STEPS_WITHOUT_TERMINAL * done // total
                if step > shown_step and not console.is_terminal:
                    console.print(f"{done:,} of {total:,} predictions")
                    shown_step = step
    except KeyboardInterrupt:
        latest = [_cancel(client, one["id"]) for one in latest]
    return [Evaluation.model_validate(one) for one in latest]


def fetch_comparison(
    client: Client, ids: Sequence[str], group_by: str | None, metric: str | None = None
) -> Comparison:
    query = {"evaluations": ",".join(ids), "group_by": group_by, "metric": metric}
    path = f"/comparisons?{urlencode({name: value for name, value in query.items() if value})}"
    return Comparison.model_validate(client.call("GET", path))


def _has_failed_cells(evaluation: Json) -> bool:
    variants = evaluation["report"]["variants"].values() if evaluation["report"] else ()
    return any(variant["counts"]["failed"] for variant in variants)


def _is_active(evaluation: Json) -> bool:
    return not RunStatus(evaluation["status"]).has_ended


def _cancel(client: Client, run_id: str) -> Json:
    with suppress(InvalidRequest):  # It has just ended.
        client.call("POST", f"{evaluation_path(run_id)}/cancel")
    return client.call("GET", evaluation_path(run_id))
