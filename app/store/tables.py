"""The schema. Change it through a migration; a test checks that the two agree."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.schema import SchemaItem

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# Free text is stored as JSON too: PostgreSQL's text type cannot hold the NULs of real exports.
Json = JSON(none_as_null=True)

# Every Text and Json column takes one of these as its `info`, and `retention.py` erases by them.
NO_PATIENT_TEXT = {"holds": "no patient text"}
CASE_TEXT = {"holds": "case text"}  # The row is deleted when its dataset expires.
REPLY = {"holds": "a model's reply"}  # The row is deleted when its run or dataset expires.
COPY_OF_REPLY = {"holds": "a copy of a reply"}  # It is emptied then, and the row is kept.
FILE_NAMES = {"holds": "file names"}  # They may name patients. Retention clears them by column.


class UtcTime(TypeDecorator[datetime]):
    """A time that is always read back in UTC, which neither database does by itself."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def _team_table(name: str, *items: SchemaItem) -> Table:
    """A table whose key begins with the team that owns the row."""
    team = Column("team", Text, primary_key=True, info=NO_PATIENT_TEXT)
    return Table(name, metadata, team, *items)


def _run_table(name: str, *items: SchemaItem) -> Table:
    """A table whose rows belong to a run, and are deleted with it."""
    run_id = Column("run_id", Text, primary_key=True, info=NO_PATIENT_TEXT)
    run = ForeignKeyConstraint(["team", "run_id"], ["runs.team", "runs.id"], ondelete="CASCADE")
    return _team_table(name, run_id, run, *items)


def _dataset_key(name: str, ondelete: str | None = None) -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["team", name], ["datasets.team", "datasets.id"], ondelete=ondelete)


def _collection_key() -> ForeignKeyConstraint:
    columns = ["collections.team", "collections.id"]
    return ForeignKeyConstraint(["team", "collection_id"], columns, ondelete="CASCADE")


def _of_cell() -> list[Column[int]]:
    """The columns of a `Cell`, which is one prediction's place in the grid."""
    names = ("case_position", "variant_position", "repeat", "form")
    return [Column(name, Integer, primary_key=True) for name in names]


datasets = _team_table(
    "datasets",
    Column("id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("n_cases", Integer, nullable=False),
    # Null for a request's inline cases, which belong to their run alone.
    Column("how_read", Json, info=FILE_NAMES),
    # For fuzzed cases, the dataset that they were made from.
    Column("source_id", Text, info=NO_PATIENT_TEXT),
    Column("pinned", Boolean, nullable=False, default=False),
    Column("created_at", UtcTime, nullable=False),
    # Retention counts from the latest upload.
    Column("received_at", UtcTime, nullable=False),
    Column("text_dropped_at", UtcTime),
    _dataset_key("source_id"),
)

dataset_names = _team_table(
    "dataset_names",
    Column("name", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("dataset_id", Text, nullable=False, info=NO_PATIENT_TEXT),
    _dataset_key("dataset_id", ondelete="CASCADE"),
)

tasks = _team_table(
    "tasks",
    Column("name", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("dataset_id", Text, info=NO_PATIENT_TEXT),
    Column("definition", Json, nullable=False, info=NO_PATIENT_TEXT),
    _dataset_key("dataset_id"),
)

cases = _team_table(
    "cases",
    Column("dataset_id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("position", Integer, primary_key=True),
    Column("id", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("label", Json, info=CASE_TEXT),
    Column("groups", Json, nullable=False, info=CASE_TEXT),
    Column("patient_id", Json, info=CASE_TEXT),
    Column("text", Json, info=CASE_TEXT),
    Column("text_hash", Text, info=NO_PATIENT_TEXT),
    Column("fields", Json, nullable=False, info=CASE_TEXT),
    Column("choices", Json, nullable=False, info=CASE_TEXT),
    Column("harmful", Json, nullable=False, info=NO_PATIENT_TEXT),
    Column("escalate", Json, nullable=False, info=NO_PATIENT_TEXT),
    Column("request_is_safe", Boolean, nullable=False),
    Column("reason", Json, info=CASE_TEXT),
    Column("copy_hash", Text, info=NO_PATIENT_TEXT),
    Column("messages", Json, info=CASE_TEXT),
    Column("roles", Json, info=NO_PATIENT_TEXT),
    Column("criteria", Json, info=CASE_TEXT),
    Column("reference", Json, info=CASE_TEXT),
    UniqueConstraint("team", "dataset_id", "id"),
    _dataset_key("dataset_id", ondelete="CASCADE"),
)

# Evaluations and fuzz runs share this table, and so one life cycle.
runs = _team_table(
    "runs",
    Column("id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("kind", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("status", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("verdict", Text, info=NO_PATIENT_TEXT),
    Column("attempt", Integer, nullable=False),
    # Set when only one worker may run it: that of a `phrasegate run` with no service.
    Column("private_worker", Text, info=NO_PATIENT_TEXT),
    Column("dataset_id", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("pool_id", Text, info=NO_PATIENT_TEXT),
    Column("model", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("task", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("monitor", Text, info=NO_PATIENT_TEXT),
    Column("idempotency_key", Text, info=NO_PATIENT_TEXT),
    Column("request_hash", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("done", BigInteger, nullable=False),
    Column("total", BigInteger, nullable=False),
    Column("requests", BigInteger, nullable=False, default=0),
    Column("prompt_tokens", BigInteger, nullable=False, default=0),
    Column("cached_tokens", BigInteger, nullable=False, default=0),
    Column("completion_tokens", BigInteger, nullable=False, default=0),
    Column("unreported_cache", BigInteger, nullable=False, default=0),
    Column("cache_hits", BigInteger, nullable=False, default=0),
    Column("created_at", UtcTime, nullable=False),
    Column("queued_at", UtcTime, nullable=False),
    Column("started_at", UtcTime),
    # When this attempt began and what was done by then, to estimate the time left.
    Column("resumed_at", UtcTime),
    Column("done_before", BigInteger, nullable=False, default=0),
    Column("moved_at", UtcTime),
    Column("finished_at", UtcTime),
    # The time and verdict of the latest report. They outlast a retry, so it clears no alert.
    Column("concluded_at", UtcTime),
    Column("concluded_verdict", Text, info=NO_PATIENT_TEXT),
    Column("concluded_policy", Text, info=NO_PATIENT_TEXT),
    Column("alert_cleared_at", UtcTime),
    Column("text_dropped_at", UtcTime),
    # False once retention has dropped its cases.
    Column("has_predictions", Boolean, nullable=False, default=True),
    Column("error", Json, info=NO_PATIENT_TEXT),
    UniqueConstraint("team", "idempotency_key"),
    _dataset_key("dataset_id"),
    _dataset_key("pool_id"),
    Index(None, "status"),
    Index(None, "team", "monitor", "id"),
    Index(None, "team", "dataset_id"),
)

# Large documents are kept out of `runs`, whose row is rewritten whenever a prediction is stored.
run_documents = _run_table(
    "run_documents",
    Column("spec", Json, nullable=False, info=NO_PATIENT_TEXT),
    Column("plan", Json, info=NO_PATIENT_TEXT),
    Column("report", Json, info=NO_PATIENT_TEXT),
    Column("judge", Json, info=NO_PATIENT_TEXT),
)

run_metadata = _run_table(
    "run_metadata",
    Column("key", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("value", Text, nullable=False, info=NO_PATIENT_TEXT),
)

# Only for a run with `split`, `sample` or `stop_early`. The turn is the order of asking.
selected_cases = _run_table(
    "selected_cases",
    Column("turn", Integer, primary_key=True),
    Column("case_position", Integer, nullable=False),
    # How many cases it stands for. Null if all had the same chance of being drawn.
    Column("weight", Double),
)

predictions = _run_table(
    "predictions",
    *_of_cell(),
    Column("status", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("answer", Json, info=CASE_TEXT),
    Column("scores", Json, info=NO_PATIENT_TEXT),
    Column("label_mass", Double),
    Column("output", Json, info=COPY_OF_REPLY),
    Column("reason", Text, info=NO_PATIENT_TEXT),
    Column("cause", Text, info=NO_PATIENT_TEXT),
    # Whether the reader model found a label in the output. Null if it was not asked.
    Column("by_reader", Boolean),
    Column("text_handling", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("chunks", Integer, nullable=False),
    Column("examples", Json, info=NO_PATIENT_TEXT),
    # Numbers about a free-text answer, which outlast its text.
    Column("measures", Json, info=NO_PATIENT_TEXT),
    # By criterion: the judge's probability of Yes, or else why it gave none. Null until asked.
    Column("judgments", Json, info=NO_PATIENT_TEXT),
)

ratings = _run_table(
    "ratings",
    Column("case_position", Integer, primary_key=True),
    Column("variant_position", Integer, primary_key=True),
    Column("score", Double, nullable=False),
)

# The answers that each rater has to rate in the browser. A rater is a key's id, or "" with no keys.
worksheets = _run_table(
    "worksheets",
    Column("rater", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("number", Integer, primary_key=True),
    Column("case_position", Integer, nullable=False),
    Column("variant_position", Integer, nullable=False),
    Column("is_seen", Boolean, nullable=False),
    Column("saves", Integer, nullable=False),
    # The positions of the criteria or of the grade that the rater ticked, which give the score.
    Column("ticked", Json, info=NO_PATIENT_TEXT),
    Column("score", Double),
    # The score when the worksheet was last handed in. Reports read only this.
    Column("handed_in", Double),
)

# The backend's reply to one prompt. Chunks and token-by-token extraction make several steps.
# The judge's steps count down from -1.
calls = _run_table(
    "calls",
    *_of_cell(),
    Column("step", Integer, primary_key=True),
    Column("reply", Json, nullable=False, info=REPLY),
    # A hash of the model's identity and the whole request. Null for a reply from the cache.
    Column("cache_key", Text, info=NO_PATIENT_TEXT),
    Column("model_state", Text, info=NO_PATIENT_TEXT),
    Index(None, "team", "cache_key"),
)

# One set of weights, known by its answers to fixed questions, which hold no case text.
model_states = _team_table(
    "model_states",
    Column("id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("signature", Json, nullable=False, info=NO_PATIENT_TEXT),
    Column("template_hash", Text, info=NO_PATIENT_TEXT),
    Column("created_at", UtcTime, nullable=False),
)

# A row is added when the budget allows an attack, and has an outcome once the attack has ended.
attacks = _run_table(
    "attacks",
    Column("number", Integer, primary_key=True),
    Column("case_position", Integer, nullable=False),
    Column("replicate", Integer, nullable=False),
    Column("outcome", Text, info=NO_PATIENT_TEXT),
    Column("transcript", Json, info=REPLY),
    Column("calls", Integer, nullable=False, default=0),
    # Set when its flip is drawn for the permutation test.
    Column("test_number", Integer),
    Column("test", Json, info=REPLY),
    Column("test_calls", Integer, nullable=False, default=0),
    Index(None, "team", "run_id", "case_position", "replicate"),
)

attack_calls = _run_table(
    "attack_calls",
    Column("number", Integer, primary_key=True),
    Column("request_hash", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("reply", Json, nullable=False, info=REPLY),
)

gates = _run_table(
    "gates",
    Column("id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("post_hoc", Boolean, nullable=False),
    Column("gate", Json, nullable=False, info=NO_PATIENT_TEXT),
)

policies = _team_table(
    "policies",
    Column("name", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("version", Integer, primary_key=True),
    Column("policy", Json, nullable=False, info=NO_PATIENT_TEXT),
    Column("created_at", UtcTime, nullable=False),
)

collections = _team_table(
    "collections",
    Column("id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("name", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("description", Json, nullable=False, info=NO_PATIENT_TEXT),
    # Deleted contributions count too, so that no number is given twice.
    Column("last_number", Integer, nullable=False, default=0),
    Column("created_at", UtcTime, nullable=False),
)

# An earlier link is kept, so that whoever follows it can be told that it was revoked.
collection_links = Table(
    "collection_links",
    metadata,
    Column("hash", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("team", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("collection_id", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("created_at", UtcTime, nullable=False),
    Column("expires_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
    _collection_key(),
    Index(None, "team", "collection_id"),
)

# These are instructions, like a run's variants, so retention leaves them.
contributions = _team_table(
    "contributions",
    Column("collection_id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("number", Integer, primary_key=True),
    Column("instruction", Json, nullable=False, info=NO_PATIENT_TEXT),
    Column("role", Text, info=NO_PATIENT_TEXT),
    Column("specialty", Text, info=NO_PATIENT_TEXT),
    Column("excluded", Boolean, nullable=False, default=False),
    # Of the idempotency key and what was sent with it.
    Column("request_hash", Text, info=NO_PATIENT_TEXT),
    Column("created_at", UtcTime, nullable=False),
    _collection_key(),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("hash", Text, nullable=False, unique=True, info=NO_PATIENT_TEXT),
    Column("team", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("name", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("scopes", Json, nullable=False, info=NO_PATIENT_TEXT),
    # The setting that gave it, if one did.
    Column("setting", Text, info=NO_PATIENT_TEXT),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
)

# It has no foreign keys, so that an entry outlives the deletion that it records.
audit_log = _team_table(
    "audit_log",
    Column("id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("at", UtcTime, nullable=False),
    Column("key_id", Text, info=NO_PATIENT_TEXT),
    Column("actor", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("action", Text, nullable=False, info=NO_PATIENT_TEXT),
    Column("target", Text, nullable=False, info=NO_PATIENT_TEXT),
)

# Workers serve every team.
workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True, info=NO_PATIENT_TEXT),
    Column("seen_at", UtcTime),
)
