"""Next-token probabilities from an encoder-decoder model."""

from collections.abc import Sequence
from typing import Any

from app.backends.local.tensors import batches, chosen_logprobs, padded
from app.backends.tokens.engine import NextTokens, Tokens, Wanted
from app.schemas.exchange import TokenUsage

_DECODER_ROWS = 32


class Seq2SeqReader:
    """Encodes each prompt once for all its labels. A two-way encoder can share no prefix."""

    def __init__(self, model: Any) -> None:
        self._model = model
        settings = model.generation_config
        opening = (settings.decoder_start_token_id, settings.forced_bos_token_id)
        self._opening = tuple(token for token in opening if token is not None)

    def read(
        self, prompts: Sequence[Tokens], wanted: Sequence[Wanted], usage: TokenUsage
    ) -> list[NextTokens]:
        usage.requests += 1
        usage.prompt_tokens += sum(map(len, prompts))
        found: list[dict[Tokens, dict[int, float]]] = [{} for _ in prompts]
        device = self._model.device
        for batch in batches(prompts):
            ids, mask = padded([prompts[index] for index in batch], device)
            encoded = self._model.get_encoder()(input_ids=ids, attention_mask=mask)[0]
            reads = [(index, start) for index in batch for start in wanted[index]]
            for offset in range(0, len(reads), _DECODER_ROWS):
                part = reads[offset : offset + _DECODER_ROWS]
                rows = [index - batch.start for index, _ in part]
                replies = [self._opening + start for _, start in part]
                logits = self._model(
                    encoder_outputs=(encoded[rows],),
                    attention_mask=mask[rows],
                    decoder_input_ids=padded(replies, device)[0],
                    use_cache=False,
                ).logits
                for row, (index, start) in enumerate(part):
                    last = logits[row, len(replies[row]) - 1]
                    found[index][start] = chosen_logprobs(last, wanted[index][start])
        return [NextTokens(one) for one in found]
