"""A pull request's comments, and what its commands say about muting, `forget` and rate limits.

The commands themselves are the record, because GitHub vouches for who wrote them. It does not
vouch for anything in a comment by `github-actions[bot]`, under which every workflow writes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.action.stamp import Stamp, stamp_in
from bot.action.writers import is_own_comment
from bot.diagnosis.patterns import Pattern
from bot.github import Comment, Pull
from bot.report.commands import Command, parse_command
from bot.report.markdown.comment import is_report
from bot.triage.command_limit import GivenCommand, admission
from bot.triage.commands.run import COSTLY_COMMANDS, counts_as_writer
from bot.triage.context import Context
from bot.triage.events import is_person
from bot.triage.records import Admission

MAX_CITED = 8

_RUN_LINK = Pattern(r"/actions/runs/(\d{1,18})")


@dataclass(slots=True)
class CommentThread:
    """Only `read_thread` fills in the fields that follow from the commands."""

    comments: Sequence[Comment] = ()
    muted: bool = False
    chosen_by_writer: bool = False
    forgotten_at: float | None = None
    """The time of the last `forget`, unless a writer has had the runs analysed again since."""
    admissions: dict[int, Admission] = field(default_factory=dict)
    """The rate limit's decision on each command of the author or a writer, by comment id."""

    @property
    def reports(self) -> list[Comment]:
        return [
            comment
            for comment in self.comments
            if is_own_comment(comment) and is_report(comment.body)
        ]

    @property
    def cited_runs(self) -> list[int]:
        """The ids of the runs that the report links to. They only hint at what to ask GitHub."""
        return runs_cited_in("\n".join(report.body for report in self.reports))[:MAX_CITED]

    @property
    def stamp(self) -> Stamp | None:
        return next(filter(None, (stamp_in(report.body) for report in self.reports)), None)

    @property
    def shows_red(self) -> bool:
        return self.stamp is not None and self.stamp.is_red

    @property
    def watches_no_workflow(self) -> bool:
        return self.stamp is not None and not self.stamp.watched

    @property
    def last_command(self) -> int:
        """The id of the last comment that holds a command, whoever wrote it, or 0."""
        return next((comment.id for comment in reversed(self.comments) if _command_in(comment)), 0)


def runs_cited_in(text: str) -> list[int]:
    return list(dict.fromkeys(int(link[1]) for link in _RUN_LINK.finditer(text)))


async def read_thread(context: Context, pull: Pull) -> CommentThread:
    """Fetch the comments, and replay their commands in order under the rules for obeying them."""
    thread = CommentThread(await context.github.comments(pull.number))
    earlier_commands: list[GivenCommand] = []
    for comment in thread.comments:
        if (command := _command_in(comment)) is None:
            continue
        name = command.name
        given_at = comment.created_at.timestamp() if comment.created_at else 0
        by_writer = await counts_as_writer(context, comment.author or "", name)
        if by_writer and name == "forget":
            thread.forgotten_at = given_at
        elif by_writer or comment.author_id == pull.author_id:
            costly = name in COSTLY_COMMANDS
            decision = admission(earlier_commands, costly, given_at)
            thread.admissions[comment.id] = decision
            earlier_commands.append(
                GivenCommand(given_at=given_at, costly=costly, accepted=not decision.wait)
            )
            if not decision.wait:
                _apply_command(thread, name, by_writer=by_writer)
    return thread


def _command_in(comment: Comment) -> Command | None:
    return parse_command(comment.body) if is_person(comment.author, comment.author_type) else None


def _apply_command(thread: CommentThread, name: str, *, by_writer: bool) -> None:
    if name in ("mute", "unmute") and (by_writer or not thread.chosen_by_writer):
        thread.muted = name == "mute"
        thread.chosen_by_writer = by_writer
    elif name == "analyse" and by_writer:
        thread.forgotten_at = None
