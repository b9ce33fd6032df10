"""A repository's retries. `Store` says what each method does."""

from collections.abc import Collection
from dataclasses import asdict, fields

import sqlalchemy as sa

from bot.server.store.scope import RepositoryQueries, rows_of_repository, transaction
from bot.server.store.tables import retries
from bot.triage.records import RetryRecord

_RETRIES = sa.select(*(retries.c[field.name] for field in fields(RetryRecord))).where(
    rows_of_repository(retries)
)


class RetryQueries(RepositoryQueries):
    @transaction
    def retries(
        self, connection: sa.Connection, run_ids: Collection[int]
    ) -> dict[int, RetryRecord]:
        rows = self._execute(connection, _RETRIES.where(retries.c.run_id.in_(run_ids)))
        return {row.run_id: RetryRecord(**row._asdict()) for row in rows}

    @transaction
    def retries_since(self, connection: sa.Connection, since: float) -> list[RetryRecord]:
        rows = self._execute(connection, _RETRIES.where(retries.c.at >= since))
        records = (RetryRecord(**row._asdict()) for row in rows)
        return [retry for retry in records if retry.may_have_started]

    @transaction
    def save_retry(
        self, connection: sa.Connection, retry: RetryRecord, *, replacing: RetryRecord | None
    ) -> bool:
        if replacing is None:
            return self._upsert(connection, retries, asdict(retry), update=())
        unchanged = rows_of_repository(
            retries, run_id=retry.run_id, state=replacing.state, at=replacing.at
        )
        update = retries.update().where(unchanged).values(asdict(retry))
        return self._execute(connection, update).rowcount > 0
