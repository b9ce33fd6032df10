"""Queries see one repository, so that its history can never show in another's report."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from bot.store.database import Database, DatabaseError, upsert
from bot.store.tables import repositories

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound="Scope")


class RepositoryRemoved(DatabaseError):
    """The repository's data was deleted while work on it was under way."""


class Scope:
    def __init__(self, database: Database, repository_id: int) -> None:
        self.database = database
        self.repository_id = repository_id

    def _own(self, table: sa.FromClause, **equal: object) -> sa.ColumnElement[bool]:
        """The condition for this repository's rows that have these values."""
        return sa.and_(*(table.c[name] == value for name, value in self._row(**equal).items()))

    def _row(self, **values: object) -> dict[str, object]:
        return {"repository_id": self.repository_id, **values}

    def _put(
        self, connection: sa.Connection, table: sa.Table, values: dict[str, Any], **options: Any
    ) -> bool:
        """`upsert` a row of this repository. Raises RepositoryRemoved rather than bring it back."""
        present = sa.select(repositories.c.id).where(repositories.c.id == self.repository_id)
        if connection.scalar(present.with_for_update(read=True, key_share=True)) is None:
            raise RepositoryRemoved(f"repository {self.repository_id} is no longer installed")
        return upsert(connection, table, self._row(**values), **options)


def transaction(
    query: Callable[Concatenate[S, sa.Connection, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """Make a method that takes a connection into a coroutine that runs in one transaction."""

    @wraps(query)
    async def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.database.run(lambda connection: query(self, connection, *args, **kwargs))

    return run
