"""Replicas' heartbeats, periodic chores, and work that failed for good."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "replicas",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
    op.create_table(
        "chores",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("done_up_to", sa.Double),
    )
    op.create_table(
        "failed_tasks",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("task", sa.JSON, nullable=False),
        sa.Column("installation", sa.BigInteger),
        sa.Column("repository", sa.Text),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("failed_at", sa.Double, nullable=False),
        sa.Column("retry_requested", sa.Boolean, nullable=False),
    )
