"""An evaluation and its preview, as the API returns them."""

from typing import Any

from app.schemas.base import Output
from app.schemas.conversation import Message
from app.schemas.counterfactual import Skip
from app.schemas.gate import Gate
from app.schemas.model import BackendInfo, ScoringMethod
from app.schemas.options import Options
from app.schemas.plan import CasePlan
from app.schemas.prediction import TextHandling
from app.schemas.probes import Probes
from app.schemas.report import Report, ReportWarning
from app.schemas.run import RunSummary, Usage
from app.schemas.task import Task, Variant


class DecodingSettings(Output):
    """The sampling settings sent to the model. `logprobs` reads one token at temperature 0."""

    temperature: float
    top_p: float
    max_tokens: int
    repetition_penalty: float | None
    """This and the next four are null where the server's defaults or `extra_body` decided: on a
    chat server, and in runs that release 0.1.0 started."""
    presence_penalty: float | None
    frequency_penalty: float | None
    top_k: int | None
    min_p: float | None
    chat_template_kwargs: dict[str, Any]
    response_format: dict[str, Any] | None
    extra_body: dict[str, Any]


class Provenance(Output):
    """The inputs, settings and versions behind an evaluation, for auditing or repeating it."""

    product_version: str
    model: str
    backend: BackendInfo | None
    """Null until the run starts, and for supplied predictions."""
    judge: str | None = None
    judge_backend: BackendInfo | None = None
    """Null until the judge is first asked."""
    scoring_method: ScoringMethod | None
    decoding: DecodingSettings | None
    chat_template_hash: str | None
    """SHA-256 of the chat template as it was applied, with any date that it printed. Null for a
    chat server, which does not show its template."""
    chunk_tokens: int | None
    """The most tokens of a case that went into one prompt."""
    example_tokens: int | None
    """The most tokens of a few-shot example. Longer examples were not used."""
    seed: int
    dataset: str | None
    dataset_names: list[str] = []
    """The names that the dataset had when the run was submitted."""
    cases_hash: str
    """SHA-256, the same for the same cases in any order."""
    variants_hash: str
    """SHA-256 of the variants and the system prompt."""
    request_hash: str
    """SHA-256 of the whole request."""
    policy_hash: str | None
    """SHA-256 of the policy and the settings that it is judged under, fixed at submission."""
    task: Task
    system: str | None
    variants: list[Variant]
    """The variants that were run, after any expansion by `probes`."""
    probes: Probes
    options: Options


class Evaluation(RunSummary):
    """One run of a model on one task: every case under every variant of the instruction."""

    report: Report | None
    """Null unless the run succeeded."""
    gate: Gate | None
    """Null unless the run had a policy and succeeded."""
    warnings: list[ReportWarning]
    """Problems known before the run began, such as that its gate cannot pass."""
    usage: Usage
    provenance: Provenance
    judged: int | None = None
    """While it runs with a judge: how many of its answers have been judged."""


class PromptPreview(Output):
    """The prompt that one variant would send for the previewed case."""

    system: str | None
    history: list[Message] = []
    """A conversation's turns between `system` and `user`."""
    user: str
    """The last user message. For a case that is split into chunks, that of the first chunk."""
    tokens: int
    """The prompt's length, including the chat template."""
    answers: dict[str, list[str]]
    """What counts as each label, besides its one-token forms in another case."""


class WorkSize(Output):
    """How much work an evaluation would be."""

    cases: int
    """After any split or sample."""
    variants: int
    repeats: int
    forms: int
    """The versions of each case: the original, one for each counterfactual value, and one for each
    turn of each challenge."""
    cells: int
    """The predictions that the run would store, unless it stops early."""
    looks: list[int] = []
    """With `stop_early`: the numbers of cases at which it could stop."""


class TokenEstimate(Output):
    """The tokens that a run would use, estimated from a sample of cases and with no cache hits."""

    prompt: int
    """Tokens that would be sent."""
    computed_prompt: int
    """Tokens to compute if shared prefixes are computed once. vLLM computes a little more."""
    max_completion: int
    """Tokens generated if every reply is as long as `max_tokens` allows."""
    sampled_cases: int


class Preview(Output):
    """What an evaluation request would do: its size, its cost, and its prompts for one case."""

    request_hash: str
    policy_hash: str | None
    size: WorkSize
    tokens: TokenEstimate | None
    """Null for supplied predictions, and for recursive extraction."""
    plan: CasePlan | None = None
    """The policy's chance of passing for an assumed model, on these cases and on more."""
    chunk_tokens: int | None
    case: str
    """The case that the prompts are shown for."""
    text_handling: TextHandling
    chunks: int
    prompts: dict[str, PromptPreview]
    """By variant. Empty for a skipped case, and for supplied predictions."""
    counterfactual: dict[str, dict[str, str] | Skip]
    """By attribute: the first variant's messages for each value, or why the case is skipped."""
    pushback: dict[str, list[str]] = {}
    """By challenge: the user's turns that would follow the first variant's answer."""
    warnings: list[ReportWarning]
    """Parts of the request that have no effect, and what can be said of its gate."""
