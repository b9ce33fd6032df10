"""Repositories, with their runs, findings and pull requests."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table("repositories", _key("id"), _required("installation_id", sa.BigInteger))
    _index("repositories", "installation_id")
    _create_runs()
    _create_pulls()


def _create_runs() -> None:
    _table(
        "runs",
        _key("id"),
        _key("attempt"),
        _required("workflow_id", sa.BigInteger),
        *(_required(name, sa.Text) for name in ("workflow", "path", "event", "sha", "branch")),
        sa.Column("head_repository_id", sa.BigInteger),
        _required("trusted", sa.Boolean),
        _required("url", sa.Text),
        _required("created_at", sa.Double),
        _required("started_at", sa.Double),
        _required("outcome", sa.Text),
        sa.Column("diagnosis", sa.JSON),
        _required("fingerprint_version", sa.Integer),
        _required("withheld", sa.Boolean),
        _required("stored_at", sa.Double),
    )
    _index("runs", "stored_at")
    _index("runs", "repository_id", "sha")
    _index("runs", "repository_id", "branch", "workflow_id", "created_at")
    op.create_table(
        "jobs",
        *map(_key, ("repository_id", "run_id", "attempt", "id")),
        *(_required(name, sa.Text) for name in ("name", "outcome", "conclusion", "url")),
        _required("started_at", sa.Double),
        sa.Column("diagnosis", sa.JSON),
        sa.Column("unread", sa.Text),
        sa.ForeignKeyConstraint(
            ["repository_id", "run_id", "attempt"],
            ["runs.repository_id", "runs.id", "runs.attempt"],
            ondelete="CASCADE",
        ),
    )
    op.create_table(
        "fingerprints",
        *map(_key, ("repository_id", "run_id", "attempt", "job_id")),
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.ForeignKeyConstraint(
            ["repository_id", "run_id", "attempt", "job_id"],
            ["jobs.repository_id", "jobs.run_id", "jobs.attempt", "jobs.id"],
            ondelete="CASCADE",
        ),
    )
    _index("fingerprints", "repository_id", "fingerprint")


def _create_pulls() -> None:
    _table(
        "links",
        _key("run_id"),
        _key("pull"),
        *(_required(name, sa.Text) for name in ("head_sha", "base_ref", "base_sha")),
    )
    _index("links", "repository_id", "pull")
    _table(
        "pulls",
        _key("number"),
        sa.Column("head_repository_id", sa.BigInteger),
        sa.Column("branch", sa.Text),
        sa.Column("red_sha", sa.Text),
        sa.Column("told", sa.JSON),
        _required("updated_at", sa.Double),
    )
    _index("pulls", "repository_id", "branch")
    _table(
        "mutes",
        _key("pull"),
        sa.Column("by_writer", sa.Boolean, primary_key=True),
        _required("comment_id", sa.BigInteger),
        _required("muted", sa.Boolean),
    )
    _table(
        "commands",
        _key("pull"),
        _key("comment_id"),
        _required("costly", sa.Boolean),
        _required("accepted", sa.Boolean),
        _required("given_at", sa.Double),
    )
    _table(
        "turns",
        sa.Column("subject", sa.Text, primary_key=True),
        _required("begun", sa.BigInteger),
        _required("ended", sa.BigInteger),
        _required("updated_at", sa.Double),
    )


def _table(name: str, *columns: sa.Column[Any]) -> None:
    owner = sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], ondelete="CASCADE")
    op.create_table(name, _key("repository_id"), *columns, owner)


def _key(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, primary_key=True, autoincrement=False)


def _required(name: str, kind: type[sa.types.TypeEngine[Any]]) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _index(table: str, *columns: str) -> None:
    op.create_index("_".join(["ix", table, *columns]), table, list(columns))
