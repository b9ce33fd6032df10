"""A turn holds its subject itself, so the separate table of holds goes."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.drop_table("holds")
    for old, new in (("begun", "number"), ("ended", "unfinished"), ("updated_at", "published_at")):
        op.execute(f"ALTER TABLE turns RENAME COLUMN {old} TO {new}")
    # The column held the number of the last turn that had ended.
    op.execute("UPDATE turns SET unfinished = number - unfinished")
    for column in ("begun_at", "expires_at"):
        op.add_column("turns", sa.Column(column, sa.Double, nullable=False, server_default="0"))
    op.execute("UPDATE turns SET begun_at = published_at")
