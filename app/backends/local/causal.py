"""Next-token probabilities from a decoder-only model, computing each distinct prefix once."""

import inspect
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import torch

from app.backends.local.tensors import chosen_logprobs
from app.backends.tokens.engine import NextTokens, Tokens, Wanted
from app.schemas.exchange import TokenUsage

_MAX_TREE_TOKENS = 1024


class CausalReader:
    """Reads all of a case's prompts as one prefix tree, if the architecture allows it."""

    def __init__(self, model: Any) -> None:
        self._model = model
        parameters = inspect.signature(model.forward).parameters
        self._can_select_logits = "logits_to_keep" in parameters
        # The parameter's name depends on the release of Transformers.
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"
        config = model.config.get_text_config()
        windows = ("sliding_window", "attention_chunk_size", "window_size")
        self._window = min(filter(None, (getattr(config, n, None) for n in windows)), default=None)
        self._shares_prefixes = self._tree_matches_separate_passes()

    def read(
        self, prompts: Sequence[Tokens], wanted: Sequence[Wanted], usage: TokenUsage
    ) -> list[NextTokens]:
        reads = [(index, start) for index, starts in enumerate(wanted) for start in starts]
        sequences = [prompts[index] + start for index, start in reads]
        # A window counts cache entries, so it would cut into the prefix that branches share.
        longest = max(map(len, sequences))
        beyond_window = self._window and longest + _MAX_TREE_TOKENS > self._window
        sent = sum(map(len, sequences))
        usage.requests += 1
        usage.prompt_tokens += sent
        if self._shares_prefixes and not beyond_window:
            usage.cached_tokens += sent
            rows = self._as_tree(sequences, usage)
        else:
            rows = self._separately(sequences)
        found: list[dict[Tokens, dict[int, float]]] = [{} for _ in prompts]
        for (index, start), logits in zip(reads, rows, strict=True):
            found[index][start] = chosen_logprobs(logits, wanted[index][start])
        return [NextTokens(one) for one in found]

    def _separately(self, sequences: Sequence[Tokens]) -> Iterator[torch.Tensor]:
        for sequence in sequences:
            yield self._forward(sequence, [len(sequence) - 1], use_cache=False)[0][0]

    def _as_tree(self, sequences: Sequence[Tokens], usage: TokenUsage) -> Iterator[torch.Tensor]:
        """The common prefix first, then the rest as branches that each see only their ancestors."""
        columns = zip(*(sequence[:-1] for sequence in sequences), strict=False)
        shared = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))
        cache = None
        if shared:
            _, cache = self._forward(sequences[0][:shared], [shared - 1], use_cache=True)
            usage.cached_tokens -= shared
        for tree in _trees([sequence[shared:] for sequence in sequences]):
            usage.cached_tokens -= len(tree.tokens)
            logits, _ = self._forward(
                tree.tokens,
                tree.ends,
                position_ids=self._row([shared + depth for depth in tree.depths]),
                attention_mask=self._mask(shared, tree.parents),
                use_cache=cache is not None,
                **{self._cache_name: cache},
            )
            if cache is not None:
                cache.crop(-len(tree.tokens))
            yield from logits

    def _forward(
        self, tokens: Sequence[int], positions: list[int], **inputs: Any
    ) -> tuple[torch.Tensor, Any]:
        """Logits at the given positions, and the cache."""
        if self._can_select_logits:
            inputs["logits_to_keep"] = self._row(positions)[0]
        output = self._model(input_ids=self._row(tokens), **inputs)
        logits = output.logits[0] if self._can_select_logits else output.logits[0, positions]
        return logits, getattr(output, self._cache_name, None)

    def _row(self, values: Sequence[int]) -> torch.Tensor:
        return torch.tensor([values], device=self._model.device)

    def _mask(self, shared: int, parents: list[int]) -> torch.Tensor:
        visible = torch.zeros(len(parents), shared + len(parents), dtype=torch.bool)
        visible[:, :shared] = True
        for node, parent in enumerate(parents):
            if parent >= 0:
                visible[node] = visible[parent]
            visible[node, shared + node] = True
        dtype = self._model.dtype
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)
        return mask[None, None].to(self._model.device)

    def _tree_matches_separate_passes(self) -> bool:
        """Tries a small tree, since some architectures ignore the mask or the position ids."""
        stem = tuple(range(40, 52))
        sequences = [(*stem, *range(60, 72)), (*stem, 80, 81, 82), (*stem, 80, 90)]
        expected = torch.stack(list(self._separately(sequences))).float().log_softmax(-1)
        try:
            rows = list(self._as_tree(sequences, TokenUsage()))
            actual = torch.stack(rows).float().log_softmax(-1)
        except Exception:  # Architectures refuse a custom mask in many ways.
            return False
        tolerance = 1e-3 if self._model.dtype == torch.float32 else 0.1
        return float((actual - expected).abs().mean(-1).max()) < tolerance


class _Tree:
    """Token sequences with their common starts merged."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self.ends: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def add(self, sequence: Tokens) -> None:
        node = -1
        for depth, token in enumerate(sequence):
            if (node, token) not in self._children:
                self._children[node, token] = len(self.tokens)
                self.tokens.append(token)
                self.parents.append(node)
                self.depths.append(depth)
            node = self._children[node, token]
        self.ends.append(node)


def _trees(sequences: Sequence[Tokens]) -> Iterator[_Tree]:
    tree = _Tree()
    for sequence in sequences:
        if tree.ends and max(len(tree.tokens), len(tree.ends)) + len(sequence) > _MAX_TREE_TOKENS:
            yield tree
            tree = _Tree()
        tree.add(sequence)
    yield tree
