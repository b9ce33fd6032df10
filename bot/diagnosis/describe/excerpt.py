"""The lines that a person needs, with library frames and repeats folded and long lines cut."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.describe.paths import Workspace
from bot.diagnosis.describe.shortening import shortened
from bot.diagnosis.model import MAX_EXCERPT_LINES, ExcerptLine
from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.redaction import Redactor

MAX_LINE_CHARS = 240
MAX_INDENT = 16
PACKAGES_SHOWN = 3
OTHERS_SHOWN = 2
OPENING_LINES = 3
BEFORE_HEADLINE = 16
LOOK_BACK = 4
"""A secret's name may stand this many lines above it, as in YAML or a list of arguments."""

_PACKAGES = Pattern(r"""[^\s"'(]*[/\\](?:site|dist)-packages[/\\]""")

Row = Line | str
"""A line of the log, or a remark in place of several."""


class Excerpts:
    def __init__(self, workspace: Workspace, redactor: Redactor) -> None:
        self._workspace, self._redactor = workspace, redactor

    def of(
        self, headline: Line, lines: Lines, frames: Sequence[Frame], most: int = MAX_EXCERPT_LINES
    ) -> tuple[ExcerptLine, ...]:
        unique = {line.number: line for line in (*lines, headline) if line.text}
        ordered = [unique[number] for number in sorted(unique)]
        rows = list(_without_repeats(self._folded(ordered, frames, headline), headline))
        rows = _around(rows, rows.index(headline), most)
        shown = {row.number for row in rows if isinstance(row, Line)}
        # A secret can span lines, so each line is redacted with the lines around it.
        context = [
            line
            for at, line in enumerate(ordered)
            if any(near.number in shown for near in ordered[max(at - 1, 0) : at + LOOK_BACK + 1])
        ]
        redacted = self._redactor.redact("\n".join(line.text for line in context)).split("\n")
        texts = {line.number: text for line, text in zip(context, redacted, strict=True)}
        margin = min(row.indent for row in rows if isinstance(row, Line))
        return tuple(
            ExcerptLine(None, row)
            if isinstance(row, str)
            else ExcerptLine(
                row.number,
                " " * min(row.indent - margin, MAX_INDENT) + self._fit(texts[row.number]),
            )
            for row in rows
        )

    def with_others(self, rows: tuple[ExcerptLine, ...], others: Lines) -> tuple[ExcerptLine, ...]:
        """Followed by the first of `others` that it lacks, as far as there is room."""
        shown = {row.log_line for row in rows}
        room = max(min(MAX_EXCERPT_LINES - len(rows) - 1, OTHERS_SHOWN), 0)
        lacking = [line for line in others if line.number not in shown][:room]
        more = [row for line in lacking for row in self.of(line, (), ())]
        return (*rows, ExcerptLine(None, "… and elsewhere in the step:"), *more) if more else rows

    def _fit(self, text: str) -> str:
        text = self._workspace.shorten(text)
        if "-packages" in text:
            text = _PACKAGES.sub("…/", text)
        return shortened(text, MAX_LINE_CHARS)

    def _folded(self, lines: Lines, frames: Sequence[Frame], headline: Line) -> Iterator[Row]:
        hidden = {
            line.number: id(frame)
            for frame in self._uninteresting([frame for frame in frames if frame.lines])
            for line in frame.lines
            if line is not headline
        }
        run: set[int] = set()
        for line in lines:
            if line.number in hidden:
                run.add(hidden[line.number])
                continue
            if run:
                yield _frames_remark(len(run))
                run = set()
            yield line
        if run:
            yield _frames_remark(len(run))

    def _uninteresting(self, frames: Sequence[Frame]) -> list[Frame]:
        """Repeats, and library frames other than the one that raised and the last in each package.

        When no frame is the user's, the outermost stays too, and the last few before the error.
        """
        users = [frame for frame in frames if self._workspace.is_users(frame)]
        raised = [frame for frame in frames[:1] if not frame.library]
        below = frames[: frames.index(users[0])] if users else ()
        last_in = {_package(frame): frame for frame in reversed(below)}
        crossed = [frame for package, frame in last_in.items() if package][:PACKAGES_SHOWN]
        wanted = [*raised, *crossed, *users] if users else [*frames[:3], *frames[-1:]]
        distinct = {(frame.path, frame.line): id(frame) for frame in reversed(wanted)}
        kept = set(distinct.values())
        return [frame for frame in frames if id(frame) not in kept]


def _package(frame: Frame) -> str:
    return frame.path.replace("\\", "/").partition("-packages/")[2].partition("/")[0]


def _frames_remark(count: int) -> str:
    return f"… {count} frame{'s' * (count != 1)} folded"


def _without_repeats(rows: Iterator[Row], headline: Line) -> Iterator[Row]:
    previous, repeats = "", 0
    for row in rows:
        text = row.text if isinstance(row, Line) else ""
        if text and text == previous and row is not headline:
            repeats += 1
            continue
        if repeats:
            yield f"… {repeats} more of the same"
        previous, repeats = text, 0
        yield row
    if repeats:
        yield f"… {repeats} more of the same"


def _around(rows: list[Row], at: int, most: int) -> list[Row]:
    """Cut to size, keeping the opening, which names the test, and the headline's part."""
    if len(rows) <= most:
        return rows
    before = max(BEFORE_HEADLINE, most - (len(rows) - at))
    if at > before:
        start = at - (before - OPENING_LINES - 1)
        rows = [*rows[:OPENING_LINES], _lines_remark(start - OPENING_LINES), *rows[start:]]
    if len(rows) > most:
        kept = most - 1
        rows = [*rows[:kept], _lines_remark(len(rows) - kept)]
    return rows


def _lines_remark(count: int) -> str:
    return f"… {count} more line{'s' * (count != 1)}"
