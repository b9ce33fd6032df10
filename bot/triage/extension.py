"""How an optional part joins in without being imported: an entry point gives it to the Context."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

from bot.report.state import CommitState
from bot.triage.work import Obey, Work

if TYPE_CHECKING:
    from bot.triage.context import Context

Use = Callable[[Any, "Context"], Awaitable[list[Work]]]
"""Does a piece of work, and returns the work that follows from it."""


class Extension:
    """Override what is of interest."""

    def uses(self) -> Mapping[type[Work], Use]:
        """Its own kinds of work."""
        return {}

    def work_for(self, order: Obey) -> list[Work]:
        """For a command of its own. The command has been admitted."""
        return []

    async def after(self, work: Work, context: "Context") -> list[Work]:
        return []

    async def add_to(
        self, head: CommitState, pull: int, context: "Context"
    ) -> tuple[CommitState, list[Work]]:
        """What the comment is to show, and the work that follows once it does. It must be quick."""
        return head, []

    async def forget(self, pull: int, context: "Context") -> None:
        """Delete whatever it keeps of the pull request's logs."""
