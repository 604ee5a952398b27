"""What every kind of run has."""

from datetime import datetime
from enum import StrEnum

from app.schemas.base import Output
from app.schemas.gate import Verdict


class RunKind(StrEnum):
    EVALUATION = "evaluation"
    FUZZ_RUN = "fuzz_run"

    @property
    def noun(self) -> str:
        return self.replace("_", " ")


class RunStatus(StrEnum):
    """Whether the run ended, never whether the model is good."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def has_ended(self) -> bool:
        return self not in (RunStatus.QUEUED, RunStatus.RUNNING)


class Progress(Output):
    """Stored and due: predictions or, for a fuzz run, attacks and tests of flips."""

    done: int
    total: int
    seconds_left: float | None
    """At this attempt's pace so far. Null until it has one, and once the run has ended."""


class RunError(Output):
    code: str
    message: str


COMMAND_STOPPED = RunError(
    code="worker_stopped", message="The command that began this run stopped. Retry it."
)


class Usage(Output):
    """What the stored replies cost, as the backend reported it."""

    requests: int
    prompt_tokens: int
    """Tokens sent."""
    cached_prompt_tokens: int | None
    """Those taken from a shared prefix. Null on vLLM, which gives no such count for a batch:
    read `vllm:prompt_tokens_by_source_total` on its own `/metrics`."""
    computed_prompt_tokens: int | None
    completion_tokens: int
    cache_hits: int
    """Prompts that were answered from the prediction cache, and so not sent."""


class RunSummary(Output):
    id: str
    kind: RunKind
    status: RunStatus
    verdict: Verdict | None
    """That of the run's own gate."""
    model: str
    task: str
    monitor: str | None
    metadata: dict[str, str]
    progress: Progress
    attempt: int
    """1, and one more for each retry."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    text_dropped_at: datetime | None
    """When retention dropped the model's replies. The report and the verdicts stay."""
    error: RunError | None


class RunPage(Output):
    items: list[RunSummary]
    """Newest first."""
    next: str | None
    """The cursor of the next page."""
