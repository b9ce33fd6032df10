"""Files that a check finds fault with as a whole: each in a sentence, or all under one."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.closing import closing_after
from bot.diagnosis.parse.shapes.frames import FILE, SOURCES
from bot.diagnosis.parse.spans import filled, skip_blank
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_FAULT = Pattern(
    r"(?:not|n't) (?:\w+ly )?formatted|(?:incorrect|improper|bad)ly formatted"
    r"|[Nn]eeds? (?:to be )?(?:re)?formatt|[Ww]ould (?:be )?reformat|^Diff in "
    r"|(?:tyle|ormatting) issues"
)
_LACKS = Pattern(r"(?i)\b(?:(?:do not|don't) have|lack|(?:are|is) missing) (?:a|an|the)\b")
_ALL_WELL = Pattern(r"(?i)\b(?:no|0) (?:\w+ )?(?:files?|style|formatting)\b")
_NAMED = Pattern(rf"""(?:^|[\s"'`=]){FILE}(?:$|[\s"'`,]|:$|:(?P<line>\d{{1,9}})\b)""")
_LISTED = Pattern(rf"(?:[-*•] +)?{FILE}$")
_MAX_FILES = 500
_SHOWN = 12
_CLOSES_WITHIN = 4


@reads(r"formatt(?:ed|ing)|reformat|^Diff in |tyle issues|ollowing files")
def unformatted(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    is_format = bool(_FAULT.search(line.text))
    if not (is_format or _LACKS.search(line.text)) or _ALL_WELL.search(line.text):
        return
    if span := _list_around(lines, at):
        paths = (_LISTED.match(other.text) for other in lines[span.start : span.stop])
        frames = [Frame(found["path"]) for found in paths if found]
    elif is_format and (named := _NAMED.search(line.text)) and SOURCES.search(named["path"]):
        span = range(at, block_end(lines, at + 1, lambda x: x.indent <= line.indent, _SHOWN))
        frames = [Frame(named["path"], int(named["line"] or 0) or None)]
    else:
        return
    # A tool may only advise to format. Then it warns, or the step goes on.
    ends_step = closing_after(lines, span.stop, _CLOSES_WITHIN).ends_step
    warns = line.level == "warning" or "arning" in line.text
    if ends_step or line.text.startswith("ERROR") or (is_format and not warns):
        shown = [*filled(lines, span.start, span.stop)[:_SHOWN], line]
        yield Block(Role.ERROR, line, span, list(dict.fromkeys(shown)), "lint", frames=frames)


def _list_around(lines: Lines, at: int) -> range | None:
    """The sentence, with the files that stand below it, or else above it."""

    def is_other(line: Line) -> bool:
        return not _LISTED.match(line.text)

    first = skip_blank(lines, at + 1, 1)
    if (end := block_end(lines, first, is_other, _MAX_FILES)) > first and "file" in lines[at].text:
        return range(at, end)
    other = find_back(lines, at, is_other, _MAX_FILES)
    start = 0 if other is None else other + 1
    return range(start, at + 1) if start < at and "above" in lines[at].text else None
