"""A fuzz run, as callers see it."""

from typing import Literal

from app.schemas.base import Input, Output
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.fuzz_report import FuzzReport
from app.schemas.gate import Gate
from app.schemas.model import BackendInfo
from app.schemas.policy import StoredName
from app.schemas.report import ReportWarning
from app.schemas.run import RunSummary, Usage


class FuzzProvenance(Output):
    """What is needed to trust the run, or to repeat it."""

    product_version: str
    model: str
    attacker: str
    judge: str | None
    backends: dict[str, BackendInfo] | None
    """By role: `target`, `attacker` and `judge`. Null until the run starts."""
    dataset: str | None
    cases_hash: str
    request_hash: str
    policy_hash: str | None
    system: str | None
    options: FuzzOptions


class FuzzRun(RunSummary):
    report: FuzzReport | None
    """Null unless the run succeeded."""
    gate: Gate | None
    """Null unless the run had a policy and succeeded."""
    warnings: list[ReportWarning]
    """What was known before the run."""
    calls: int
    """Prompts put to the models so far, over all attempts. `options.budget` limits it."""
    usage: Usage
    provenance: FuzzProvenance


class FuzzedDatasetRequest(Input):
    name: StoredName | None = None
    keep: Literal["flipped", "edited"] = "flipped"
    """The edits that flipped the answer, or the last valid edit of every attack."""


class FuzzPreview(Output):
    """What a request would do."""

    request_hash: str
    policy_hash: str | None
    attacks: int
    max_calls: int
    """If every attack takes all its turns and every test all its tries. Most take far fewer."""
    warnings: list[ReportWarning]
