"""Everything that a report says, scrubbed and frozen. A renderer takes nothing else.

All text here is printable, redacted and on one line, except `Entry.patch`. It is still a
stranger's text: a renderer cuts it and escapes it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.report.text import counted, listed, shortened

_OPENING_LINES = 2
"""An excerpt opens with the test and the user's outermost frame."""


class Piece(NamedTuple):
    """Words that may be a link, and may be set as code."""

    text: str
    url: str = ""
    code: bool = False


Phrase = tuple[Piece, ...]


def joined(phrase: Phrase, show: Callable[[Piece], str] = lambda piece: piece.text) -> str:
    """With a space before each piece, except before punctuation."""
    spaced = ("" if p.text[:1] in ",.;:" and not p.code else " " for p in phrase)
    return "".join(gap + show(piece) for gap, piece in zip(spaced, phrase, strict=True)).lstrip()


class QuotedLine(NamedTuple):
    """A line of the log, or, with no number, a remark of ours."""

    number: int | None
    text: str


class Excerpt(NamedTuple):
    lines: tuple[QuotedLine, ...] = ()
    anchor: int | None = None
    """The index of the error's own line. Without one, the end matters most."""
    caption: str = ""
    """What the lines are, when they are not the error itself."""
    goes_on: bool = False
    """The lines after the error's own say more than those before: an assertion's values."""

    def best_first(self, *, opening: bool = True) -> list[int]:
        """The indexes of the lines."""
        anchor = len(self.lines) - 1 if self.anchor is None else self.anchor
        first = range(min(_OPENING_LINES, anchor) if opening and self.anchor else 0)

        def distance(index: int) -> float:
            return anchor - index if index < anchor else (index - anchor) / (1 + 3 * self.goes_on)

        # A compiler may quote other lines before the one that it underlines.
        below = range(anchor + 1, len(self.lines))
        caret = next((i for i in below if self.lines[i].text.lstrip(" |│").startswith("^")), anchor)
        underlined = (caret - 1, caret) if caret != anchor else ()
        return sorted(
            range(len(self.lines)),
            key=lambda i: (i != anchor, i not in underlined, i not in first, distance(i)),
        )

    def shortened(self, most: int, width: int) -> list[QuotedLine]:
        """At most `most` of the lines, and a remark wherever some were left out."""
        kept = sorted(self.best_first(opening=most > 3 * _OPENING_LINES)[:most])
        shown = []
        for before, index in zip([-1, *kept], [*kept, len(self.lines)], strict=True):
            if skipped := index - before - 1:
                shown.append(QuotedLine(None, f"… {counted(skipped, 'line')} left out"))
            for number, text in self.lines[index : index + 1]:
                shown.append(QuotedLine(number, shortened(text.expandtabs(4).rstrip(), width)))
        return shown if kept else []


class Names(NamedTuple):
    """The tests, or else the places, that have one cause."""

    number: str = ""
    """Such as `31 tests`. Empty for one."""
    short: tuple[Piece, ...] = ()
    """Each cut down to what tells it from the report's others."""
    tests: tuple[str, ...] = ()
    """The tests' whole ids. Empty if these are places."""
    total: int = 1

    def listed(self, most: int, show: Callable[[Piece], str] = lambda name: name.text) -> str:
        """Such as `31 tests: a, b and 29 more`, or `Test: a`."""
        count = self.number[:1].upper() + self.number[1:]
        names = listed([show(name) for name in self.short[:most]], most, self.total)
        if not count:
            return f"Test: {names}" if self.tests else ""
        return f"{count}: {names}" if self.short else f"Seen {self.number}."


class Changed(NamedTuple):
    """The lines of the pull request that the evidence ties to a failure."""

    place: Piece
    sentence: Phrase
    """What the pull request did, without its stop."""
    hunk: tuple[str, ...]
    """Lines with their signs, and a remark that begins with `…` wherever some are left out."""
    is_new_test: bool = False


class FailedStep(NamedTuple):
    name: str
    place: Piece | None = None
    """Where it is written."""


class Reading(NamedTuple):
    """What a language model made of a failure."""

    model: str
    cause: str
    fix: str
    cited: tuple[QuotedLine, ...]


class Entry(NamedTuple):
    """One failure, however many jobs and tests had it."""

    message: str = ""
    """Empty when no cause is named."""
    instead: str = ""
    """Our words, where there is no message or it makes no title."""
    rank: int = 0
    """Its turn for room, among the report's entries or among its rows."""
    place: Piece | None = None
    places: tuple[str, ...] = ()
    frames: tuple[str, ...] = ()
    affected: Names = Names()
    excerpt: Excerpt = Excerpt()
    change: Changed | None = None
    leads: Phrase = ()
    """A sentence, without its stop, that lists changed functions which the failure reaches."""
    untouched: Phrase = ()
    """A sentence, without its stop, that says what the pull request leaves alone."""
    upgrades: tuple[Phrase, ...] = ()
    hint: str = ""
    hint_links: tuple[str, ...] = ()
    """The only addresses in the hint that may be links."""
    command: str = ""
    """It shows the failure."""
    fix: str = ""
    """A command that mends it."""
    patch: str = ""
    """It is to be applied, so never to be cut."""
    is_patch_printed: bool = False
    """The log printed the patch, so the excerpt would only repeat it."""
    reading: Reading | None = None
    confidence: str = ""
    standing: tuple[Phrase, ...] = ()
    """Whose failure it is, and how sure, as far as its section does not say so."""
    job: str = ""
    """The name of the job whose log is quoted."""
    step: FailedStep | None = None
    log: Piece | None = None
    log_line: int | None = None
    jobs: tuple[str, ...] = ()
    """Labels of its jobs, when they are not all of its section's."""
    job_count: str = ""
    job_logs: tuple[Piece, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def to_run(self) -> tuple[str, str]:
        """The one command to offer, after its label."""
        return ("Run", self.fix) if self.fix else ("Reproduce", self.command)

    @property
    def sentences(self) -> list[Phrase]:
        """What is said of the pull request, other than the change."""
        return [sentence for sentence in (self.leads, self.untouched) if sentence]

    @property
    def apply_command(self) -> str:
        has_prefixes = "\n--- a/" in f"\n{self.patch}" or "\n+++ b/" in self.patch
        return "git apply" if has_prefixes else "git apply -p0"


class Section(NamedTuple):
    """What one tool failed, in one job or one matrix."""

    title: str
    """Such as `pytest: 40 failed, 257 passed`. Empty if the entries say it all."""
    jobs: tuple[str, ...]
    step: FailedStep | None
    standing: tuple[Phrase, ...]
    entries: tuple[Entry, ...]
    """At least one. Those that are tied to one change stand together."""
    rows: tuple[Entry, ...] = ()
    """The other failed assertions, and errors like an entry's, for one table."""
    rows_title: str = ""


class StepView(NamedTuple):
    """A failed step: what it ran, and how it ended."""

    name: str
    command: tuple[str, ...]
    exit_code: int | None
    tail: tuple[QuotedLine, ...]
    suspects: tuple[QuotedLine, ...] = ()
    """Other lines that could be the cause, best first."""
    failed_tests: tuple[str, ...] = ()
    """Whether or not an entry names them."""
    around: tuple[QuotedLine, ...] = ()
    """Further lines near its first failures, nearest first."""


class JobView(NamedTuple):
    """What one job's log holds beside its causes."""

    name: str
    """No other job of the report has it."""
    url: str = ""
    totals: str = ""
    steps: tuple[StepView, ...] = ()
    guess: Entry | None = None
    """The best finding, when it is too weak to be called the cause."""
    rivals: tuple[Entry, ...] = ()
    survived: tuple[Entry, ...] = ()
    flaky: Names = Names()

    @property
    def asides(self) -> list[tuple[str, tuple[Entry, ...]]]:
        both = [
            ("Also seen, less likely to be the cause", self.rivals),
            ("Errors that did not stop the job", self.survived),
        ]
        return [(title, entries) for title, entries in both if entries]


class Mark(NamedTuple):
    """A line of the commit's tree to annotate."""

    path: str
    line: int
    title: str
    message: str
    advice: str
    failed: bool = True
    """False for a changed line that is only tied to a failure."""


class Report(NamedTuple):
    """Of a commit, or of saved logs."""

    subject: Piece
    """The commit, or the log's name."""
    heading: str = ""
    """What failed. For a log, it opens with the verdict."""
    verdict: str = ""
    """Only logs have one."""
    standing: tuple[Phrase, ...] = ()
    """What holds for every failure."""
    sections: tuple[Section, ...] = ()
    failures: int = 0
    """The entries and rows that there would be with no limit."""
    jobs: tuple[JobView, ...] = ()
    marks: tuple[Mark, ...] = ()
    counts: tuple[str, ...] = ()
    """The jobs and runs that have no entry."""
    notes: tuple[str, ...] = ()
    """Sentences about what the report lacks."""
    withheld: str = ""
    """Why nothing from the logs is shown."""
    config_problem: str = ""
    check_url: str = ""
    muted: bool = False
    progress: Phrase = ()
    """How a commit with no failure stands."""
    settled: bool = False
    """Every workflow has passed."""
    earlier: "Report | None" = None
    """The previous commit's failures, while this one may still have them."""

    def entries(self) -> Iterator[Entry]:
        for section in self.sections:
            yield from (*section.entries, *section.rows)


class Search(NamedTuple):
    """The answer to `/whyred job TEXT`."""

    commit: str
    text: str
    found: tuple[Report, ...]
    """The first of the jobs that match."""
    matching: int
    failed: Names


class Suggestion(NamedTuple):
    """Lines of the head's file, all in one hunk of the diff, and what is to replace them."""

    path: str
    start_line: int
    line: int
    old: str
    new: str
    """Whole lines, exactly as the patch has them."""
    tool: str | None
    """That printed it, if it is known by name. None if whyred made it."""

    @property
    def key(self) -> str:
        """The same on every commit, wherever the lines have moved."""
        from hashlib import sha256  # It loads OpenSSL, which the report on a log does not need.

        return sha256(ascii((self.path, self.old, self.new)).encode()).hexdigest()[:16]
