"""What a writer with no database hides in its reports, for its next run to read."""

from typing import TYPE_CHECKING

from bot.report.state import CommitState

if TYPE_CHECKING:
    from bot.triage.state.facts import Facts


class Postscripts:
    """The App needs none. `posted` is the text that is about to be replaced, or empty.

    None means that the posted report knows more than this one, and is to be left alone.
    """

    async def for_comment(self, posted: str, facts: "Facts", head: CommitState) -> str | None:
        return ""

    async def for_check(
        self, posted: str, facts: "Facts", head: CommitState, room: int
    ) -> str | None:
        """At most `room` bytes, for the end of the check run's summary."""
        return ""

    async def for_blank_check(self, sha: str) -> str:
        return ""
