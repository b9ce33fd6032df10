"""Turns at writing one thing on GitHub, one writer at a time across replicas.

A turn holds its subject until it ends, or until it is not renewed in time. So a replica that was
taken for dead can wake up and finish beside its successor. Turns at publishing are numbered, and
by that it learns that it was not alone.
"""

import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from bot.server.store.database import Database, clock
from bot.server.store.scope import Scope, given, own, transaction
from bot.server.store.tables import holds, turns


@dataclass(frozen=True, slots=True)
class Turn:
    subject: str
    holder: str
    number: int | None
    follows_unfinished: bool
    """The turn before this one never ended, so a write of its may still be on the way."""


_RENEW = holds.update().where(own(holds, "subject", "holder")).values(expires_at=given("until"))
_RELEASE = holds.delete().where(own(holds, "subject", "holder"))
_DROP_EXPIRED = holds.delete().where(own(holds, "subject"), holds.c.expires_at <= given("now"))
_BEGIN = (
    turns.update()
    .where(own(turns, "subject"))
    .values(begun=turns.c.begun + 1, updated_at=given("now"))
    .returning(turns.c.begun, turns.c.ended)
)
_END = turns.update().where(own(turns, "subject", "begun")).values(ended=turns.c.begun)


def release_all(connection: sa.Connection) -> None:
    """For a server that knows itself alone: whatever is held, it held before it was killed."""
    connection.execute(holds.delete())


class Turns(Scope):
    def __init__(self, database: Database, repository_id: int, seconds: float) -> None:
        super().__init__(database, repository_id)
        self.seconds = seconds
        """How long a turn lasts unless it is renewed."""

    @transaction
    def begin(
        self, connection: sa.Connection, subjects: Collection[str], *, numbered: bool
    ) -> dict[str, Turn]:
        """Turns at those of the subjects that nobody holds."""
        holder, now, begun = uuid.uuid4().hex, clock(connection), {}
        # In one order, lest replicas deadlock.
        for subject in sorted(subjects):
            if self._hold(connection, subject, holder, now):
                place = self._number(connection, subject) if numbered else (None, False)
                begun[subject] = Turn(subject, holder, *place)
        return begun

    @transaction
    def renew(self, connection: sa.Connection, turn: Turn) -> None:
        until = clock(connection) + self.seconds
        self._ask(connection, _RENEW, subject=turn.subject, holder=turn.holder, until=until)

    @transaction
    def end(self, connection: sa.Connection, turn: Turn, *, finished: bool = True) -> bool:
        """False if it finished, and another numbered turn has begun meanwhile."""
        self._ask(connection, _RELEASE, subject=turn.subject, holder=turn.holder)
        if turn.number is None or not finished:
            return True
        return self._ask(connection, _END, subject=turn.subject, begun=turn.number).rowcount > 0

    def _hold(self, connection: sa.Connection, subject: str, holder: str, now: float) -> bool:
        row = {"subject": subject, "holder": holder, "expires_at": now + self.seconds}
        if self._put(connection, holds, row, update=()):
            return True
        has_expired = self._ask(connection, _DROP_EXPIRED, subject=subject, now=now).rowcount > 0
        return has_expired and self._put(connection, holds, row, update=())

    def _number(self, connection: sa.Connection, subject: str) -> tuple[int, bool]:
        now = time.time()
        first = {"subject": subject, "begun": 1, "ended": 0, "updated_at": now}
        if self._put(connection, turns, first, update=()):
            return 1, False
        begun, ended = self._ask(connection, _BEGIN, subject=subject, now=now).one()
        return begun, ended < begun - 1
