"""Where jobs wait, and what they are called."""

from dataclasses import dataclass
from typing import Literal

from dbos import EnqueueOptions

from app.store.runs import Attempt, RunKey

APPLICATION = "phrasegate"
# DBOS's default is a hash of the source, which would strand running jobs at every upgrade.
JOBS_VERSION = "1"

Stage = Literal["start", "shard", "finish"]


@dataclass(frozen=True)
class Queues:
    """Shards wait apart, so that a busy model holds up no start and no report."""

    private_worker: str | None = None
    """A service inside a command has queues of its own: other workers may lack its model."""

    @property
    def runs(self) -> str:
        return f"runs-{self.private_worker or 'shared'}"

    @property
    def shards(self) -> str:
        return f"shards-{self.private_worker or 'shared'}"

    def job(self, stage: Stage, attempt: Attempt, index: int = 0) -> EnqueueOptions:
        """The id is fixed by the work, so that enqueueing twice is harmless."""
        return {
            "workflow_name": f"evaluation.{stage}",
            "workflow_id": f"{attempt.run.team}/{attempt.run.id}/{attempt.number}/{stage}/{index}",
            "queue_name": self.shards if stage == "shard" else self.runs,
            "app_version": JOBS_VERSION,
            # Early shards go first, so a small run passes a large one.
            "priority": index + 1,
        }


def attempt_of(workflow_id: str) -> Attempt:
    team, run_id, number, _, _ = workflow_id.rsplit("/", 4)
    return Attempt(RunKey(team, run_id), int(number))
