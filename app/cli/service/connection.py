"""Finds the service that a command calls, or starts one."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from app.cli.service.client import Client
from app.cli.service.signals import stoppable
from app.errors import InvalidSettings
from app.logs import configure_logging
from app.settings import ClientSettings, Settings, has_local_extra, how_to_install, load


@contextmanager
def connect(models: Sequence[str] = ()) -> Iterator[Client]:
    """Yields a client of PHRASEGATE_URL, or else of a private service that can run `models`."""
    remote = load(ClientSettings)
    if remote.url:
        with stoppable(), closing(Client(remote.url, remote.api_key, remote.ca_file)) as client:
            yield client
        return
    if remote.api_key:
        # A pipeline that has lost its variable must not judge on a database of its own.
        raise InvalidSettings(
            "PHRASEGATE_API_KEY is set, but PHRASEGATE_URL is not. Set the service's address, "
            "or unset the key to work without a service."
        )
    settings = load(Settings)
    if models and not settings.all_servers and not settings.local_models:
        if not has_local_extra():
            raise InvalidSettings(
                "There is nowhere to run the model. Set PHRASEGATE_URL to a service or "
                "PHRASEGATE_VLLM_URLS to a model's server, or install the extra `local` to run it "
                f"in process: {how_to_install('local')}."
            )
        settings = settings.model_copy(update={"local_models": list(models)})
    with own_service(settings) as client:
        yield client


@contextmanager
def own_service(settings: Settings) -> Iterator[Client]:
    from app.cli.service.server import private_service  # Slow to import.

    configure_logging(settings.log_level if "log_level" in settings.model_fields_set else "error")
    with stoppable(), private_service(settings) as (url, key), closing(Client(url, key)) as client:
        yield client
