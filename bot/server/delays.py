"""The server's fixed waits, in one value, so that tests can shorten them."""

from dataclasses import dataclass, field

from bot.github import Patience
from bot.triage.context import Delays


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerDelays:
    """All are in seconds. The waits that an operator may change are in `Settings`."""

    triage: Delays = field(default_factory=Delays)
    github_backoff: float = Patience().backoff
    """Before a failed call is sent again."""
    second_look: float = 15
    """Longer than GitHub works on a request, so that a write whose answer was lost has landed."""
    batch_window: float = 10
    """A running attempt's later failures are published together, once in this time."""
    queue_poll: float = 0.5
    """Between looks for delayed tasks and other replicas' tasks. Our own wake the queue at once."""
    rescue: float = 2
    """Between looks for tasks that nobody is going to finish."""
    store_delivery: float = 8
    """The longest wait for the database before a delivery is refused. GitHub hangs up after 10."""
