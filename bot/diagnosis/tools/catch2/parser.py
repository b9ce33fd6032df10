"""Catch2, which names a test and its sections between two rulers, above all their failures."""

from collections.abc import Iterator
from itertools import pairwise

from bot.diagnosis.parse.blocks import Block, Frame, Role, find_back, reads
from bot.diagnosis.parse.spans import line_texts, non_blank_lines, parse_line_number, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_FAILED = Pattern(r"(.+?)[:(](\d{1,9})\)?: FAILED:")
_REASON_LABELS = ("due to", "explicitly")
_ALWAYS_FAILS = Pattern(r"\w+\( (?:0|false) \)$")
_RULERS = ("-" * 40, "=" * 40, "." * 40)
_MAX_LINES, _SHOWN_LINES, _TITLE_WITHIN = 60, 12, 200


def _is_ruler(line: Line) -> bool:
    return line.text.startswith(_RULERS)


def _titles(lines: Lines, index: int) -> list[Line]:
    lower = find_back(lines, index, lambda line: line.text.startswith(_RULERS[0]), _TITLE_WITHIN)
    upper = None if lower is None else find_back(lines, lower, _is_ruler, _SHOWN_LINES)
    return [] if lower is None or upper is None else non_blank_lines(lines, upper + 1, lower)


@reads(r"(?::\d+|\(\d+\)): FAILED:$")
def catch2(lines: Lines, index: int) -> Iterator[Block]:
    if not (match := _FAILED.match(lines[index].text)):
        return
    # A doubled line end, as on Windows, puts a blank line after every line.
    gap = 1 if text_at(lines, index + 1) else 2
    end = index + gap
    while end - index < _MAX_LINES and text_at(lines, end) and not _is_ruler(lines[end]):
        end += gap
    details = non_blank_lines(lines, index + 1, end)[:_SHOWN_LINES]
    pairs = pairwise(details)
    # `FAIL(0)` and `REQUIRE(false)` say nothing, unless a message comes with them.
    labels: tuple[str, ...] = _REASON_LABELS
    if details and _ALWAYS_FAILS.match(details[0].text):
        labels += ("with message",)
    reasons = [below for line, below in pairs if line.text.startswith(labels)]
    with_words = (line for line in reasons or details if any(map(str.isalpha, line.text)))
    titles = _titles(lines, index)
    yield Block(
        Role.FAILURE,
        next(with_words, lines[index]),
        range(index, min(end, len(lines))),
        [*titles, lines[index], *details],
        "test",
        "catch2",
        " / ".join(line_texts(titles)) or None,
        [Frame(match[1], parse_line_number(match[2]))],
        identity=line_texts(details[:4]),
    )
