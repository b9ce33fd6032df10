"""Jobs are kept one by one, and a run notes whether its branch had several bases."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # The defaults fill the rows that are there.
    op.add_column(
        "runs", sa.Column("shared", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("jobs", sa.Column("read_at", sa.Double, nullable=False, server_default="0"))
