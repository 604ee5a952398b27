"""A sentence-transformers model in this process."""

import asyncio
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from app.backends.local.engine import DEVICE_THREAD, first_line
from app.backends.protocol import Embedder, Vectors
from app.errors import BackendError


def local_embedder(name: str) -> Embedder:
    def encode(texts: Sequence[str]) -> Vectors:
        return np.asarray(_load(name).encode(list(texts), show_progress_bar=False), np.float32)

    async def embed(texts: Sequence[str]) -> Vectors:
        return await asyncio.get_running_loop().run_in_executor(DEVICE_THREAD, encode, texts)

    return embed


@cache
def _load(name: str) -> Any:
    from sentence_transformers import SentenceTransformer  # Slow to import.

    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise BackendError(f"The model {name!r} cannot be loaded: {first_line(error)}") from None
