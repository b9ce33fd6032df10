"""The rate limit on one pull request's commands. Pure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bot.triage.records import Admission

COMMAND_WINDOW_SECONDS = 600
MAX_COMMANDS = 10
MAX_COSTLY_COMMANDS = 5


class Given(NamedTuple):
    given_at: float
    costly: bool
    accepted: bool


def admission(earlier: Sequence[Given], costly: bool, now: float) -> Admission:
    """The answer to a command that follows these, which are in their order."""
    recent = [each for each in earlier if each.given_at > now - COMMAND_WINDOW_SECONDS]
    accepted = [each for each in recent if each.accepted]
    wait = _wait(accepted, MAX_COMMANDS, now)
    if costly:
        wait = max(wait, _wait([e for e in accepted if e.costly], MAX_COSTLY_COMMANDS, now))
    return Admission(wait=wait, first_refusal=bool(wait) and recent[-1].accepted)


def _wait(accepted: list[Given], allowed: int, now: float) -> int:
    if len(accepted) < allowed:
        return 0
    return math.ceil(accepted[-allowed].given_at + COMMAND_WINDOW_SECONDS - now)
