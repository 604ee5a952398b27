"""Submits a request, and follows it to its end."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from app.cli.client import Client, Json
from app.cli.display import warn
from app.errors import InvalidRequest
from app.logs import configure_logging
from app.schemas.evaluation import Evaluation
from app.schemas.fuzz_run import FuzzRun
from app.schemas.gate import Gate
from app.schemas.run import RunStatus
from app.schemas.side_by_side import Comparison
from app.settings import ClientSettings, Settings, load
from app.text import plain

_STEPS_WITHOUT_TERMINAL = 10


R = TypeVar("R", Evaluation, FuzzRun)


@dataclass(frozen=True)
class Resource(Generic[R]):
    path: str
    shape: type[R]
    noun: str
    units: str
    """What its progress counts."""

    def of(self, run_id: str) -> str:
        return f"{self.path}/{quote(run_id, safe='')}"


EVALUATIONS = Resource("/evaluations", Evaluation, "Evaluation", "predictions")
FUZZ_RUNS = Resource("/fuzz-runs", FuzzRun, "Fuzz run", "attacks")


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


def submit_all(
    client: Client, runs: Resource[R], requests: Sequence[Json], console: Console
) -> list[Json]:
    """Several are checked first, so that a fault in the last leaves none half run."""
    for request in requests if len(requests) > 1 else ():
        try:
            client.call("POST", f"{runs.path}/preview", request)
        except InvalidRequest as error:
            task = request.get("task")
            name = task.get("name") if isinstance(task, dict) else task
            raise InvalidRequest(f"{request.get('model')} on {name}: {error}") from None
    started = []
    for request in requests:
        started.append(one := client.create(runs.path, request))
        size = f"{one['progress']['total']:,} {runs.units}"
        if variants := one["provenance"].get("variants"):
            size = f"{len(variants)} variants, {size}"
        console.print(plain(f"{one['model']} on {one['task']}: {size}. {runs.noun} {one['id']}."))
        for warning in one["warnings"]:
            warn(console, warning["message"])
    return started


def resume_all(
    client: Client, runs: Resource[R], ids: Sequence[str], requests: Sequence[Json]
) -> list[Json]:
    """Only runs of these very requests: another run's pass must not stand for this file's."""
    if len(ids) != len(requests):
        raise InvalidRequest(f"The file has {len(requests)} runs, and --resume names {len(ids)}.")
    found = [client.call("GET", runs.of(run_id)) for run_id in ids]
    for one, request in zip(found, requests, strict=True):
        preview = client.call("POST", f"{runs.path}/preview", request)
        if any(
            one["provenance"][name] != preview[name] for name in ("request_hash", "policy_hash")
        ):
            raise InvalidRequest(
                f"{runs.noun} {one['id']} was made from another request or policy."
            )
    return [_retried(client, runs.of(one["id"])) or one for one in found]


def follow(client: Client, runs: Resource[R], started: Sequence[Json], console: Console) -> list[R]:
    """The runs once they have ended. Ctrl-C cancels those that have not."""
    latest = list(started)
    columns = (runs.units.capitalize(), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    shown_step = 0
    try:
        with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
            bar = progress.add_task("", total=None)
            while active := [n for n, one in enumerate(latest) if _is_active(one)]:
                for n in active:
                    wait = int(n == active[0])
                    latest[n] = client.call("GET", f"{runs.of(latest[n]['id'])}?wait={wait}")
                done, total = (sum(one["progress"][n] for one in latest) for n in ("done", "total"))
                progress.update(bar, completed=done, total=total)
                step = _STEPS_WITHOUT_TERMINAL * done // total
                if step > shown_step and not console.is_terminal:
                    console.print(f"{done:,} of {total:,} {runs.units}{_time_left(latest)}")
                    shown_step = step
    except KeyboardInterrupt:
        latest = [_cancel(client, runs.of(one["id"])) for one in latest]
    return [runs.shape.model_validate(one) for one in latest]


def stored_run(client: Client, runs: Resource[R], run_id: str, policy: Json | str | None) -> R:
    """With its own verdict or, given a policy, a new one that is marked as chosen afterwards."""
    run = runs.shape.model_validate(client.call("GET", runs.of(run_id)))
    if run.report and policy is not None:
        reply = client.call("POST", f"{runs.of(run_id)}/gates", {"policy": policy})
        run.gate = Gate.model_validate(reply)
        run.verdict = run.gate.verdict
    return run


def fetch_comparison(
    client: Client, ids: Sequence[str], group_by: str | None, metric: str | None = None
) -> Comparison:
    query = {"evaluations": ",".join(ids), "group_by": group_by, "metric": metric}
    path = f"/comparisons?{urlencode({name: value for name, value in query.items() if value})}"
    return Comparison.model_validate(client.call("GET", path))


def _retried(client: Client, path: str) -> Json | None:
    with suppress(InvalidRequest):  # It is under way, or has nothing left to do.
        return client.call("POST", f"{path}/retry")
    return None


def _time_left(runs: Sequence[Json]) -> str:
    seconds = max(one["progress"]["seconds_left"] or 0 for one in runs)
    return f", about {timedelta(seconds=round(seconds))} left" if seconds >= 1 else ""


def _is_active(run: Json) -> bool:
    return not RunStatus(run["status"]).has_ended


def _cancel(client: Client, path: str) -> Json:
    with suppress(InvalidRequest):  # It has just ended.
        client.call("POST", f"{path}/cancel")
    return client.call("GET", path)
