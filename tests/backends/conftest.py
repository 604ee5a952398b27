import pytest

from app.backends.registry import Registry
from app.settings import Settings


@pytest.fixture
async def connect():
    """Opens a backend as the service does."""
    registries = []

    async def open_backend(model, **settings):
        registries.append(Registry(Settings(**{"backend_retry_seconds": 1, **settings})))
        return (await registries[-1].open(model, retry=True))[0]

    yield open_backend
    for registry in registries:
        await registry.aclose()
