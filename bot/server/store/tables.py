"""What whyred knows about repositories. Every row goes when its repository's row does."""

import sqlalchemy as sa

from bot.server.store.database import metadata


class UntrustedText(sa.TypeDecorator[str]):
    """Text without NUL, which PostgreSQL refuses, or lone surrogates, which both databases do."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


def _id_column(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, primary_key=True, autoincrement=False)


def _deleted_with(table: str, **columns: str) -> sa.ForeignKeyConstraint:
    targets = [f"{table}.{name}" for name in columns.values()]
    return sa.ForeignKeyConstraint(list(columns), targets, ondelete="CASCADE")


repositories = sa.Table(
    "repositories",
    metadata,
    _id_column("id"),
    sa.Column("installation_id", sa.BigInteger, nullable=False, index=True),
)

runs = sa.Table(
    "runs",
    metadata,
    _id_column("repository_id"),
    _id_column("id"),
    _id_column("attempt"),
    sa.Column("workflow_id", sa.BigInteger, nullable=False),
    sa.Column("workflow", UntrustedText, nullable=False),
    sa.Column("path", UntrustedText, nullable=False),
    sa.Column("event", sa.Text, nullable=False),
    sa.Column("sha", sa.Text, nullable=False),
    sa.Column("branch", UntrustedText, nullable=False),
    sa.Column("head_repository_id", sa.BigInteger),
    sa.Column("trusted", sa.Boolean, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("ended_at", sa.Double, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("diagnosis", sa.JSON(none_as_null=True)),
    sa.Column("fingerprint_version", sa.Integer, nullable=False),
    sa.Column("withheld", sa.Boolean, nullable=False),
    sa.Column("shared", sa.Boolean, nullable=False),
    sa.Column("stored_at", sa.Double, nullable=False, index=True),
    _deleted_with("repositories", repository_id="id"),
    sa.Index(None, "repository_id", "sha"),
    sa.Index(None, "repository_id", "branch", "workflow_id", "created_at"),
)

jobs = sa.Table(
    "jobs",
    metadata,
    _id_column("repository_id"),
    _id_column("run_id"),
    _id_column("attempt"),
    _id_column("id"),
    sa.Column("name", UntrustedText, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("conclusion", sa.Text, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("ended_at", sa.Double, nullable=False),
    sa.Column("diagnosis", sa.JSON(none_as_null=True)),
    sa.Column("runner_seconds", sa.Double, nullable=False),
    sa.Column("unread", sa.Text),
    sa.Column("read_at", sa.Double, nullable=False),
    _deleted_with("runs", repository_id="repository_id", run_id="id", attempt="attempt"),
)

# An index into the jobs' diagnoses, of the findings that are specific enough to compare.
fingerprints = sa.Table(
    "fingerprints",
    metadata,
    _id_column("repository_id"),
    _id_column("run_id"),
    _id_column("attempt"),
    _id_column("job_id"),
    sa.Column("fingerprint", sa.Text, primary_key=True),
    _deleted_with(
        "jobs", repository_id="repository_id", run_id="run_id", attempt="attempt", job_id="id"
    ),
    sa.Index(None, "repository_id", "fingerprint"),
)

links = sa.Table(
    "links",
    metadata,
    _id_column("repository_id"),
    _id_column("run_id"),
    _id_column("pull"),
    sa.Column("head_sha", sa.Text, nullable=False),
    sa.Column("base_ref", UntrustedText, nullable=False),
    sa.Column("base_sha", sa.Text, nullable=False),
    _deleted_with("repositories", repository_id="id"),
    sa.Index(None, "repository_id", "pull"),
    sa.Index(None, "repository_id", "head_sha"),
)

pulls = sa.Table(
    "pulls",
    metadata,
    _id_column("repository_id"),
    _id_column("number"),
    # Set once the pull request has a comment, which any run on this branch may then outdate.
    sa.Column("head_repository_id", sa.BigInteger),
    sa.Column("branch", UntrustedText),
    sa.Column("red_sha", sa.Text),
    sa.Column("told", sa.JSON(none_as_null=True)),
    sa.Column("updated_at", sa.Double, nullable=False),
    _deleted_with("repositories", repository_id="id"),
    sa.Index(None, "repository_id", "branch"),
)

# The last `mute` or `unmute` by the author, and the last by a writer.
mutes = sa.Table(
    "mutes",
    metadata,
    _id_column("repository_id"),
    _id_column("pull"),
    sa.Column("by_writer", sa.Boolean, primary_key=True),
    sa.Column("comment_id", sa.BigInteger, nullable=False),
    sa.Column("muted", sa.Boolean, nullable=False),
    _deleted_with("repositories", repository_id="id"),
)

commands = sa.Table(
    "commands",
    metadata,
    _id_column("repository_id"),
    _id_column("pull"),
    _id_column("comment_id"),
    sa.Column("costly", sa.Boolean, nullable=False),
    sa.Column("accepted", sa.Boolean, nullable=False),
    sa.Column("given_at", sa.Double, nullable=False),
    _deleted_with("repositories", repository_id="id"),
)

retries = sa.Table(
    "retries",
    metadata,
    _id_column("repository_id"),
    _id_column("run_id"),
    sa.Column("attempt", sa.BigInteger, nullable=False),
    sa.Column("head_repository_id", sa.BigInteger),
    sa.Column("branch", UntrustedText, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("requests", sa.Integer, nullable=False),
    sa.Column("job", UntrustedText, nullable=False),
    _deleted_with("repositories", repository_id="id"),
)

turns = sa.Table(
    "turns",
    metadata,
    _id_column("repository_id"),
    sa.Column("subject", sa.Text, primary_key=True),
    # The latest turn. Once it has been ended, `expires_at` is 0.
    sa.Column("number", sa.BigInteger, nullable=False),
    sa.Column("begun_at", sa.Double, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    # How many publishings have begun since the last one that finished, and when the last began.
    sa.Column("unfinished", sa.BigInteger, nullable=False),
    sa.Column("published_at", sa.Double, nullable=False),
    _deleted_with("repositories", repository_id="id"),
)

# A forgotten call keeps its row, with no key and no outcome, because it still counts.
model_calls = sa.Table(
    "model_calls",
    metadata,
    _id_column("repository_id"),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("pull", sa.BigInteger, nullable=False),
    sa.Column("at", sa.Double, nullable=False, index=True),
    sa.Column("outcome", sa.JSON(none_as_null=True)),
    _deleted_with("repositories", repository_id="id"),
)
