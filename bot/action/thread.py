"""What a pull request's conversation says of mutes, `forget` and the rate of commands.

The commands themselves are the record. GitHub vouches for who wrote them, which it does not do
for anything in a comment by `github-actions[bot]`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.action.stamp import Stamp, stamp_in
from bot.action.writers import is_ours
from bot.diagnosis.patterns import Pattern
from bot.github import Comment, Pull
from bot.report.commands import Command, parse_command
from bot.report.markdown.comment import is_report
from bot.triage.command_limit import Given, admission
from bot.triage.commands.run import COSTLY, counts_as_writer
from bot.triage.context import Context
from bot.triage.events import is_person
from bot.triage.records import Admission

MOST_CITED = 8

_RUN_LINK = Pattern(r"/actions/runs/(\d{1,18})")


@dataclass(slots=True)
class Thread:
    comments: Sequence[Comment] = ()
    muted: bool = False
    chosen_by_writer: bool = False
    forgotten_at: float | None = None
    """The last `forget`, unless a writer has had the runs analysed again since."""
    admissions: dict[int, Admission] = field(default_factory=dict)
    """By comment, for the commands of the author and of writers."""

    @property
    def reports(self) -> list[Comment]:
        return [each for each in self.comments if is_ours(each) and is_report(each.body)]

    @property
    def cited_runs(self) -> list[int]:
        """The ids that the report links to: a hint of what to ask GitHub about, and no more."""
        return runs_cited_in("\n".join(each.body for each in self.reports))[:MOST_CITED]

    @property
    def stamp(self) -> Stamp | None:
        return next(filter(None, (stamp_in(each.body) for each in self.reports)), None)

    @property
    def shows_red(self) -> bool:
        return self.stamp is not None and self.stamp.is_red

    @property
    def has_nothing_to_mend(self) -> bool:
        return self.stamp is not None and not self.stamp.watched

    @property
    def last_command(self) -> int:
        """The id of the last comment that holds one, whoever wrote it, or 0."""
        return next((each.id for each in reversed(self.comments) if _command_in(each)), 0)


def runs_cited_in(text: str) -> list[int]:
    return list(dict.fromkeys(int(link[1]) for link in _RUN_LINK.finditer(text)))


async def read_thread(context: Context, pull: Pull) -> Thread:
    """Go through the commands in their order, under the rules that they were obeyed by."""
    thread = Thread(await context.github.comments(pull.number))
    given: list[Given] = []
    for comment in thread.comments:
        if (command := _command_in(comment)) is None:
            continue
        name, at = command.name, comment.created_at.timestamp() if comment.created_at else 0
        by_writer = await counts_as_writer(context, comment.author or "", name)
        if by_writer and name == "forget":
            thread.forgotten_at = at
        elif by_writer or comment.author_id == pull.author_id:
            answer = thread.admissions[comment.id] = admission(given, name in COSTLY, at)
            given.append(Given(given_at=at, costly=name in COSTLY, accepted=not answer.wait))
            if not answer.wait:
                _carry_out(thread, name, by_writer=by_writer)
    return thread


def _command_in(comment: Comment) -> Command | None:
    return parse_command(comment.body) if is_person(comment.author, comment.author_type) else None


def _carry_out(thread: Thread, name: str, *, by_writer: bool) -> None:
    if name in ("mute", "unmute") and (by_writer or not thread.chosen_by_writer):
        thread.muted, thread.chosen_by_writer = name == "mute", by_writer
    elif name == "analyse" and by_writer:
        thread.forgotten_at = None
