"""A repository's pull requests: their runs, what their comment has told, and their commands."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, fields

import sqlalchemy as sa

from bot.store.records import Admission, Link, PullRecord
from bot.store.scope import Scope, transaction
from bot.store.tables import commands, links, mutes, pulls

COMMAND_WINDOW_SECONDS = 600
MAX_COMMANDS = 10
MAX_COSTLY_COMMANDS = 5


class Pulls(Scope):
    @transaction
    def link(self, connection: sa.Connection, new: Sequence[Link]) -> None:
        """A link keeps the commits that it was first seen with: they are closest to the run."""
        for link in new:
            self._put(connection, links, asdict(link), update=["base_ref"])

    @transaction
    def links_of(self, connection: sa.Connection, run_ids: Collection[int]) -> list[Link]:
        query = sa.select(*(links.c[field.name] for field in fields(Link)))
        query = query.where(self._own(links), links.c.run_id.in_(run_ids))
        rows = connection.execute(query.order_by(links.c.pull, links.c.run_id)).mappings()
        return [Link(**row) for row in rows]

    @transaction
    def get(self, connection: sa.Connection, number: int) -> PullRecord:
        row = connection.execute(sa.select(pulls).where(self._own(pulls, number=number))).first()
        choices = sa.select(mutes).where(self._own(mutes, pull=number))
        choice = connection.execute(choices.order_by(mutes.c.by_writer.desc())).first()
        return PullRecord(
            commented=row is not None,
            muted=bool(choice and choice.muted),
            chosen_by_writer=bool(choice and choice.by_writer),
            red_sha=row.red_sha if row else None,
            told=frozenset(row.told or () if row else ()),
        )

    @transaction
    def commented(
        self,
        connection: sa.Connection,
        number: int,
        *,
        head_repository_id: int | None,
        branch: str,
        red_sha: str | None,
        told: Collection[str],
    ) -> None:
        """Note what the pull request's comment now says."""
        source = {"head_repository_id": head_repository_id, "branch": branch}
        said = {"red_sha": red_sha, "told": sorted(told), "updated_at": time.time()}
        self._put(connection, pulls, {"number": number, **source, **said})

    @transaction
    def tell_again(self, connection: sa.Connection, number: int) -> None:
        """Count every failure as news, so that a deleted comment is made anew."""
        connection.execute(pulls.update().where(self._own(pulls, number=number)).values(told=None))

    @transaction
    def choose(
        self, connection: sa.Connection, number: int, comment_id: int, *, muted: bool, writer: bool
    ) -> None:
        """Mute or unmute. Commands come out of order, so the later comment wins."""
        choice = {"pull": number, "by_writer": writer, "comment_id": comment_id, "muted": muted}
        self._put(connection, mutes, choice, where=mutes.c.comment_id < comment_id)

    @transaction
    def admit(
        self, connection: sa.Connection, number: int, comment_id: int, *, costly: bool
    ) -> Admission:
        """Count a command against the pull request's rate limit. It counts once, however often."""
        own = self._own(commands, pull=number)
        earlier = sa.select(commands.c.accepted).where(own, commands.c.comment_id == comment_id)
        if connection.scalar(earlier):
            return Admission(repeated=True)
        now = time.time()
        others = connection.execute(
            sa.select(commands)
            .where(own, commands.c.comment_id != comment_id)
            .where(commands.c.given_at > now - COMMAND_WINDOW_SECONDS)
            .order_by(commands.c.given_at)
        ).all()
        accepted = [row for row in others if row.accepted]
        wait = _wait([row.given_at for row in accepted], MAX_COMMANDS, now)
        if costly:
            times = [row.given_at for row in accepted if row.costly]
            wait = max(wait, _wait(times, MAX_COSTLY_COMMANDS, now))
        command = {"pull": number, "comment_id": comment_id, "costly": costly}
        self._put(connection, commands, {**command, "accepted": not wait, "given_at": now})
        return Admission(wait=wait, first_refusal=bool(wait) and others[-1].accepted)


def _wait(times: list[float], allowed: int, now: float) -> int:
    return math.ceil(times[-allowed] + COMMAND_WINDOW_SECONDS - now) if len(times) >= allowed else 0
