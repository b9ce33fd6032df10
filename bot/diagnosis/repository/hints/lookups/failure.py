"""The view of a failure that the advisors for missing things share."""

from collections.abc import Iterable
from functools import cached_property

from bot.diagnosis.patterns import Match, pattern_of
from bot.diagnosis.repository.hints.advice import code
from bot.diagnosis.repository.hints.lookups.job import JobActivity, ScriptCommand
from bot.diagnosis.repository.subject import FailureInContext

MAX_MESSAGE_CHARS = 2000
LINES_AFTER = 6


class FailureContext:
    """A finding with its step, its job and the repository, and shortcuts for querying them."""

    def __init__(self, subject: FailureInContext) -> None:
        self.finding, self.step = subject.finding, subject.step
        self.snapshot, self.tree = subject.snapshot, subject.snapshot.tree
        self.folder, self.script = subject.folder, subject.script
        self.message = subject.finding.message[:MAX_MESSAGE_CHARS]
        self._subject = subject

    @cached_property
    def job(self) -> JobActivity:
        return JobActivity(self._subject)

    @cached_property
    def excerpt_text(self) -> str:
        """The text of the excerpt, joined into one line."""
        return " ".join(row.text.strip() for row in self.finding.excerpt)

    @cached_property
    def whole_message(self) -> str:
        """The message joined with the lines that follow it, where tools often put the name."""
        line = self.finding.log_line or 0
        rows = (
            row for row in self.finding.excerpt if line < (row.log_line or 0) <= line + LINES_AFTER
        )
        return " ".join([self.message, *(row.text.strip() for row in rows)])

    @property
    def file(self) -> str | None:
        """The file in which the failure occurred, or None if it is not in the repository."""
        place = self.finding.location
        return place.path if place and self.tree.has(place.path) else None

    @property
    def is_case_sensitive(self) -> bool:
        """Whether the runner's file names are case-sensitive, unlike on macOS and Windows."""
        return self._subject.job.system in ("", "linux")

    def input(self, name: str) -> str:
        """Return an input of the failed action as the log shows it, or else as it is written."""
        logged = self._subject.logged_step
        pairs = (line.partition(": ") for line in (logged.inputs if logged else ()))
        written = self.step.node["with"][name].text if self.step else ""
        return next((value for key, _, value in pairs if key == name), written)

    def match(self, sources: Iterable[str], *, whole: bool = False) -> Match | None:
        """Return the match of the first of these patterns that occurs in the message.

        With `whole`, the lines that follow the message are searched too.
        """
        text = self.whole_message if whole else self.message
        return next(filter(None, (pattern_of(source).search(text) for source in sources)), None)

    def in_workflow(self, command: ScriptCommand | None = None) -> str:
        """Return a phrase such as " in `ci.yml:12`" for `command`, or else for the failed step.

        Return "" if the line is unknown.
        """
        if not self.step:
            return ""
        line = command.line if command else self.step.line
        return f" in {code(f'{self.step.path}:{line}')}" if line else ""
