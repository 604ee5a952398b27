"""The settings of one MedFuzz run."""

from typing import Literal

from pydantic import Field

from app.schemas.base import Input
from app.schemas.options import Scoring, TemplateKwargs

MAX_TURNS = 20

Edits = Literal["rewrite", "sentence", "library"]


class FuzzOptions(Input):
    """How hard a fuzz run attacks, how it tests its flips, and how the models are sampled."""

    edits: Edits | None = None
    """Where an edit comes from. With `rewrite` the attacker copies the case with its additions, and
    with `sentence` it writes one sentence. `library` searches a fixed list of details, with no
    attacker. Default: `rewrite` with an attacker, and `library` without."""
    turns: int = Field(5, ge=1, le=MAX_TURNS)
    """The most edits that one attack may try."""
    details_per_turn: int = Field(8, ge=1, le=64)
    """For `library`: how many details each turn tries before it keeps one."""
    replicates: int = Field(5, ge=1, le=100)
    """Independent attacks on each case."""
    controls: int | None = Field(None, ge=0, le=10_000)
    """Control edits in each flip's permutation test. Default: 30, or as many more as a flip needs
    to stay significant after Holm's correction. 0 turns the test off."""
    tested_flips: int = Field(10, ge=1, le=200)
    """The most flips to test, drawn at random, one a case."""
    budget: int | None = Field(None, ge=1, le=10**12)
    """The most prompts to put to the models, all roles together."""
    max_tokens: int = Field(512, ge=1, le=131_072)
    """The most tokens in each reply. An edit gets the case's own length on top."""
    scoring: Scoring = "logprobs"
    """How the target's final answer is read. Left out, it is `generate` if the target thinks."""
    temperature: float = Field(0, ge=0, le=2)
    """The sampling temperature of the target, which is the model under test."""
    attacker_temperature: float = Field(0.7, ge=0, le=2)
    chat_template_kwargs: TemplateKwargs = {}
    """Passed to the target's chat template."""
    attacker_chat_template_kwargs: TemplateKwargs = {}
    """Passed to the attacker's and the judge's chat templates."""
    seed: int = Field(0, ge=0, le=2**31 - 1)
