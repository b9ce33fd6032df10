"""A file's name, and below it a row for each problem in that file."""

from collections.abc import Iterator

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.shapes.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.shapes.frames import FILE
from bot.diagnosis.shapes.snippets import is_quoted
from bot.diagnosis.shapes.spans import number

_MARK = r"error|warning|suggestion|Error:|Warning:|ERROR|WARNING|[✖×⚠‼]"
_ROW = Pattern(
    rf"(?:(?P<mark>[✖⚠]) +)?(?:Line |L: *|:)?(?P<line>\d{{1,9}})(?::[\d:-]*\s| \| P: *\d+ \|| \|"
    r"|  )\s*"
    rf"(?:\[?(?P<level>{_MARK})\]?[\s|]+(?:\[[x ]\] )?)?(?P<message>\S.*)"
)
_SPACED = r"(?P<spaced>(?:[A-Z]:\\|/)(?:[^: ]| [^: /-])+\.\w+)"
_FILE = Pattern(rf"(?:FILE: |Line +|== \[)?(?:{FILE}|{_SPACED})(?::\d+:\d+|\] FAIL| \(in \w.*)?$")
_TABLE = Pattern(r"$|[-─ ]+$|FOUND \d")
_WARNS = ("warning", "suggestion", "Warning:", "WARNING", "⚠", "‼")
_WARNINGS_FAIL = ("too many warnings", "Max warnings exceeded", "Treating warnings as errors")
_MAX_GAP = 12


def _row_end(lines: Lines, at: int) -> int:
    """A message may go on over several lines, but not after a blank one."""
    indent = lines[at].indent + 3
    return block_end(lines, at + 1, lambda x: x.indent <= indent or _ROW.match(x.text), _MAX_GAP)


@reads(rf"^(?:[✖⚠] +)?(?:Line |L: *)?\d+(?::\d[\d:-]*\s| \| P:| \| (?:{_MARK})|   *[A-Z])")
def table(lines: Lines, at: int) -> Iterator[Block]:
    """All files' rows at once, because only what follows tells whether warnings failed the run."""
    above = find_back(lines, at, lambda line: not _TABLE.match(line.text), 5)
    if above is None or not _FILE.match(lines[above].text):
        return
    blocks: list[Block] = []
    file, start, end = lines[above], above, at
    while at < len(lines) and at - end < _MAX_GAP:
        line = lines[at]
        row = _ROW.match(line.text)
        if row and not row["level"] and is_quoted(line.text):
            break
        if row and (named := _FILE.match(file.text)):
            end = _row_end(lines, at)
            mild = (row["level"] or row["mark"] or line.level) in _WARNS or "Line " in row[0][:5]
            path = (named["path"] or named["spaced"]).removeprefix("./")
            frames = [Frame(path, number(row["line"]))]
            role = Role.WARNING if mild else Role.FAILURE
            shown, span = [file, *lines[at:end]], range(start, end)
            blocks.append(
                Block(role, line, span, shown, "lint", None, None, frames, row["message"])
            )
            start = end
        elif _FILE.match(line.text):
            file = line
        elif not _TABLE.match(line.text) and not lines[at - 1].text:
            break
        at += 1
    around = (*lines[end : end + 8], *lines[max(above - 8, 0) : above])
    strict = any(sign in line.text for line in around for sign in _WARNINGS_FAIL)
    only_warnings = all(block.role is Role.WARNING for block in blocks)
    for block in blocks:
        yield block._replace(role=Role.FAILURE) if strict and only_warnings else block
