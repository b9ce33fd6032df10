"""A file's name, and below it a row for each problem in that file."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.frames import FILE
from bot.diagnosis.parse.shapes.snippets import is_quoted
from bot.diagnosis.parse.spans import number, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import signs

_MARK = r"error|warning|suggestion|Error:|Warning:|ERROR|WARNING|[✖×⚠‼]"
_ROW = Pattern(
    rf"(?:(?P<mark>[✖✗⚠⚡]) +|[A-Z]+\d{{3}} )?(?:Line |L: *|[:#])?(?P<line>\d{{1,9}})"
    r"(?::[\d:-]*\s| \| P: *\d+ \|| \|"
    r"|  )\s*"
    rf"(?:\[?(?P<level>{_MARK})\]?[\s|]+(?:\[[x ]\] )?)?(?P<message>\S.*)"
)
_SPACED = r"(?P<spaced>(?:[A-Z]:\\|/)(?:[^: ]| [^: /-])+\.\w+)"
_FILE = Pattern(
    rf"(?:FILE: |Line +|== \[|[✗⚡] )?(?:{FILE}|{_SPACED})(?::\d+:\d+|\] FAIL| \(in \w.*)?$"
)
_SOURCE = Pattern(r"L?(\d{1,9}) \|")
_CODED = Pattern(r"\d+: [A-Z]+\d{3}")
_REMARK = Pattern(r"\^ (\S.*)")
_TABLE = Pattern(r"$|[-─ ]+$|FOUND \d")
_WARNS = ("warning", "suggestion", "Warning:", "WARNING", "⚠", "⚡", "‼")
_MAX_GAP = 12


def _row_end(lines: Lines, at: int) -> int:
    """A message may go on over several lines, but not after a blank one."""
    indent = lines[at].indent + 3
    return block_end(lines, at + 1, lambda x: x.indent <= indent or _ROW.match(x.text), _MAX_GAP)


def _placed(block: Block, file: Line, line: str, own: Lines) -> Block:
    named = _FILE.match(file.text)
    path = (named["path"] or named["spaced"]).removeprefix("./") if named else ""
    return block._replace(shown=[file, *own], kind="lint", frames=[Frame(path, number(line))])


@reads(
    rf"^(?:[✖⚠] +|[A-Z]+\d{{3}} )?(?:Line |L: *)?\d+"
    rf"(?::\d[\d:-]*\s| \| P:| \| (?:{_MARK})|   *[A-Z])"
    rf"|^[✗⚡] #\d+: |^{_CODED.source}|^L?\d+ \|"
)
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
        source = _SOURCE.match(line.text)
        # A row may be the line of source, with the message at a caret below it.
        if source and (remark := _REMARK.match(text_at(lines, at + 1))):
            end = at + 2
            block = Block(Role.FAILURE, lines[at + 1], range(start, end), message=remark[1])
            blocks.append(_placed(block, file, source[1], lines[at:end]))
            start, at = end, at + 1
        elif row and not (row["level"] or _CODED.match(line.text)) and is_quoted(line.text):
            break
        elif row:
            end = _row_end(lines, at)
            mild = (row["level"] or row["mark"] or line.level) in _WARNS or "Line " in row[0][:5]
            role = Role.WARNING if mild else Role.FAILURE
            block = Block(role, line, range(start, end), message=row["message"])
            blocks.append(_placed(block, file, row["line"], lines[at:end]))
            start = end
        elif _FILE.match(line.text):
            file = line
        elif not _TABLE.match(line.text) and not lines[at - 1].text:
            break
        at += 1
    around = (*lines[end : end + 8], *lines[max(above - 8, 0) : above])
    strict = any(sign in line.text for line in around for sign in signs("warnings_fail"))
    only_warnings = all(block.role is Role.WARNING for block in blocks)
    for block in blocks:
        yield block._replace(role=Role.FAILURE) if strict and only_warnings else block
