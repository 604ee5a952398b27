"""Conversions between tokens and tensors."""

from collections.abc import Iterator, Sequence

import torch

from app.backends.tokens.engine import Tokens

_BATCH_TOKENS = 8192


def batches(prompts: Sequence[Tokens], room_for_reply: int = 0) -> Iterator[range]:
    size = max(1, _BATCH_TOKENS // (max(map(len, prompts)) + room_for_reply))
    for start in range(0, len(prompts), size):
        yield range(start, min(start + size, len(prompts)))


def padded(
    rows: Sequence[Tokens], device: torch.device, *, left: bool = False
) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids and their attention mask."""

    def pad(values: list[torch.Tensor]) -> torch.Tensor:
        side = "left" if left else "right"
        return torch.nn.utils.rnn.pad_sequence(values, True, padding_side=side).to(device)

    ids = [torch.tensor(row) for row in rows]
    return pad(ids), pad([torch.ones_like(row) for row in ids])


def chosen_logprobs(logits: torch.Tensor, tokens: frozenset[int]) -> dict[int, float]:
    """The log-probabilities of the given tokens, and of the most likely one."""
    logprobs = logits.float().log_softmax(-1)
    chosen = [*tokens, int(logprobs.argmax())]
    return dict(zip(chosen, logprobs[chosen].tolist(), strict=True))
