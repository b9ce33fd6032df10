"""Queries see one repository, so that its history can never show in another's report."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from bot.server.store.database import Database, DatabaseError, upsert

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound="Scope")


class RepositoryRemoved(DatabaseError):
    """The repository's data was deleted while work on it was under way."""


def given(name: str) -> sa.BindParameter[Any]:
    """A value that `Scope._ask` is given. An update reserves the columns' own names."""
    return sa.bindparam(f"given_{name}")


def own(table: sa.FromClause, *names: str, **equal: object) -> sa.ColumnElement[bool]:
    """The repository's rows in which the named columns are as `given`, and the others `equal`."""
    equal |= {name: given(name) for name in ("repository_id", *names)}
    return sa.and_(*(table.c[name] == value for name, value in equal.items()))


class Scope:
    def __init__(self, database: Database, repository_id: int) -> None:
        self.database = database
        self.repository_id = repository_id

    def _row(self, **values: object) -> dict[str, object]:
        return {"repository_id": self.repository_id, **values}

    def _ask(
        self, connection: sa.Connection, statement: sa.Executable, **values: object
    ) -> "sa.CursorResult[*tuple[Any, ...]]":
        """A list is for a `bindparam` that expands."""
        named = {k if type(v) is list else f"given_{k}": v for k, v in self._row(**values).items()}
        return connection.execute(statement, named)

    def _put(
        self, connection: sa.Connection, table: sa.Table, values: dict[str, Any], **options: Any
    ) -> bool:
        """`upsert` a row of this repository. Raises RepositoryRemoved rather than bring it back."""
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
        return await self.database.run(lambda connection: query(self, connection, *args, **kwargs))

    return run
