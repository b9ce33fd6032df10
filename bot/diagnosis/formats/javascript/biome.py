"""Diagnostics drawn with box characters: Biome's, and those of oxlint, SWC and Rspack."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.javascript.frames import SOURCE_FILE
from bot.diagnosis.formats.spans import filled, number, skip_blank
from bot.diagnosis.patterns import Pattern

_HEADER = Pattern(
    r"^(?:(?:\./)?(\S+?)(?::(\d{1,9}):\d+)? )?([\w/]+) +(?:FIXABLE +|INTERNAL +)?━{3}"
)
_ORIGIN = Pattern(r"^(?:╭─|,-)\[(?:(.+):)?(\d{1,9}):\d+\]$")
_SCRIPT = Pattern(rf"{SOURCE_FILE}$")
_MESSAGE = Pattern(r"^(?:Error: +)?([×✖x⚠!]) (.+)")
_ERRORS = ("×", "✖", "x")


def _ends_biome(line: Line) -> bool:
    return "━━━" in line.text or line.text.startswith(("Checked ", "Found ")) or line.marked


@reads(r"^\S.* ━━━+$")
def biome(lines: Lines, at: int) -> Iterator[Block]:
    header = _HEADER.match(lines[at].text)
    first = skip_blank(lines, at + 1)
    if not header or first == len(lines) or lines[first].text[1:2] != " ":
        return
    mark = lines[first].text[0]
    if mark not in (*_ERRORS, "⚠", "!", "ℹ", "i"):
        return
    sums_up = "were emitted while" in lines[first].text
    end = first + 1 if sums_up else block_end(lines, first + 1, _ends_biome)
    rows = filled(lines, first + 1, end)
    pointed = [n for n in rows if n.text.startswith(">") or "│ -" in n.text or "│ +" in n.text]
    role = Role.WRAPPER if sums_up else Role.FAILURE if mark in _ERRORS else Role.WARNING
    yield Block(
        role,
        lines[first],
        range(at, end),
        [lines[at], lines[first], *pointed[:8]],
        "config" if header[3] in ("deserialize", "configuration") else "lint",
        "biome",
        frames=[Frame(header[1], number(header[2]))] if header[1] else [],
        message=lines[first].text[2:],
    )


@reads(r"^(?:╭─|,-)\[.*\d:\d+\]$")
def boxed_source(lines: Lines, at: int) -> Iterator[Block]:
    origin = _ORIGIN.match(lines[at].text)
    above = find_back(lines, at, lambda line: _MESSAGE.match(line.text), 3)
    said = None if above is None else _MESSAGE.match(lines[above].text)
    if above is None or not said or not origin or not _SCRIPT.search(origin[1] or ""):
        return
    last = block_end(lines, at + 1, lambda n: n.text.startswith(("╰─", "`--")) or not n.text, 60)
    end = block_end(lines, last, lambda line: not line.text.startswith(("╰─", "`--", "help:")), 3)
    names_rule = "): " in said[2].partition(" ")[0] + " "
    yield Block(
        Role.FAILURE if said[1] in _ERRORS else Role.WARNING,
        lines[above],
        range(above, end),
        lines[above:end][:12],
        "lint" if names_rule else "compile",
        "oxlint" if names_rule else "swc",
        frames=[Frame(origin[1], int(origin[2]))],
        message=said[2],
    )


FORMATS = (biome, boxed_source)
