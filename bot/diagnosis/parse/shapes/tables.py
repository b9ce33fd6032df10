"""Read a table that has a file's name, and below it a row for each problem in that file."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.frames import FILE
from bot.diagnosis.parse.shapes.snippets import is_quoted
from bot.diagnosis.parse.spans import parse_line_number, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import signs

_SEVERITY = r"error|warning|suggestion|Error:|Warning:|ERROR|WARNING|[✖×⚠‼]"
_ROW = Pattern(
    rf"(?:(?P<mark>[✖✗⚠⚡]) +|[A-Z]+\d{{3}} )?(?:Line |L: *|[:#])?(?P<line>\d{{1,9}})"
    r"(?::[\d:-]*\s| \| P: *\d+ \|| \|"
    r"|  )\s*"
    rf"(?:\[?(?P<level>{_SEVERITY})\]?[\s|]+(?:\[[x ]\] )?)?(?P<message>\S.*)"
)
"""Matches a row such as `2:5  error  Unexpected var`."""
_SPACED_PATH = r"(?P<spaced>(?:[A-Z]:\\|/)(?:[^: ]| [^: /-])+\.\w+)"
_FILE_HEADING = Pattern(
    rf"(?:FILE: |Line +|== \[|[✗⚡] )?(?:{FILE}|{_SPACED_PATH})(?::\d+:\d+|\] FAIL| \(in \w.*)?$"
)
_SOURCE_ROW = Pattern(r"L?(\d{1,9}) \|")
_ROW_WITH_RULE_CODE = Pattern(r"\d+: [A-Z]+\d{3}")
_CARET_REMARK = Pattern(r"\^ (\S.*)")
_TABLE_DECORATION = Pattern(r"$|[-─ ]+$|FOUND \d")
_WARNING_MARKS = ("warning", "suggestion", "Warning:", "WARNING", "⚠", "⚡", "‼")
_MAX_GAP = 12


def _row_end(lines: Lines, index: int) -> int:
    """Return the index after a row. Its message may span several lines, up to a blank one."""
    indent = lines[index].indent + 3
    return block_end(
        lines, index + 1, lambda line: line.indent <= indent or _ROW.match(line.text), _MAX_GAP
    )


def _with_place(block: Block, file_heading: Line, line_digits: str, row_lines: Lines) -> Block:
    """Return a row's block with its place, and with the file's heading in its excerpt."""
    match = _FILE_HEADING.match(file_heading.text)
    path = (match["path"] or match["spaced"]).removeprefix("./") if match else ""
    frames = [Frame(path, parse_line_number(line_digits))]
    return block._replace(shown=[file_heading, *row_lines], kind="lint", frames=frames)


@reads(
    rf"^(?:[✖⚠] +|[A-Z]+\d{{3}} )?(?:Line |L: *)?\d+"
    rf"(?::\d[\d:-]*\s| \| P:| \| (?:{_SEVERITY})|   *[A-Z])"
    rf"|^[✗⚡] #\d+: |^{_ROW_WITH_RULE_CODE.source}|^L?\d+ \|"
)
def table(lines: Lines, index: int) -> Iterator[Block]:
    """Yield a block for each row, for all the files in the table.

    They are read at once, because only the lines around the table tell if warnings failed the run.
    """
    first_heading = find_back(lines, index, lambda line: not _TABLE_DECORATION.match(line.text), 5)
    if first_heading is None or not _FILE_HEADING.match(lines[first_heading].text):
        return
    blocks: list[Block] = []
    file_heading, start, end = lines[first_heading], first_heading, index
    while index < len(lines) and index - end < _MAX_GAP:
        line = lines[index]
        row = _ROW.match(line.text)
        source = _SOURCE_ROW.match(line.text)
        # A row may be the line of source, with the message at a caret below it.
        if source and (remark := _CARET_REMARK.match(text_at(lines, index + 1))):
            end = index + 2
            block = Block(Role.FAILURE, lines[index + 1], range(start, end), message=remark[1])
            blocks.append(_with_place(block, file_heading, source[1], lines[index:end]))
            start, index = end, index + 1
        elif row:
            if not (row["level"] or _ROW_WITH_RULE_CODE.match(line.text)) and is_quoted(line.text):
                break
            end = _row_end(lines, index)
            severity = row["level"] or row["mark"] or line.level
            is_warning = severity in _WARNING_MARKS or row[0].startswith("Line ")
            role = Role.WARNING if is_warning else Role.FAILURE
            block = Block(role, line, range(start, end), message=row["message"])
            blocks.append(_with_place(block, file_heading, row["line"], lines[index:end]))
            start = end
        elif _FILE_HEADING.match(line.text):
            file_heading = line
        elif not _TABLE_DECORATION.match(line.text) and not lines[index - 1].text:
            break
        index += 1
    around = (*lines[end : end + 8], *lines[max(first_heading - 8, 0) : first_heading])
    warnings_fail = any(sign in line.text for line in around for sign in signs("warnings_fail"))
    if warnings_fail and all(block.role is Role.WARNING for block in blocks):
        blocks = [block._replace(role=Role.FAILURE) for block in blocks]
    yield from blocks
