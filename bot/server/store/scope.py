"""Queries see one repository, so that its history can never show in another's report."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from bot.server.store.database import Database, DatabaseError, upsert

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound="RepositoryQueries")


class RepositoryRemoved(DatabaseError):
    """The repository's data was deleted while work on it was under way."""


def parameter(name: str) -> sa.BindParameter[Any]:
    """Return a placeholder for a value that is passed to `_execute`.

    Its name has a prefix, because an UPDATE reserves the names of its columns.
    """
    return sa.bindparam(f"given_{name}")


def rows_of_repository(
    table: sa.FromClause, *names: str, **equal: object
) -> sa.ColumnElement[bool]:
    """Return a condition that selects rows of this repository only.

    The columns in `names` must equal the values that are passed to `_execute` under those names.
    The columns in `equal` must equal the values or columns that are given here.
    """
    equal |= {name: parameter(name) for name in ("repository_id", *names)}
    return sa.and_(*(table.c[name] == value for name, value in equal.items()))


class RepositoryQueries:
    """The base of the classes whose queries see one repository."""

    def __init__(self, database: Database, repository_id: int) -> None:
        self.database = database
        self.repository_id = repository_id

    def _row(self, **values: object) -> dict[str, object]:
        return {"repository_id": self.repository_id, **values}

    def _execute(
        self, connection: sa.Connection, statement: sa.Executable, **values: object
    ) -> "sa.CursorResult[*tuple[Any, ...]]":
        """Run a statement for this repository. A list fills an expanding `bindparam`."""
        parameters = {}
        for name, value in self._row(**values).items():
            parameters[name if isinstance(value, list) else f"given_{name}"] = value
        return connection.execute(statement, parameters)

    def _upsert(
        self, connection: sa.Connection, table: sa.Table, values: dict[str, Any], **options: Any
    ) -> bool:
        """Upsert a row. Raises RepositoryRemoved if the repository's data has been deleted."""
        try:
            return upsert(connection, table, self._row(**values), **options)
        except sa.exc.IntegrityError as error:
            if "foreign key" not in str(error.orig).lower():
                raise
            raise RepositoryRemoved(f"repository {self.repository_id} is not installed") from None


def transaction(
    query: Callable[Concatenate[S, sa.Connection, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """Make a method that takes a connection into a coroutine that runs in one transaction."""

    @wraps(query)
    async def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.database.run_deferred(
            lambda connection: query(self, connection, *args, **kwargs)
        )

    return run
