"""Runs are no longer looked up by the version of their fingerprints."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.drop_index("ix_runs_repository_id_fingerprint_version_started_at", "runs")
