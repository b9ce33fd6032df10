"""Runs and jobs note when they ended, and jobs how long they had a runner."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for table, column in (("runs", "ended_at"), ("jobs", "ended_at"), ("jobs", "runner_seconds")):
        op.add_column(table, sa.Column(column, sa.Double, nullable=False, server_default="0"))
