"""The token-level operations that vLLM and Transformers both offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from app.schemas.exchange import Decoding, Generation, Prompt, TokenUsage
from app.schemas.model import BackendInfo, ScoringMethod

Tokens = tuple[int, ...]
Encoded = str | Tokens
"""A whole prompt, chat template and special tokens included."""
Wanted = Mapping[Tokens, frozenset[int]]
"""For each start of a reply, the tokens whose probability of coming next is needed."""


class TemplateRefused(Exception):
    """The chat template raised an error. The message is the template's own."""


@dataclass(frozen=True)
class NextTokens:
    """The next token's log-probabilities after each wanted start of a reply."""

    # The likeliest token is always there, while a top-k server may leave wanted ones out.
    logprobs: Mapping[Tokens, Mapping[int, float]]

    @property
    def likeliest(self) -> int:
        first = self.logprobs[()]
        return max(first, key=first.__getitem__)


class Engine(Protocol):
    """A model that exposes its tokenizer and its next-token probabilities."""

    info: BackendInfo

    async def logprob_method(self) -> ScoringMethod: ...

    async def tokenize(self, text: str) -> Tokens:
        """Tokenizes without adding special tokens, but recognises those in the text."""

    async def tokenize_chat(self, prompt: Prompt) -> Tokens:
        """Applies the chat template, if the model has one."""

    async def detokenize(self, tokens: Tokens) -> str: ...

    async def next_tokens(
        self, prompts: Sequence[Encoded], wanted: Sequence[Wanted], usage: TokenUsage
    ) -> list[NextTokens]: ...

    async def complete(
        self, prompts: Sequence[Encoded], decoding: Decoding, usage: TokenUsage
    ) -> list[Generation]: ...


def messages(prompt: Prompt) -> list[dict[str, Any]]:
    system = [{"role": "system", "content": prompt.system}] if prompt.system else []
    return [*system, {"role": "user", "content": prompt.user}]


def plain_text(prompt: Prompt) -> str:
    """The prompt for a model with no chat template."""
    return "\n\n".join(message["content"] for message in messages(prompt))
