"""The rate limit on one pull request's commands."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bot.triage.records import Admission

COMMAND_WINDOW_SECONDS = 600
MAX_COMMANDS = 10
MAX_COSTLY_COMMANDS = 5


class GivenCommand(NamedTuple):
    """An earlier command on the pull request."""

    given_at: float
    costly: bool
    accepted: bool


def admission(earlier: Sequence[GivenCommand], costly: bool, now: float) -> Admission:
    """Decide whether to accept a command. `earlier` are the commands before it, oldest first."""
    recent = [command for command in earlier if command.given_at > now - COMMAND_WINDOW_SECONDS]
    accepted = [command for command in recent if command.accepted]
    wait = _seconds_to_wait(accepted, MAX_COMMANDS, now)
    if costly:
        accepted_costly = [command for command in accepted if command.costly]
        wait = max(wait, _seconds_to_wait(accepted_costly, MAX_COSTLY_COMMANDS, now))
    if not wait:
        return Admission()
    return Admission(wait=wait, first_refusal=recent[-1].accepted)


def _seconds_to_wait(accepted: list[GivenCommand], allowed: int, now: float) -> int:
    """Return how long it takes until fewer than `allowed` of these commands are in the window."""
    if len(accepted) < allowed:
        return 0
    return math.ceil(accepted[-allowed].given_at + COMMAND_WINDOW_SECONDS - now)
