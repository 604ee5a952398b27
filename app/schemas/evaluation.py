"""An evaluation, as callers see it."""

from typing import Any

from app.schemas.base import Output
from app.schemas.counterfactual import Skip
from app.schemas.gate import Gate
from app.schemas.model import BackendInfo, ScoringMethod
from app.schemas.options import Options
from app.schemas.prediction import TextHandling
from app.schemas.probes import Probes
from app.schemas.report import Report, ReportWarning
from app.schemas.run import RunSummary, Usage
from app.schemas.task import Task, Variant


class DecodingSettings(Output):
    """What the model was really asked for. `logprobs` reads one token at temperature 0."""

    temperature: float
    top_p: float
    max_tokens: int
    chat_template_kwargs: dict[str, Any]


class Provenance(Output):
    """What is needed to trust the run, or to repeat it."""

    product_version: str
    model: str
    backend: BackendInfo | None
    """Null until the run starts, and for supplied predictions."""
    scoring_method: ScoringMethod | None
    decoding: DecodingSettings | None
    chunk_tokens: int | None
    """The most tokens of a case that went into one prompt."""
    example_tokens: int | None
    """Longer examples were passed over."""
    seed: int
    dataset: str | None
    cases_hash: str
    """SHA-256, the same for the same cases in any order."""
    variants_hash: str
    """SHA-256 of the variants and the system prompt."""
    request_hash: str
    """SHA-256 of the whole request."""
    policy_hash: str | None
    """Fixed at submission. The gate repeats it."""
    task: Task
    system: str | None
    variants: list[Variant]
    """Those that were run, so after any expansion by `probes.pressure`."""
    probes: Probes
    options: Options


class Evaluation(RunSummary):
    report: Report | None
    """Null unless the run succeeded."""
    gate: Gate | None
    """Null unless the run had a policy and succeeded."""
    warnings: list[ReportWarning]
    """What was known before the run, such as that its gate cannot pass."""
    usage: Usage
    provenance: Provenance


class PromptPreview(Output):
    system: str | None
    user: str
    """For a chunked case, the first chunk's message."""
    tokens: int
    """With the chat template."""
    answers: dict[str, list[str]]
    """What counts as each label, besides its one-token forms in another case."""


class WorkSize(Output):
    cases: int
    variants: int
    repeats: int
    forms: int
    """Of each case: as given, and one for each counterfactual value."""
    cells: int
    """The predictions that the run would store."""


class TokenEstimate(Output):
    """Scaled up from a sample of the cases, as if nothing were in the prediction cache."""

    prompt: int
    """Tokens that would be sent."""
    computed_prompt: int
    """Those left when what prompts share is computed once. vLLM computes a little more."""
    max_completion: int
    """If every reply is as long as `max_tokens` allows."""
    sampled_cases: int


class Preview(Output):
    """What a request would do."""

    request_hash: str
    policy_hash: str | None
    size: WorkSize
    tokens: TokenEstimate | None
    """Null for supplied predictions, and for recursive extraction."""
    chunk_tokens: int | None
    case: str
    """The case that the prompts are shown for."""
    text_handling: TextHandling
    chunks: int
    prompts: dict[str, PromptPreview]
    """By variant. Empty for a skipped case, and for supplied predictions."""
    counterfactual: dict[str, dict[str, str] | Skip]
    """By attribute: the first variant's message for each value, or why the case is skipped."""
    warnings: list[ReportWarning]
    """Parts of the request that have no effect, and what can be said of its gate."""
