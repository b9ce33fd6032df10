"""A repository's pull requests: what their comment has told, and their commands."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace

import sqlalchemy as sa

from bot.server.store.rows import run_row
from bot.server.store.scope import RepositoryQueries, rows_of_repository, transaction
from bot.server.store.tables import commands, jobs, links, mutes, pulls, runs
from bot.triage.command_limit import COMMAND_WINDOW_SECONDS, GivenCommand, admission
from bot.triage.records import PULL_TARGET, Admission, PullRecord, RunRecord

_PULL = sa.select(pulls).where(rows_of_repository(pulls, "number"))
_CHOICES = (
    sa.select(mutes).where(rows_of_repository(mutes, "pull")).order_by(mutes.c.by_writer.desc())
)


class PullQueries(RepositoryQueries):
    """`Store` says what each method does."""

    @transaction
    def pull(self, connection: sa.Connection, number: int) -> PullRecord:
        row = self._execute(connection, _PULL, number=number).first()
        choice = self._execute(connection, _CHOICES, pull=number).first()
        return PullRecord(
            commented=row is not None,
            muted=bool(choice and choice.muted),
            chosen_by_writer=bool(choice and choice.by_writer),
            red_sha=row.red_sha if row else None,
            told=frozenset(row.told or () if row else ()),
        )

    @transaction
    def save_comment(
        self,
        connection: sa.Connection,
        number: int,
        *,
        head_repository_id: int | None,
        branch: str,
        red_sha: str | None,
        told: Collection[str],
    ) -> None:
        source = {"head_repository_id": head_repository_id, "branch": branch}
        said = {"red_sha": red_sha, "told": sorted(told), "updated_at": time.time()}
        self._upsert(connection, pulls, {"number": number, **source, **said})

    @transaction
    def reset_reported(self, connection: sa.Connection, number: int) -> None:
        self._execute(
            connection,
            pulls.update().where(rows_of_repository(pulls, number=number)).values(told=None),
        )

    @transaction
    def set_muted(
        self, connection: sa.Connection, number: int, comment_id: int, *, muted: bool, writer: bool
    ) -> None:
        choice = {"pull": number, "by_writer": writer, "comment_id": comment_id, "muted": muted}
        self._upsert(connection, mutes, choice, where=mutes.c.comment_id < comment_id)

    @transaction
    def admit_command(
        self, connection: sa.Connection, number: int, comment_id: int, *, costly: bool
    ) -> Admission:
        here = rows_of_repository(commands, pull=number)
        earlier = sa.select(commands.c.accepted).where(here, commands.c.comment_id == comment_id)
        if self._execute(connection, earlier).scalar():
            return Admission(repeated=True)
        now = time.time()
        others = (
            sa.select(commands.c.given_at, commands.c.costly, commands.c.accepted)
            .where(here, commands.c.comment_id != comment_id)
            .where(commands.c.given_at > now - COMMAND_WINDOW_SECONDS)
            .order_by(commands.c.given_at)
        )
        answer = admission(
            [GivenCommand(*row) for row in self._execute(connection, others)], costly, now
        )
        command = {"pull": number, "comment_id": comment_id, "costly": costly}
        self._upsert(
            connection, commands, {**command, "accepted": not answer.wait, "given_at": now}
        )
        return answer

    async def forget(self, number: int, live: Sequence[RunRecord]) -> list[str]:
        commits = await self._forget(number, live)
        await self.database.clear_journal()
        return commits

    @transaction
    def _forget(
        self, connection: sa.Connection, number: int, live: Sequence[RunRecord]
    ) -> list[str]:
        for run in live:
            self._upsert(connection, runs, run_row(replace(run, outcome="forgotten")), update=())
        linked = sa.select(links.c.run_id).where(rows_of_repository(links, pull=number))
        chosen = rows_of_repository(runs) & (
            runs.c.id.in_(linked) | runs.c.id.in_([run.id for run in live])
        )
        marked = {"outcome": "forgotten", "diagnosis": None, "stored_at": time.time()}
        self._execute(
            connection, runs.update().where(chosen, runs.c.outcome != "passed").values(marked)
        )
        run_ids = sa.select(runs.c.id).where(chosen)
        self._execute(
            connection, jobs.delete().where(rows_of_repository(jobs), jobs.c.run_id.in_(run_ids))
        )
        ran_on = sa.select(runs.c.sha).where(chosen, runs.c.event != PULL_TARGET)
        heads = sa.select(links.c.head_sha).where(rows_of_repository(links, pull=number))
        return sorted(self._execute(connection, sa.union(ran_on, heads)).scalars())

    @transaction
    def allow_again(self, connection: sa.Connection, run_ids: Collection[int]) -> None:
        forgotten = rows_of_repository(runs, outcome="forgotten")
        self._execute(connection, runs.delete().where(forgotten, runs.c.id.in_(run_ids)))
