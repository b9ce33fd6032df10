"""Build a finding's excerpt, with library frames and repeats folded and long lines shortened."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter

from bot.diagnosis.describe.paths import Workspace
from bot.diagnosis.describe.shortening import around_difference, shortened
from bot.diagnosis.model import MAX_EXCERPT_LINES, ExcerptLine
from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.redaction import Redactor

MAX_LINE_CHARS = 240
MAX_INDENT = 16
PACKAGES_SHOWN = 3
OTHERS_SHOWN = 4
OPENING_LINES = 3
BEFORE_HEADLINE = 16
LOOK_BACK = 4
"""A secret's name may stand this many lines above it, as in YAML or a list of arguments."""

_PACKAGES = Pattern(r"""[^\s"'(]*[/\\](?:site|dist)-packages[/\\]""")
_VALUE_PREFIX = Pattern(r"(?:E +)?(?:[-+] ?|[A-Za-z ]+: +)")

ExcerptRow = Line | str
"""A line of the log, or a remark that replaces several lines."""


class ExcerptBuilder:
    def __init__(self, workspace: Workspace, redactor: Redactor) -> None:
        self._workspace, self._redactor = workspace, redactor

    def build(
        self,
        headline: Line,
        lines: Lines,
        frames: Sequence[Frame],
        max_lines: int = MAX_EXCERPT_LINES,
        *,
        deciding: Lines = (),
        stream: Lines = (),
    ) -> tuple[ExcerptLine, ...]:
        """Return the excerpt of `lines` around `headline`.

        The `deciding` lines are never cut out. `stream` supplies the neighbouring lines that are
        needed for redaction.
        """
        unique = _representative_lines(lines, headline, deciding)
        ordered = sorted(dict.fromkeys(unique.values()), key=attrgetter("number"))
        kept = {headline, *(unique[line] for line in deciding if line.text)}
        rows = list(_without_repeats(self._with_folded_frames(ordered, frames, kept), kept))
        if isinstance(rows[0], str):
            del rows[0]  # Nothing is gained by opening with the frames that are not shown.
        added = {line.number for line in deciding} - {line.number for line in lines}
        rows = _with_gap_remarks(rows, added)
        rows = _cut_to_size(rows, headline, kept, max_lines)
        shown = [row for row in rows if isinstance(row, Line)]
        texts = self.redacted(shown, ordered, stream)
        texts |= _values_from_difference(shown, texts)
        margin = min(row.indent for row in rows if isinstance(row, Line))
        excerpt = []
        for row in rows:
            if isinstance(row, str):
                excerpt.append(ExcerptLine(None, row))
            else:
                indent = " " * min(row.indent - margin, MAX_INDENT)
                excerpt.append(ExcerptLine(row.number, indent + self._shortened(texts[row])))
        return tuple(excerpt)

    def redacted(self, lines: Lines, *sources: Lines) -> dict[Line, str]:
        """Return the redacted text of each line.

        A secret can span lines, so each line is redacted with its neighbours from `sources`.
        """
        numbers = {line.number for line in lines}
        neighbours: dict[int, Line] = {}
        for source in sources:
            for line in lines:
                index = bisect_left(source, line.number, key=attrgetter("number"))
                for neighbour in source[max(index - LOOK_BACK, 0) : index + 2]:
                    if neighbour.number not in numbers:
                        neighbours.setdefault(neighbour.number, neighbour)
        context = (line for line in dict.fromkeys([*lines, *neighbours.values()]) if line.text)
        ordered = sorted(context, key=attrgetter("number"))
        texts = self._redactor.redact("\n".join(line.text for line in ordered))
        return dict(zip(ordered, texts.split("\n"), strict=True))

    def with_other_lines(
        self, rows: tuple[ExcerptLine, ...], others: Lines, stream: Lines
    ) -> tuple[ExcerptLine, ...]:
        """Return `rows` followed by those of `others` that it lacks, as far as there is room."""
        shown = {row.log_line for row in rows}
        room = max(min(MAX_EXCERPT_LINES - len(rows) - 1, OTHERS_SHOWN), 0)
        missing = [line for line in dict.fromkeys(others) if line.number not in shown][:room]
        added = [row for line in missing for row in self.build(line, (), (), stream=stream)]
        return (*rows, ExcerptLine(None, "… and elsewhere in the step:"), *added) if added else rows

    def _shortened(self, text: str) -> str:
        text = self._workspace.shorten(text)
        if "-packages" in text:
            text = _PACKAGES.sub("…/", text)
        return shortened(text, MAX_LINE_CHARS)

    def _with_folded_frames(
        self, lines: Lines, frames: Sequence[Frame], kept: set[Line]
    ) -> Iterator[ExcerptRow]:
        """Yield the lines, with one remark in place of each run of uninteresting frames."""
        frame_id_of_hidden = {
            line: id(frame)
            for frame in self._frames_to_fold([frame for frame in frames if frame.lines])
            for line in frame.lines
            if line not in kept
        }
        folded_frames: set[int] = set()
        for line in lines:
            if line in frame_id_of_hidden:
                folded_frames.add(frame_id_of_hidden[line])
                continue
            if folded_frames:
                yield _frames_remark(len(folded_frames))
                folded_frames = set()
            yield line
        if folded_frames:
            yield _frames_remark(len(folded_frames))

    def _frames_to_fold(self, frames: Sequence[Frame]) -> list[Frame]:
        """Return the frames to fold away: repeated frames, and most library frames.

        The frame that raised stays, and so does the deepest frame of each of a few packages.
        When no frame is the user's, only the deepest and the outermost stay.
        """
        user_frames = [frame for frame in frames if self._workspace.is_user_code(frame)]
        if user_frames:
            raising = [frame for frame in frames[:1] if not frame.library]
            below_user_code = frames[: frames.index(user_frames[0])]
            deepest_by_package = {_package(frame): frame for frame in reversed(below_user_code)}
            package_frames = [frame for package, frame in deepest_by_package.items() if package]
            wanted = [*raising, *package_frames[:PACKAGES_SHOWN], *user_frames]
        else:
            wanted = [*frames[:1], *frames[-1:]]
        distinct = {(frame.path, frame.line): id(frame) for frame in reversed(wanted)}
        kept = set(distinct.values())
        return [frame for frame in frames if id(frame) not in kept]


def _representative_lines(lines: Lines, headline: Line, others: Lines) -> dict[Line, Line]:
    """Map each line to the line that is shown for it.

    A parser may have copied a line without its gutter, and only one of the two is shown. The lines
    of one JSON event also share a number, but they are not copies of each other.
    """
    shown = {line: line for line in lines if line.text}
    by_number: dict[int, list[Line]] = {}
    for line in shown:
        by_number.setdefault(line.number, []).append(line)
    for line in (headline, *others):
        if line in shown or not line.text:
            continue
        same_number = by_number.setdefault(line.number, [])
        original = next(
            (other for other in same_number if line.text in other.text or other.text in line.text),
            line,
        )
        if line is headline:
            shown[original] = line
        shown[line] = shown.get(original, line)
        same_number.append(line)
    return shown


def _values_from_difference(lines: Lines, texts: dict[Line, str]) -> dict[Line, str]:
    """Return new texts for long values on adjacent rows, starting near where the values differ."""
    new_texts: dict[Line, str] = {}
    for above, below in pairwise(lines):
        left, right = texts[above], texts[below]
        if max(len(left), len(right)) <= MAX_LINE_CHARS:
            continue
        first, second = _VALUE_PREFIX.match(left), _VALUE_PREFIX.match(right)
        if not first or not second or first[0] == second[0]:
            continue
        values = left[first.end() :], right[second.end() :]
        if parts := around_difference(*values, MAX_LINE_CHARS // 2):
            new_texts |= {above: first[0] + parts[0], below: second[0] + parts[1]}
    return new_texts


def _package(frame: Frame) -> str:
    return frame.path.replace("\\", "/").partition("-packages/")[2].partition("/")[0]


def _frames_remark(count: int) -> str:
    noun = "frame" if count == 1 else "frames"
    return f"… {count} {noun} folded"


def _without_repeats(rows: Iterator[ExcerptRow], kept: set[Line]) -> Iterator[ExcerptRow]:
    """Yield the rows with consecutive repeats dropped or replaced by a remark.

    A remark would take as much room as a single repeat. Such a repeat is kept if it is indented,
    because source code or a diff would be wrong without it.
    """
    for text, group in groupby(rows, lambda row: row.text if isinstance(row, Line) else None):
        first, *others = group
        repeats = [row for row in others if row not in kept]
        if text is None or (len(repeats) == 1 and isinstance(first, Line) and first.indent):
            yield from (first, *others)
            continue
        yield from (first, *(row for row in others if row in kept))
        if len(repeats) > 1:
            yield f"… {len(repeats)} more of the same"


def _with_gap_remarks(rows: list[ExcerptRow], added: set[int]) -> list[ExcerptRow]:
    """Return the rows with a remark above each line in `added` that follows a gap in the log."""
    marked: list[ExcerptRow] = []
    for row in rows:
        above = marked[-1] if marked else ""
        if isinstance(row, Line) and isinstance(above, Line) and row.number in added:
            skipped = row.number - above.number - 1
            if skipped > 0:
                marked.append(_lines_remark(skipped))
        marked.append(row)
    return marked


def _cut_to_size(
    rows: list[ExcerptRow], headline: Line, kept: set[Line], max_lines: int
) -> list[ExcerptRow]:
    """Return the rows around the headline, followed by those of `kept` that the cut would lose."""
    headline_index = rows.index(headline)
    fitting = _rows_around(rows, headline_index, max_lines)
    later = [row for row in rows[headline_index:] if row in kept][: max_lines // 3]
    if all(row in fitting for row in later):
        return fitting
    fitting = _rows_around(rows, headline_index, max_lines - len(later))
    return [*fitting, *(row for row in later if row not in fitting)]


def _rows_around(rows: list[ExcerptRow], headline_index: int, max_lines: int) -> list[ExcerptRow]:
    """Cut the rows to `max_lines`, keeping the headline and the opening, which names the test."""
    if len(rows) <= max_lines:
        return rows
    before = max(BEFORE_HEADLINE, max_lines - (len(rows) - headline_index))
    if headline_index > before:
        start = headline_index - (before - OPENING_LINES - 1)
        rows = [*rows[:OPENING_LINES], _lines_remark(start - OPENING_LINES), *rows[start:]]
    if len(rows) > max_lines:
        kept = max_lines - 1
        rows = [*rows[:kept], _lines_remark(len(rows) - kept)]
    return rows


def _lines_remark(count: int) -> str:
    noun = "line" if count == 1 else "lines"
    return f"… {count} more {noun}"
