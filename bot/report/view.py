"""Everything that a report says, as immutable values. This is the only input of the renderers.

All text here is printable, redacted and on one line, except `Entry.patch`. It is still untrusted,
so a renderer must limit its length and escape it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.report.text import capitalised, counted, listed, shortened

_OPENING_LINES = 2
"""The first lines of an excerpt, which show the test and the user's outermost frame."""


class TextPiece(NamedTuple):
    """A run of text that may be a link, and may be formatted as code."""

    text: str
    url: str = ""
    code: bool = False


Phrase = tuple[TextPiece, ...]


def join_phrase(
    phrase: Phrase, render: Callable[[TextPiece], str] = lambda piece: piece.text
) -> str:
    """Join the rendered pieces with spaces, but put no space before punctuation."""
    text = ""
    for piece in phrase:
        is_punctuation = piece.text[:1] in ",.;:" and not piece.code
        text += render(piece) if is_punctuation else f" {render(piece)}"
    return text.lstrip()


class QuotedLine(NamedTuple):
    """A line of the log or, without a number, of a JUnit report or an annotation, or a remark."""

    number: int | None
    text: str

    @property
    def is_remark(self) -> bool:
        """Whether it is whyred's own text, such as `… 3 lines left out`."""
        return self.number is None and self.text.lstrip().startswith("…")


class Excerpt(NamedTuple):
    """The log lines that are quoted for a failure."""

    lines: tuple[QuotedLine, ...] = ()
    anchor: int | None = None
    """The index of the error's own line. If it is None, the last lines matter most."""
    caption: str = ""
    """Says what the lines are, when they are not the error itself."""
    prefers_later_lines: bool = False
    """The lines after the error matter more than those before it, as an assertion's values do."""

    def best_first(self, *, opening: bool = True) -> list[int]:
        """Return the indexes of the lines, the most important first.

        With `opening`, the excerpt's first lines rank above the error's neighbours.
        """
        anchor = len(self.lines) - 1 if self.anchor is None else self.anchor
        opening_lines = range(min(_OPENING_LINES, anchor) if opening and self.anchor else 0)
        weight_of_later_lines = 4 if self.prefers_later_lines else 1

        def distance(index: int) -> float:
            if index < anchor:
                return anchor - index
            return (index - anchor) / weight_of_later_lines

        # A compiler may quote other lines before the one that it underlines.
        below = range(anchor + 1, len(self.lines))
        caret = next((i for i in below if self.lines[i].text.lstrip(" |│").startswith("^")), anchor)
        underlined = (caret - 1, caret) if caret != anchor else ()
        return sorted(
            range(len(self.lines)),
            key=lambda i: (i != anchor, i not in underlined, i not in opening_lines, distance(i)),
        )

    def shortened(self, limit: int, width: int) -> list[QuotedLine]:
        """Return the `limit` most important lines, with a remark wherever some are left out."""
        kept = sorted(self.best_first(opening=limit > 3 * _OPENING_LINES)[:limit])
        shown = []
        for previous, index in zip([-1, *kept], [*kept, len(self.lines)], strict=True):
            if skipped := index - previous - 1:
                shown.append(QuotedLine(None, f"… {counted(skipped, 'line')} left out"))
            if index < len(self.lines):
                number, text = self.lines[index]
                shown.append(QuotedLine(number, shortened(text.expandtabs(4).rstrip(), width)))
        return shown if kept else []


class NameList(NamedTuple):
    """A counted list of names, such as the tests or the places that share a cause."""

    count_label: str = ""
    """The count in words, such as `31 tests`. It is empty for a single test or place."""
    short: tuple[TextPiece, ...] = ()
    """The names, each shortened to the part that tells it from the others in the report."""
    tests: tuple[str, ...] = ()
    """The tests' full ids. It is empty if the names are not those of tests."""
    total: int = 1

    def listed(
        self, limit: int, render: Callable[[TextPiece], str] = lambda name: name.text
    ) -> str:
        """List up to `limit` names, as in `31 tests: a, b and 29 more` or `Test: a`."""
        names = listed([render(name) for name in self.short[:limit]], limit, self.total)
        if not self.count_label:
            return f"Test: {names}" if self.tests else ""
        if not self.short:
            return f"Seen {self.count_label}."
        return f"{capitalised(self.count_label)}: {names}"


class ChangeView(NamedTuple):
    """The lines of the pull request that are tied to a failure."""

    place: TextPiece
    sentence: Phrase
    """Says what the pull request did. It has no final full stop."""
    hunk: tuple[str, ...]
    """Diff lines with their signs. A remark that begins with `…` stands for lines left out."""
    is_new_test: bool = False


class StepLabel(NamedTuple):
    """The name of a failed step, as a report shows it."""

    name: str
    place: TextPiece | None = None
    """Where the step is defined in the workflow file."""


class ModelReading(NamedTuple):
    """A language model's explanation of a failure."""

    model: str
    cause: str
    fix: str
    cited: tuple[QuotedLine, ...]

    @property
    def text(self) -> str:
        """The cause and then the fix. It ends in a space if there is no fix."""
        return f"{self.cause} {self.fix}"


class ReportEntry(NamedTuple):
    """One failure, however many jobs and tests had it."""

    message: str = ""
    """The error message. It is empty when no cause is named."""
    title_override: str = ""
    """whyred's own title, for when there is no message or the message makes a poor title."""
    rank: int = 0
    """Its position among all the report's entries, or all its rows. The lowest get space first."""
    place: TextPiece | None = None
    places: tuple[str, ...] = ()
    frames: tuple[str, ...] = ()
    affected: NameList = NameList()
    excerpt: Excerpt = Excerpt()
    change: ChangeView | None = None
    leads: Phrase = ()
    """A sentence, with no full stop, that lists the changed functions which the failure reaches."""
    untouched: Phrase = ()
    """A sentence, with no full stop, that says what the pull request does not change."""
    upgrades: tuple[Phrase, ...] = ()
    hint: str = ""
    hint_links: tuple[str, ...] = ()
    """The only addresses in the hint that may be links."""
    command: str = ""
    """A command that reproduces the failure."""
    fix: str = ""
    """A command that fixes the failure."""
    patch: str = ""
    """A patch for the reader to apply. It must never be cut."""
    is_patch_printed: bool = False
    """The log printed the patch, so the excerpt would only repeat it."""
    reading: ModelReading | None = None
    confidence: str = ""
    status_tags: tuple[Phrase, ...] = ()
    """Remarks such as `also fails on main` or `probable cause`, unless its section has them."""
    job: str = ""
    """The name of the job whose log is quoted."""
    step: StepLabel | None = None
    log: TextPiece | None = None
    log_line: int | None = None
    jobs: tuple[str, ...] = ()
    """Labels of its jobs, when they are not all of its section's."""
    job_count: str = ""
    job_logs: tuple[TextPiece, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def labelled_command(self) -> tuple[str, str]:
        """The label and the text of the one command to offer. A fix is preferred."""
        return ("Run", self.fix) if self.fix else ("Reproduce", self.command)

    @property
    def sentences(self) -> list[Phrase]:
        """The sentences about the pull request, other than the one in `change`."""
        return [sentence for sentence in (self.leads, self.untouched) if sentence]

    @property
    def apply_command(self) -> str:
        has_prefixes = "\n--- a/" in f"\n{self.patch}" or "\n+++ b/" in self.patch
        return "git apply" if has_prefixes else "git apply -p0"


class ReportSection(NamedTuple):
    """The failures that one tool reported, in one job or one matrix."""

    title: str
    """A title such as `pytest: 40 failed, 257 passed`. It is empty if it would add nothing."""
    jobs: tuple[str, ...]
    step: StepLabel | None
    status_tags: tuple[Phrase, ...]
    entries: tuple[ReportEntry, ...]
    """There is at least one entry. Entries that are tied to the same change are adjacent."""
    rows: tuple[ReportEntry, ...] = ()
    """Further failed assertions, and errors that resemble an entry's, to be shown as a table."""
    rows_title: str = ""
    artifacts: tuple[TextPiece, ...] = ()
    """Links to what its jobs uploaded."""


class StepView(NamedTuple):
    """A failed step: what it ran, and how it ended."""

    name: str
    command: tuple[str, ...]
    exit_code: int | None
    tail: tuple[QuotedLine, ...]
    suspects: tuple[QuotedLine, ...] = ()
    """Other lines that could be the cause, best first."""
    failed_tests: tuple[str, ...] = ()
    """The step's failed tests, including those that an entry names."""
    around: tuple[QuotedLine, ...] = ()
    """Further lines near its first failures, nearest first."""


class JobView(NamedTuple):
    """What one job's log contains besides the causes."""

    name: str
    """The job's name, made unique within the report."""
    url: str = ""
    totals: str = ""
    steps: tuple[StepView, ...] = ()
    guess: ReportEntry | None = None
    """The best finding, when it is too weak to be called the cause."""
    rivals: tuple[ReportEntry, ...] = ()
    survived: tuple[ReportEntry, ...] = ()
    flaky: NameList = NameList()

    @property
    def asides(self) -> list[tuple[str, tuple[ReportEntry, ...]]]:
        """The rival findings and the survived errors, each list with its title, if not empty."""
        titled = [
            ("Also seen, less likely to be the cause", self.rivals),
            ("Errors that did not stop the job", self.survived),
        ]
        return [(title, entries) for title, entries in titled if entries]


class LineMark(NamedTuple):
    """A line of the commit's tree to annotate."""

    path: str
    line: int
    title: str
    message: str
    advice: str
    failed: bool = True
    """This is False for a changed line that is tied to a failure elsewhere."""


class Report(NamedTuple):
    """The report on a commit, or on one or more logs."""

    subject: TextPiece
    """The commit, or the log's name."""
    heading: str = ""
    """What failed. For a log, it opens with the verdict."""
    verdict: str = ""
    """`failed`, `passed` or `unknown` in a report on logs. It is empty for a commit."""
    status_tags: tuple[Phrase, ...] = ()
    """Remarks that hold for every failure, such as `the jobs passed on main`."""
    sections: tuple[ReportSection, ...] = ()
    failure_count: int = 0
    """How many entries and rows there would be without any limit."""
    jobs: tuple[JobView, ...] = ()
    marks: tuple[LineMark, ...] = ()
    counts: tuple[str, ...] = ()
    """Counts of the jobs and runs that have no entry, such as `2 workflows still running`."""
    retries: tuple[Phrase, ...] = ()
    """Whole sentences on what whyred has run again, and on how to start another attempt."""
    notes: tuple[str, ...] = ()
    """Sentences about what the report lacks."""
    withheld: str = ""
    """Why nothing from the logs is shown."""
    config_problem: str = ""
    check_url: str = ""
    muted: bool = False
    progress: Phrase = ()
    """For a commit with no failure, a sentence that says which workflows have finished."""
    settled: bool = False
    """Every workflow has passed."""
    earlier: "Report | None" = None
    """The previous commit's failures, while this one may still have them."""

    def entries(self) -> Iterator[ReportEntry]:
        for section in self.sections:
            yield from (*section.entries, *section.rows)


class JobSearchResult(NamedTuple):
    """The answer to `/whyred job TEXT`."""

    commit: str
    text: str
    reports: tuple[Report, ...]
    """The reports of the first few jobs that match."""
    match_count: int
    failed: NameList
    """All the failed jobs, which are listed when none matches."""


class Suggestion(NamedTuple):
    """A replacement for lines of the head's file that all lie in one hunk of the diff."""

    path: str
    start_line: int
    line: int
    old: str
    new: str
    """The new lines, whole and exactly as the patch has them."""
    tool: str | None
    """The tool that printed the patch: empty if its name is unknown, None if whyred made it."""

    @property
    def key(self) -> str:
        """An id that stays the same on later commits, even if the lines have moved."""
        from hashlib import sha256  # It loads OpenSSL, which the report on a log does not need.

        return sha256(ascii((self.path, self.old, self.new)).encode()).hexdigest()[:16]
