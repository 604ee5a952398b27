"""Collections of variants, their links, and what colleagues contribute to them."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _collection_key(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["team", "collection_id"],
        ["collections.team", "collections.id"],
        name=op.f(f"fk_{table}_team_collection_id"),
        ondelete="CASCADE",
    )


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("last_number", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("team", "id", name=op.f("pk_collections")),
    )
    op.create_table(
        "collection_links",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        _collection_key("collection_links"),
        sa.PrimaryKeyConstraint("hash", name=op.f("pk_collection_links")),
    )
    op.create_index(
        op.f("ix_collection_links_team_collection_id"),
        "collection_links",
        ["team", "collection_id"],
    )
    op.create_table(
        "contributions",
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("instruction", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("specialty", sa.Text(), nullable=True),
        sa.Column("excluded", sa.Boolean(), nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        _collection_key("contributions"),
        sa.PrimaryKeyConstraint("team", "collection_id", "number", name=op.f("pk_contributions")),
    )
