"""The App's calls to the model, in its database. The protocol is in `bot.explain.calls`."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from bot.explain.calls import DAY, ModelCall
from bot.server.store.scope import RepositoryQueries, rows_of_repository, transaction
from bot.server.store.tables import model_calls as calls

_COLUMNS = {"id", "key", "pull", "at"}


class CallsInDatabase(RepositoryQueries):
    @transaction
    def latest(self, connection: sa.Connection, keys: Collection[str]) -> dict[str, ModelCall]:
        query = (
            sa.select(calls)
            .where(rows_of_repository(calls), calls.c.key.in_(keys))
            .order_by(calls.c.at)
        )
        rows = self._execute(connection, query).mappings()
        return {
            row["key"]: ModelCall.model_validate({**row, **(row["outcome"] or {})}) for row in rows
        }

    @transaction
    def begin(self, connection: sa.Connection, call: ModelCall, *, in_all: int, here: int) -> bool:
        today = sa.select(calls.c.repository_id).where(calls.c.at > call.at - DAY)
        made = connection.scalars(today).all()
        if len(made) >= in_all or made.count(self.repository_id) >= here:
            return False
        columns = call.model_dump(include=_COLUMNS)
        return self._upsert(connection, calls, columns | {"outcome": _outcome(call)})

    @transaction
    def end(self, connection: sa.Connection, call: ModelCall) -> bool:
        row = calls.update().where(rows_of_repository(calls, id=call.id, key=call.key))
        return bool(self._execute(connection, row.values(outcome=_outcome(call))).rowcount)

    @transaction
    def forget(self, connection: sa.Connection, pull: int) -> None:
        rows = calls.update().where(rows_of_repository(calls, pull=pull))
        self._execute(connection, rows.values(key="", outcome=None))


def _outcome(call: ModelCall) -> dict[str, Any]:
    return call.model_dump(mode="json", exclude=_COLUMNS)
