"""Numbered turns at writing one thing on GitHub, by which a writer learns it was not alone.

The queue runs such writers one at a time, but a replica that was taken for dead can wake up and
finish its turn beside its successor's.
"""

import time
from dataclasses import dataclass

import sqlalchemy as sa

from bot.store.scope import Scope, transaction
from bot.store.tables import turns


@dataclass(frozen=True, slots=True)
class Turn:
    subject: str
    number: int
    follows_unfinished: bool
    """The turn before this one never ended, so a write of its may still be on the way."""


class Turns(Scope):
    @transaction
    def begin(self, connection: sa.Connection, subject: str) -> Turn:
        now = time.time()
        first = {"subject": subject, "begun": 0, "ended": 0, "updated_at": now}
        self._put(connection, turns, first, update=["updated_at"])
        begun, ended = connection.execute(
            turns.update()
            .where(self._own(turns, subject=subject))
            .values(begun=turns.c.begun + 1)
            .returning(turns.c.begun, turns.c.ended)
        ).one()
        return Turn(subject, begun, follows_unfinished=ended < begun - 1)

    @transaction
    def end(self, connection: sa.Connection, turn: Turn) -> bool:
        """Says whether no other turn has begun meanwhile."""
        still_mine = self._own(turns, subject=turn.subject, begun=turn.number)
        return (
            connection.execute(turns.update().where(still_mine).values(ended=turn.number)).rowcount
            > 0
        )
