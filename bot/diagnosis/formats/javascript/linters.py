"""ESLint's "stylish" table, which stylelint, XO, tsd and Next.js share; TSLint; Prettier."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.javascript.frames import is_source_row
from bot.diagnosis.formats.spans import command, filled, number, skip_blank, text_at
from bot.diagnosis.patterns import Pattern

_ROW = Pattern(
    r"^(?:(\d{1,9}):\d+\s+(error|warning|Error:|Warning:|[✖×⚠‼])|([✖⚠])\s+(\d{1,9}):\d+"
    r"|Line (\d{1,9})(?::\d+)?:)\s+(.+)"
)
_FILE = Pattern(r"^((?:[A-Za-z]:\\|/)[^:]+\.\w+|[^\s:]+\.\w+)(?::\d+:\d+)?$")
_WARNS = ("warning", "Warning:", "⚠", "‼")
_WARNINGS_FAIL = ("too many warnings", "Max warnings exceeded", "Treating warnings as errors")
_TSLINT = Pattern(
    r"^(ERROR|WARNING): (?:\(\S+\) )?(\S+?\.tsx?)(?:\[|:)(\d{1,9})(?:, |:)\d+\]?(?::| -) (.*)"
)
_PRETTIER_ERROR = Pattern(r"^(\S+): (\w*Error: .*)\((\d{1,9}):\d+\)$")


class _Row(NamedTuple):
    at: int
    file: Line | None


@reads(r"^\d+:\d+\s+(?:error|warning|Error:|Warning:|[✖×⚠‼])\s|^[✖⚠]\s+\d+:\d+\s|^Line \d+:\d+:\s")
def stylish(lines: Lines, at: int) -> Iterator[Block]:
    """The whole table, because only its last line tells whether warnings failed the run."""
    header = find_back(lines, at, lambda line: _FILE.match(line.text), 60)
    rows, end = _rows(lines, at, None if header is None else lines[header])
    around = (*lines[end : end + 8], *lines[max(at - 8, 0) : at])
    strict = any(sign in line.text for line in around for sign in _WARNINGS_FAIL)
    blocks = [_violation(lines, row, stop) for row, stop in _with_ends(rows, end)]
    fails = any(block.role is Role.FAILURE for block in blocks)
    for block in blocks:
        yield block._replace(role=Role.FAILURE) if strict and not fails else block


def _with_ends(rows: list[_Row], end: int) -> Iterator[tuple[_Row, int]]:
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        yield row, following.at if following else end


def _rows(lines: Lines, at: int, file: Line | None) -> tuple[list[_Row], int]:
    rows: list[_Row] = []
    end = at
    while at < len(lines) and at - end < 12:
        line = lines[at]
        if _ROW.match(line.text):
            rows.append(_Row(at, file))
            end = at + 1
        elif _FILE.match(line.text):
            file = line
        elif line.text and not lines[at - 1].text:
            break  # A message may go on over several lines, but not after a blank one.
        at += 1
    return rows, end


def _violation(lines: Lines, row: _Row, stop: int) -> Block:
    line = lines[row.at]
    found = _ROW.match(line.text)
    place, severity, mark, marked_place, bare_place, message = found.groups() if found else [""] * 6
    named = _FILE.match(row.file.text) if row.file else None
    path = named[1].removeprefix("./") if named else ""
    tool = "eslint"
    if mark:
        tool = "tsd" if "-d.ts" in path else "xo"
    elif severity and len(severity) == 1:
        tool = "stylelint"
    return Block(
        Role.WARNING if bare_place or (severity or mark) in _WARNS else Role.FAILURE,
        line,
        range(row.at, stop),
        [row.file, line] if row.file else [line],
        "lint",
        tool,
        frames=[Frame(path, number(place or marked_place or bare_place))] if path else [],
        message=message,
    )


@reads(r"^Oops! Something went wrong! :\($")
def eslint_crash(lines: Lines, at: int) -> Iterator[Block]:
    version = skip_blank(lines, at + 1)
    first = skip_blank(lines, version + 1)
    if first >= len(lines) or not lines[version].text.startswith("ESLint: "):
        return
    end = block_end(lines, first, lambda line: not line.text or line.marked, 60)
    shown = filled(lines, first, min(len(lines), first + 5))
    yield Block(
        Role.FAILURE, lines[first], range(at, max(end, first + 1)), shown, "config", "eslint"
    )


@reads(r"^(?:ERROR|WARNING): (?:\(\S+\) )?\S+\.tsx?(?:\[\d+, \d+\]:|:\d+:\d+ -) ")
def tslint(lines: Lines, at: int) -> Iterator[Block]:
    if found := _TSLINT.match(lines[at].text):
        role = Role.FAILURE if found[1] == "ERROR" else Role.WARNING
        frames = [Frame(found[2], int(found[3]))]
        yield Block(
            role, lines[at], range(at, at + 1), (), "lint", "tslint", None, frames, found[4]
        )


@reads(r"^Code style issues found in ")
def prettier_check(lines: Lines, at: int) -> Iterator[Block]:
    """The files are listed above the verdict, as warnings."""

    def is_other(line: Line) -> bool:
        return line.level != "warning" or not _FILE.match(line.text)

    above = find_back(lines, at, is_other, 2_000)
    start = max(at - 2_000, 0) if above is None else above + 1
    files = lines[start:at]
    yield Block(
        Role.FAILURE,
        lines[at],
        range(start, at + 1),
        [*files[:10], lines[at]],
        "lint",
        "prettier",
        frames=[Frame(line.text) for line in files[:1]],
        reproduce=command(
            "npx", "prettier", "--check", then=files[0].text if len(files) == 1 else "."
        ),
    )


@reads(r"^\S+: \w*Error: .*\(\d+:\d+\)$")
def prettier_syntax_error(lines: Lines, at: int) -> Iterator[Block]:
    found = _PRETTIER_ERROR.match(lines[at].text)
    if found and lines[at].level == "error" and is_source_row(text_at(lines, at + 1)):
        end = block_end(lines, at + 1, lambda line: not is_source_row(line.text), 20)
        frames = [Frame(found[1], int(found[3]))]
        yield Block(
            Role.FAILURE, lines[at], range(at, end), (), "compile", "prettier", None, frames
        )


FORMATS = (stylish, eslint_crash, tslint, prettier_check, prettier_syntax_error)
