"""How long the Action waits for GitHub. Tests pass in shorter delays."""

from dataclasses import dataclass

from bot.github import Patience
from bot.triage.context import Delays


@dataclass(frozen=True, slots=True, kw_only=True)
class ActionDelays:
    patience: Patience
    """How one call to GitHub is retried."""
    triage: Delays


# The Action has no queue that would try again later, so its client waits out an outage of 15
# seconds and a short rate limit.
DEFAULT_DELAYS = ActionDelays(
    patience=Patience(attempts=6, backoff=0.5, longest_wait=90), triage=Delays()
)
