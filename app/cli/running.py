"""Submits a request, and follows it to its end."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from app.cli.client import Client, Json
from app.logs import configure_logging
from app.schemas.evaluation import RunStatus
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


def follow(client: Client, evaluation: Json, console: Console) -> Json:
    """The evaluation once it has ended. Ctrl-C cancels it, and returns it as cancelled."""
    path = f"/evaluations/{evaluation['id']}"
    columns = ("Predictions", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    shown_step = 0
    try:
        with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
            bar = progress.add_task("")
            while True:
                done, total = evaluation["progress"]["done"], evaluation["progress"]["total"]
                progress.update(bar, completed=done, total=total)
                step = _STEPS_WITHOUT_TERMINAL * done // total
                if step > shown_step and not console.is_terminal:
                    console.print(f"{done:,} of {total:,} predictions")
                    shown_step = step
                if RunStatus(evaluation["status"]).has_ended:
                    return evaluation
                evaluation = client.call("GET", f"{path}?wait=1")
    except KeyboardInterrupt:
        return client.call("POST", f"{path}/cancel")
