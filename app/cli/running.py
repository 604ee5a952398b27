"""Submits a request, and follows it to its end."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from app.cli.client import Client, Json
from app.cli.display import make_console, warn
from app.errors import InvalidRequest
from app.schemas.evaluation import Evaluation
from app.schemas.fuzz_run import FuzzRun
from app.schemas.gate import Gate
from app.schemas.run import COMMAND_STOPPED, RunStatus
from app.schemas.side_by_side import Comparison
from app.text import counted, plain

_STEPS_WITHOUT_TERMINAL = 10
_QUIET_SECONDS = 10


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


def run_all(
    client: Client, runs: Resource[R], requests: Sequence[Json], resume: str | None = None
) -> list[R]:
    """The runs of these requests, once they have ended. `resume` holds their ids, with commas."""
    console = make_console(stderr=True)
    if not resume:
        return _follow(client, runs, _submit_all(client, runs, requests, console), console)
    ids = resume.split(",")
    ended = _follow(client, runs, _resume_all(client, runs, ids, requests), console)
    if any(one.error and one.error.code == COMMAND_STOPPED.code for one in ended):
        # A killed command's run looks alive until its silence is noticed.
        return _follow(client, runs, _resume_all(client, runs, ids, requests), console)
    return ended


def _submit_all(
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
            size = f"{counted(len(variants), 'variant')}, {size}"
        console.print(plain(f"{one['model']} on {one['task']}: {size}. {runs.noun} {one['id']}."))
        for warning in one["warnings"]:
            warn(console, warning["message"])
    return started


def _resume_all(
    client: Client, runs: Resource[R], ids: Sequence[str], requests: Sequence[Json]
) -> list[Json]:
    """Only runs of these very requests: another run's pass must not stand for this file's."""
    if len(ids) != len(requests):
        raise InvalidRequest(
            f"The request has {counted(len(requests), 'run')}, and --resume names {len(ids)}."
        )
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


def _follow(
    client: Client, runs: Resource[R], started: Sequence[Json], console: Console
) -> list[R]:
    """The runs once they have ended. Ctrl-C cancels those that have not."""
    latest = list(started)
    columns = (runs.units.capitalize(), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    shown_step, stalls = 0, _Stalls(client, console)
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
                stalls.check(done, list(filter(_is_active, latest)))
    except KeyboardInterrupt:
        latest = [_cancel(client, runs.of(one["id"])) for one in latest]
    return [runs.shape.model_validate(one) for one in latest]


class _Stalls:
    """Says why progress has stopped, where the service knows."""

    def __init__(self, client: Client, console: Console) -> None:
        self._client = client
        self._console = console
        self._done = 0
        self._since = time.monotonic()
        self._said: str | None = None

    def check(self, done: int, runs: Sequence[Json]) -> None:
        if done != self._done or not runs:
            self._done, self._since, self._said = done, time.monotonic(), None
        elif time.monotonic() - self._since > _QUIET_SECONDS:
            cause = self._cause({one["status"] for one in runs})
            if cause and cause != self._said:
                self._console.print(plain(cause))
            self._since, self._said = time.monotonic(), cause

    def _cause(self, statuses: set[str]) -> str | None:
        if failures := self._client.call("GET", "/models?limit=1")["unreachable_servers"]:
            return f"Perhaps waiting for a model's server. {' '.join(failures)}"
        if statuses == {RunStatus.QUEUED}:
            return "Waiting for a free worker, or for the model to load."
        return None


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
