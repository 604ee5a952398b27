"""Puts prompts into a model's chat template, so that a case's text stays text."""

import json
import re
from dataclasses import dataclass, replace

from app.backends.tokens.engine import Encoded, Engine, Tokens
from app.schemas.exchange import Prompt

_SYSTEM, _USER = "qzxsystemqzx", "qzxuserqzx"
_PLACEHOLDER = re.compile(f"({_SYSTEM}|{_USER})")
# The shapes that control tokens take: <|im_end|>, </s>, <start_of_turn>, [INST].
_MAYBE_CONTROL = re.compile(r"<[^<>\s]{1,60}>|\[/?[A-Za-z_]{2,40}\]")
_MAX_REMEMBERED = 10_000


@dataclass(frozen=True)
class _Template:
    """A chat template, learnt once so that prompts need no round trip to the tokenizer."""

    parts: list[str]
    """Literal text, with the placeholders as parts of their own."""
    trims: bool
    is_faithful: bool = True
    """Whether filling it in gives the very tokens that the real template does."""

    def fill(self, prompt: Prompt) -> list[tuple[str, bool]]:
        """Returns each part's text, and whether a user wrote it."""
        values = {_SYSTEM: prompt.system or "", _USER: prompt.user}
        if self.trims:
            values = {name: value.strip() for name, value in values.items()}
        return [(values.get(part, part), part in values) for part in self.parts]


class PromptEncoder:
    """Encodes prompts for one engine, and breaks up any control token that a user wrote."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._templates: dict[tuple[bool, str], _Template] = {}
        self._is_control: dict[str, bool] = {}

    async def encode(self, prompt: Prompt) -> Encoded:
        template = await self._template(prompt)
        pieces = await self._break_control_tokens(template.fill(prompt))
        if len(pieces) > 1:
            return await self._tokenize(pieces)
        return pieces[0] if template.is_faithful else await self._engine.tokenize_chat(prompt)

    async def count_tokens(self, text: str) -> int:
        return len(await self._tokenize(await self._break_control_tokens([(text, True)])))

    async def ending(self, prompt: Prompt) -> str:
        """What the template puts between the user's message and the reply."""
        return (await self._template(prompt)).parts[-1]

    async def keeps_system(self, prompt: Prompt) -> bool:
        return _SYSTEM in (await self._template(prompt)).parts

    async def _template(self, prompt: Prompt) -> _Template:
        key = (prompt.system is not None, json.dumps(prompt.template_kwargs, sort_keys=True))
        if key not in self._templates:
            self._templates[key] = await self._learn(prompt)
        return self._templates[key]

    async def _learn(self, prompt: Prompt) -> _Template:
        engine = self._engine
        blank = replace(prompt, user=_USER, system=prompt.system and _SYSTEM)
        tokens = await engine.tokenize_chat(blank)
        padded = await engine.tokenize_chat(replace(blank, user=f" {_USER} "))
        template = _Template(_PLACEHOLDER.split(await engine.detokenize(tokens)), padded == tokens)

        sample = replace(
            prompt, user=" Seen today.\r\n\nIs it so? ", system=prompt.system and "Be brief.\n"
        )
        filled = "".join(text for text, _ in template.fill(sample))
        is_faithful = await engine.tokenize(filled) == await engine.tokenize_chat(sample)
        return replace(template, is_faithful=is_faithful)

    async def _break_control_tokens(self, parts: list[tuple[str, bool]]) -> list[str]:
        """The joined text, split inside each control token that a user wrote.

        Tokenised apart, the halves of `<|im_end|>` are ordinary text and cannot end a turn.
        """
        pieces = [""]
        for text, from_user in parts:
            start, may_hold_one = 0, from_user and ("<" in text or "[" in text)
            for match in _MAYBE_CONTROL.finditer(text) if may_hold_one else ():
                if await self._is_one_token(match[0]):
                    pieces[-1] += text[start : match.start() + 1]
                    pieces.append("")
                    start = match.start() + 1
            pieces[-1] += text[start:]
        return pieces

    async def _is_one_token(self, text: str) -> bool:
        if (known := self._is_control.get(text)) is None:
            tokens = await self._engine.tokenize(text)
            # Some tokenizers put a space token in front.
            known = len(tokens) <= 2 and text in await self._engine.detokenize(tokens[-1:])
            if len(self._is_control) < _MAX_REMEMBERED:
                self._is_control[text] = known
        return known

    async def _tokenize(self, pieces: list[str]) -> Tokens:
        return tuple([token for piece in pieces for token in await self._engine.tokenize(piece)])
