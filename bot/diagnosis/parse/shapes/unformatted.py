"""Read a check's complaint about whole files, such as that they are not formatted.

Either each file is named in a sentence of its own, or one sentence comes with a list of files.
"""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.closing import closing_after
from bot.diagnosis.parse.shapes.frames import FILE, SOURCE_FILE
from bot.diagnosis.parse.spans import non_blank_lines, skip_blank
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_NOT_FORMATTED = Pattern(
    r"(?:not|n't) (?:\w+ly )?formatted|(?:incorrect|improper|bad)ly formatted"
    r"|[Nn]eeds? (?:to be )?(?:re)?formatt|[Ww]ould (?:be )?reformat|^Diff in "
    r"|(?:tyle|ormatting) issues"
)
_LACKS = Pattern(r"(?i)\b(?:(?:do not|don't) have|lack|(?:are|is) missing) (?:a|an|the)\b")
_NO_FILE_AFFECTED = Pattern(r"(?i)\b(?:no|0) (?:\w+ )?(?:files?|style|formatting)\b")
_FILE_IN_SENTENCE = Pattern(rf"""(?:^|[\s"'`=]){FILE}(?:$|[\s"'`,]|:$|:(?P<line>\d{{1,9}})\b)""")
_LISTED_FILE = Pattern(rf"(?:[-*•] +)?{FILE}$")
_MAX_FILES = 500
_MAX_SHOWN_LINES = 12
_CLOSES_WITHIN = 4


@reads(r"formatt(?:ed|ing)|reformat|^Diff in |tyle issues|ollowing files")
def unformatted(lines: Lines, index: int) -> Iterator[Block]:
    line = lines[index]
    is_about_format = bool(_NOT_FORMATTED.search(line.text))
    if not (is_about_format or _LACKS.search(line.text)) or _NO_FILE_AFFECTED.search(line.text):
        return
    if span := _list_around(lines, index):
        matches = (_LISTED_FILE.match(other.text) for other in lines[span.start : span.stop])
        frames = [Frame(match["path"]) for match in matches if match]
    else:
        file = _FILE_IN_SENTENCE.search(line.text) if is_about_format else None
        if not file or not SOURCE_FILE.search(file["path"]):
            return
        end = block_end(
            lines, index + 1, lambda below: below.indent <= line.indent, _MAX_SHOWN_LINES
        )
        span = range(index, end)
        frames = [Frame(file["path"], int(file["line"] or 0) or None)]
    # A tool may only advise formatting. It then prints a warning, or the step goes on.
    ends_step = closing_after(lines, span.stop, _CLOSES_WITHIN).ends_step
    is_warning = line.level == "warning" or "arning" in line.text
    if ends_step or line.text.startswith("ERROR") or (is_about_format and not is_warning):
        shown = [*non_blank_lines(lines, span.start, span.stop)[:_MAX_SHOWN_LINES], line]
        yield Block(Role.ERROR, line, span, list(dict.fromkeys(shown)), "lint", frames=frames)


def _list_around(lines: Lines, index: int) -> range | None:
    """Return the span of the sentence at `index` and the files listed below it, or else above."""

    def is_not_a_file(line: Line) -> bool:
        return not _LISTED_FILE.match(line.text)

    first_below = skip_blank(lines, index + 1, 1)
    end = block_end(lines, first_below, is_not_a_file, _MAX_FILES)
    if end > first_below and "file" in lines[index].text:
        return range(index, end)
    before_list = find_back(lines, index, is_not_a_file, _MAX_FILES)
    start = 0 if before_list is None else before_list + 1
    return range(start, index + 1) if start < index and "above" in lines[index].text else None
