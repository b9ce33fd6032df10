"""Catch2, which names a test and its sections between two rulers, above all their failures."""

from collections.abc import Iterator
from itertools import pairwise

from bot.diagnosis.parse.blocks import Block, Frame, Role, find_back, reads
from bot.diagnosis.parse.spans import filled, number, text_at, texts
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_FAILED = Pattern(r"(.+?)[:(](\d{1,9})\)?: FAILED:")
_THROWN = ("due to", "explicitly")
_ALWAYS_FAILS = Pattern(r"\w+\( (?:0|false) \)$")
_RULERS = ("-" * 40, "=" * 40, "." * 40)
_MAX_LINES, _SHOWN, _TITLE_WITHIN = 60, 12, 200


def _is_ruler(line: Line) -> bool:
    return line.text.startswith(_RULERS)


def _titles(lines: Lines, at: int) -> list[Line]:
    lower = find_back(lines, at, lambda line: line.text.startswith(_RULERS[0]), _TITLE_WITHIN)
    upper = None if lower is None else find_back(lines, lower, _is_ruler, _SHOWN)
    return [] if lower is None or upper is None else filled(lines, upper + 1, lower)


@reads(r"(?::\d+|\(\d+\)): FAILED:$")
def catch2(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _FAILED.match(lines[at].text)):
        return
    # A doubled line end, as on Windows, puts a blank line after every line.
    gap = 1 if text_at(lines, at + 1) else 2
    end = at + gap
    while end - at < _MAX_LINES and text_at(lines, end) and not _is_ruler(lines[end]):
        end += gap
    said = filled(lines, at + 1, end)[:_SHOWN]
    pairs = pairwise(said)
    # `FAIL(0)` and `REQUIRE(false)` say nothing, unless a message comes with them.
    leads = (*_THROWN, "with message") if said and _ALWAYS_FAILS.match(said[0].text) else _THROWN
    thrown = [below for line, below in pairs if line.text.startswith(leads)]
    telling = (line for line in thrown or said if any(map(str.isalpha, line.text)))
    titles = _titles(lines, at)
    yield Block(
        Role.FAILURE,
        next(telling, lines[at]),
        range(at, min(end, len(lines))),
        [*titles, lines[at], *said],
        "test",
        "catch2",
        " / ".join(texts(titles)) or None,
        [Frame(found[1], number(found[2]))],
        identity=texts(said[:4]),
    )
