"""Turns at writing to one subject on GitHub, so that there is one writer across all replicas.

A turn lasts until it is ended, or is not renewed in time. So a replica that was taken for dead can
wake up and write beside its successor. Turns are numbered, and by that it learns of the other.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from bot.server.store.database import Database, clock
from bot.server.store.scope import RepositoryQueries, parameter, rows_of_repository, transaction
from bot.server.store.tables import turns


class SubjectBusy(Exception):
    """Another task has the turn at this subject."""


@dataclass(frozen=True, slots=True)
class Turn:
    subject: str
    number: int
    follows_unfinished: bool
    """An earlier publishing never finished, so one of its writes may still be on the way."""


_BEGIN = (
    turns.update()
    .where(rows_of_repository(turns, "subject"), turns.c.expires_at <= parameter("now"))
    .values(number=turns.c.number + 1, begun_at=parameter("now"), expires_at=parameter("until"))
    .returning(turns.c.number, turns.c.unfinished)
)
_BEGIN_PUBLISHING = _BEGIN.values(unfinished=turns.c.unfinished + 1, published_at=parameter("now"))
_THIS_TURN = turns.update().where(rows_of_repository(turns, "subject", "number"))
_RENEW = _THIS_TURN.where(turns.c.expires_at > 0).values(expires_at=parameter("until"))
_END = _THIS_TURN.values(expires_at=0)
_END_FINISHED = _END.values(unfinished=0)


def release_all(connection: sa.Connection) -> None:
    """End every turn. A server that is alone does so at start, since it may have been killed."""
    connection.execute(turns.update().where(turns.c.expires_at > 0).values(expires_at=0))


class Turns(RepositoryQueries):
    def __init__(self, database: Database, repository_id: int, seconds: float) -> None:
        super().__init__(database, repository_id)
        self.seconds = seconds
        """How long a turn lasts unless it is renewed."""

    @transaction
    def begin(self, connection: sa.Connection, subject: str, *, publishes: bool) -> Turn | None:
        """Begin a turn, or return None if somebody else has one."""
        now = clock(connection)
        until = now + self.seconds
        statement = _BEGIN_PUBLISHING if publishes else _BEGIN
        if row := self._execute(
            connection, statement, subject=subject, now=now, until=until
        ).first():
            return Turn(subject, row.number, follows_unfinished=row.unfinished > 1)
        first_turn = {
            "subject": subject,
            "number": 1,
            "begun_at": now,
            "expires_at": until,
            "unfinished": 1 if publishes else 0,
            "published_at": now if publishes else 0,
        }
        if self._upsert(connection, turns, first_turn, update=()):
            return Turn(subject, 1, follows_unfinished=False)
        return None

    @transaction
    def renew(self, connection: sa.Connection, turn: Turn) -> None:
        until = clock(connection) + self.seconds
        self._execute(connection, _RENEW, subject=turn.subject, number=turn.number, until=until)

    @transaction
    def end(self, connection: sa.Connection, turn: Turn, *, finished: bool) -> bool:
        """End a turn, and return False if another has begun meanwhile.

        `finished` says that it was a publishing, and that none of its writes is still on the way.
        """
        statement = _END_FINISHED if finished else _END
        ended = self._execute(connection, statement, subject=turn.subject, number=turn.number)
        return ended.rowcount > 0
