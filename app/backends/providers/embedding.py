"""Gets sentence embeddings from a server, for finding a case's nearest examples."""

from collections.abc import Awaitable, Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from app.backends.http.openai_format import Json
from app.backends.providers.served_models import ServedModel

Vectors = NDArray[np.float32]
Embedder = Callable[[Sequence[str]], Awaitable[Vectors]]


def served_embedder(served: ServedModel) -> Embedder:
    async def embed(texts: Sequence[str]) -> Vectors:
        def parse(reply: Json) -> Vectors:
            by_index = {one["index"]: one["embedding"] for one in reply["data"]}
            return np.array([by_index[index] for index in range(len(texts))], np.float32)

        # A text's opening is enough to find its neighbours.
        request = {"model": served.name, "input": list(texts), "truncate_prompt_tokens": -1}
        return await served.server.ask("/v1/embeddings", request, parse, is_heavy=True)

    return embed
