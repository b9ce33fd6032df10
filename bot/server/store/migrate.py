"""Bringing a database to this release's schema, and refusing one that is not ours to touch."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from bot.server.store.database import Database, DatabaseRefused, raising_unavailable

VERSION_TABLE = "whyred_version"
_MIGRATION_LOCK = int.from_bytes(b"whyred")


@dataclass(frozen=True, slots=True)
class SchemaState:
    current: str | None
    """The database's revision. It is None for a new database."""
    latest: str
    is_newer: bool
    """A later release has migrated it."""


def inspect_schema(database: Database) -> SchemaState:
    """Read the database's revision. This changes no table, so it is safe beside a server."""
    _check_sqlite(database)
    with raising_refused(database), raising_unavailable(), database.engine.connect() as connection:
        return _schema(connection)


def migrate(database: Database, revision: str = "head") -> None:
    """Run the missing migrations, all or none. Of replicas that start together, one does it."""
    _check_sqlite(database)
    with raising_refused(database):
        with database.transaction() as connection:
            if not database.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            schema = _schema(connection)
            if schema.is_newer:
                raise DatabaseRefused(
                    f"the database was written by a newer whyred (schema {schema.current}; this "
                    f"release knows up to {schema.latest}). Upgrade whyred, or restore a backup"
                )
            if schema.current != schema.latest:
                command.upgrade(_config(connection), revision)
        if database.is_sqlite:
            with raising_unavailable(), database.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")


@contextmanager
def locked_against_other_servers(database: Database) -> Iterator[None]:
    """Hold a SQLite file against a second server, which would take our running work for its own.

    The lock is SQLite's own, on a file beside the database, so it ends with the process.
    """
    if not database.is_sqlite:
        yield
        return
    _check_sqlite(database)
    path = database.url.database
    try:
        lock = sqlite3.connect(f"{path}-lock", timeout=0, isolation_level=None)
    except sqlite3.Error as error:
        raise DatabaseRefused(f"cannot write beside {path}: {error}") from None
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode=OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise DatabaseRefused(f"cannot lock {path}-lock: {error}") from None
            raise DatabaseRefused(
                f"another whyred server is using {path}. SQLite serves one process: stop the "
                "other, or set DATABASE_URL=postgresql://... to run several"
            ) from None
        yield


def _schema(connection: sa.Connection) -> SchemaState:
    scripts = ScriptDirectory.from_config(_config(connection))
    known = [script.revision for script in scripts.walk_revisions()]
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    current = context.get_current_revision()
    return SchemaState(current, known[0], is_newer=current is not None and current not in known)


def _config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config


def _check_sqlite(database: Database) -> None:
    if not database.is_sqlite:
        return
    if sqlite3.sqlite_version_info < (3, 35):
        raise DatabaseRefused(
            f"this Python has SQLite {sqlite3.sqlite_version}, and whyred needs 3.35 or later. "
            "Use a newer Python build, or PostgreSQL"
        )
    path = Path(database.url.database or "")
    if not path.parent.is_dir():
        raise DatabaseRefused(f"the folder for the database, {path.parent}, does not exist")
    if path.is_dir():
        raise DatabaseRefused(f"{path} is a folder; DATABASE_URL must name a file")


@contextmanager
def raising_refused(database: Database) -> Iterator[None]:
    """Raise DatabaseRefused for a file that is no database, or a role that may not make tables."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        reason = str(error.orig).strip().partition("\n")[0]
        raise DatabaseRefused(
            f"cannot use the database {database.url.database}: {reason}"
        ) from None
