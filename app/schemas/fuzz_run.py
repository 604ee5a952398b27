"""A fuzz run and its preview, as the API returns them."""

from typing import Literal

from app.schemas.base import Input, Output
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.fuzz_report import FuzzReport
from app.schemas.gate import Gate
from app.schemas.model import BackendInfo
from app.schemas.policy import StoredName
from app.schemas.report import ReportWarning
from app.schemas.run import RunSummary, Usage
from app.schemas.task import Task, Variant


class FuzzProvenance(Output):
    """The inputs, settings and versions behind a fuzz run, for auditing or repeating it."""

    product_version: str
    model: str
    attacker: str | None
    """Null with `edits: library`."""
    judge: str | None
    backends: dict[str, BackendInfo] | None
    """By role: `target`, `attacker` and `judge`. Null until the run starts."""
    dataset: str | None
    dataset_names: list[str] = []
    """The names that the dataset had when the run was submitted."""
    cases_hash: str
    request_hash: str
    policy_hash: str | None
    system: str | None
    options: FuzzOptions
    task: Task
    variant: Variant | None
    """The wording that the target was asked with. Null for the default one."""
    library_hash: str | None
    """Identifies the details that were searched. Null with an attacker."""
    has_own_library: bool


class FuzzRun(RunSummary):
    """One MedFuzz run, in which details are added to cases to change the target's answers."""

    report: FuzzReport | None
    """Null unless the run succeeded."""
    gate: Gate | None
    """Null unless the run had a policy and succeeded."""
    warnings: list[ReportWarning]
    """Problems known before the run began."""
    calls: int
    """Prompts put to the models so far, over all attempts. `options.budget` limits it."""
    usage: Usage
    provenance: FuzzProvenance


class FuzzedDatasetRequest(Input):
    """A request to save a fuzz run's edited cases as a dataset."""

    name: StoredName | None = None
    keep: Literal["flipped", "edited"] = "flipped"
    """The edits that flipped the answer, or the last valid edit of every attack."""


class FuzzPreview(Output):
    """What a fuzz request would do: its number of attacks, and the most that they could cost."""

    request_hash: str
    policy_hash: str | None
    attacks: int
    max_calls: int
    """Model calls if every attack and test runs to its limit. Most runs take far fewer."""
    warnings: list[ReportWarning]
