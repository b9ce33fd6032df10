"""The database: SQLite for one process, PostgreSQL for several, behind one async entry point."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

P = ParamSpec("P")
T = TypeVar("T")

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
    }
)

POSTGRES_CONNECTIONS = 8
WAIT_SECONDS = 30
_URL_FORMS = "use sqlite:///whyred.db or postgresql://USER:PASSWORD@HOST/NAME"
_POSTGRES_DEFAULTS = {
    "application_name": "whyred",
    "connect_timeout": 5,
    # Without these, a server that vanishes holds a query until TCP gives up, after minutes.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_SQLITE_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_READONLY,
}
_READ_ONLY_TRANSACTION = "25006"


class DatabaseError(Exception):
    """The base of this package's errors. Messages are for operators, and hold no password."""


class DatabaseUnavailable(DatabaseError):
    """The database cannot be used now. The same call may work later."""


class DatabaseRefused(DatabaseError):
    """This process must not use this database, and has left it untouched."""


def parse_url(text: str) -> sa.URL:
    """Read DATABASE_URL. Raises ValueError, without repeating the text: it may hold a password."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise ValueError(f"is not a database address; {_URL_FORMS}") from None
    if url.drivername in ("postgresql", "postgres", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite":
        raise ValueError(f"names an unsupported database, {url.drivername!r}; {_URL_FORMS}")
    if url.host or url.database in (None, "", ":memory:"):
        raise ValueError("must name a file, as in sqlite:///whyred.db or sqlite:////data/whyred.db")
    return url.set(database=str(Path(url.database or "").expanduser().resolve()))


class Database:
    """Connections, and the threads that use them. Nothing connects before the first transaction."""

    def __init__(self, url: str) -> None:
        self.url = parse_url(url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgres_engine(self.url)
        self._threads = ThreadPoolExecutor(
            1 if self.is_sqlite else POSTGRES_CONNECTIONS // 2, thread_name_prefix="database"
        )

    async def run(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `work(connection, ...)` in one transaction, off the event loop.

        Keep `work` short: on SQLite the whole process shares one connection.
        """
        call = partial(self._call, work, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    async def run_deferred(self, work: Callable[[sa.Connection], T]) -> T:
        """Like `run`, but on SQLite the transaction begins only with its first write.

        That is cheaper, and safe for the tables that only the server writes, since it has one
        connection. `work` must not use savepoints or change the schema.
        """

        def call() -> T:
            with self.transaction(deferred=True) as connection:
                return work(connection)

        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    @contextmanager
    def transaction(self, *, deferred: bool = False) -> Iterator[sa.Connection]:
        """The blocking form of `run`, or with `deferred` of `run_deferred`."""
        with raising_unavailable(), self.engine.begin() as connection:
            if self.is_sqlite and not deferred:
                # sqlite3 would begin only at the first write, and never for a schema change.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    async def clear_journal(self) -> None:
        """Empty SQLite's write-ahead log, which would keep copies of deleted rows."""

        def truncate() -> None:
            with raising_unavailable(), self.engine.connect() as connection:
                # This does not wait, since a backup may be reading. The hourly pruning tries again.
                connection.exec_driver_sql("PRAGMA busy_timeout=0")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout={WAIT_SECONDS * 1000}")

        if self.is_sqlite:
            await asyncio.get_running_loop().run_in_executor(self._threads, truncate)

    def close(self) -> None:
        self._threads.shutdown(wait=self.is_sqlite, cancel_futures=True)
        self.engine.dispose()

    def _call(self, work: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        with self.transaction() as connection:
            return work(connection, *args, **kwargs)


def upsert(
    connection: sa.Connection,
    table: sa.Table,
    values: Mapping[str, Any],
    *,
    update: tuple[str, ...] | None = None,
    where: sa.ColumnElement[bool] | None = None,
) -> bool:
    """Insert a row, or update the one with its primary key. Says whether anything was written.

    `update` names the columns to overwrite: by default all that are given, and with `()` none.
    `where` is a condition on the existing row.
    """
    statement = _upsert(connection.dialect.name, table, tuple(values), update, where)
    return connection.execute(statement, values).rowcount > 0


@lru_cache(128)
def _upsert(
    dialect: str,
    table: sa.Table,
    given: tuple[str, ...],
    update: tuple[str, ...] | None,
    where: sa.ColumnElement[bool] | None,
) -> sa.Executable:
    from sqlalchemy.dialects import postgresql, sqlite

    statement: Any = (sqlite.insert if dialect == "sqlite" else postgresql.insert)(table)
    key = [column.name for column in table.primary_key]
    if update is None:
        update = tuple(name for name in given if name not in key)
    if update:
        changes = {name: statement.excluded[name] for name in update}
        statement = statement.on_conflict_do_update(index_elements=key, set_=changes, where=where)
    else:
        statement = statement.on_conflict_do_nothing(index_elements=key)
    counted: sa.Executable = statement.execution_options(preserve_rowcount=True)
    return counted


def clock(connection: sa.Connection) -> float:
    """Return the seconds since the epoch by the database's clock, which all replicas agree on."""
    if connection.dialect.name == "sqlite":
        return time.time()
    query = sa.select(sa.extract("epoch", sa.func.clock_timestamp()))
    return float(connection.execute(query).scalar_one())


@contextmanager
def raising_unavailable() -> Iterator[None]:
    """Turn the drivers' many ways of saying "not now" into DatabaseUnavailable."""
    try:
        yield
    except sa.exc.TimeoutError:
        raise DatabaseUnavailable("no database connection came free in time") from None
    except sa.exc.DBAPIError as error:
        if not _is_outage(error):
            raise
        reason = str(error.orig).strip().partition("\n")[0]
        raise DatabaseUnavailable(f"the database is unavailable: {reason}") from None


def _is_outage(error: sa.exc.DBAPIError) -> bool:
    if isinstance(error.orig, sqlite3.Error):
        return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES
    return (
        error.connection_invalidated
        or isinstance(error, sa.exc.OperationalError)
        # A primary that was demoted by a failover gives this error.
        or getattr(error.orig, "sqlstate", None) == _READ_ONLY_TRANSACTION
    )


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    # With one connection, writers queue in the pool instead of polling SQLite's file lock.
    engine = sa.create_engine(
        url,
        pool_size=1,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
        hide_parameters=True,
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": "IMMEDIATE"},
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # secure_delete: what `/whyred forget` deletes must not linger in free pages.
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url,
        pool_size=POSTGRES_CONNECTIONS,
        max_overflow=POSTGRES_CONNECTIONS,
        pool_timeout=WAIT_SECONDS,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={
            name: value for name, value in _POSTGRES_DEFAULTS.items() if name not in url.query
        },
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        # A replica that freezes inside a transaction must not keep its locks from the others.
        connection.execute("SET idle_in_transaction_session_timeout = '60s'")
        connection.commit()

    return engine
