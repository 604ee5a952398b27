"""The worksheets on which people rate answers in the browser."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "worksheets",
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("rater", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("case_position", sa.Integer(), nullable=False),
        sa.Column("variant_position", sa.Integer(), nullable=False),
        sa.Column("is_seen", sa.Boolean(), nullable=False),
        sa.Column("saves", sa.Integer(), nullable=False),
        sa.Column("ticked", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("handed_in", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["team", "run_id"],
            ["runs.team", "runs.id"],
            name=op.f("fk_worksheets_team_run_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("team", "run_id", "rater", "number", name=op.f("pk_worksheets")),
    )
