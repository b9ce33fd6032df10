"""A message whole: the rest that its tool wrapped, or the values under a bare heading."""

from itertools import takewhile

from bot.diagnosis.parse.shapes.choice import is_value, said_in
from bot.diagnosis.parse.shapes.frames import place_in
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MOST_LINES = 6
_WRAPS_FROM = 55
"""A shorter line was not broken for its width."""
_BARE_WORDS = 8
_GUTTER = Pattern(r"(?:E|#|│|>>|\|)(?: +|$)")
_COMPARISON = Pattern(r"(?i)assert|expect|equal|mismatch|differ|match")
_DANGLES = Pattern(r"(?:,| (?:a|an|and|but|by|for|from|in|is|of|or|that|the|to|was|with))$")
_NEXT_FAILURE = Pattern(r"\S+:\d+: \w*Failure$")
_DIFFERS = Pattern(r"[-+] ?[^-+\s]")


def continuation(headline: Line, lines: Lines) -> list[tuple[Line, str]]:
    """The lines of a block that go on with its headline, each with its text without a gutter."""
    later = [line for line in lines if line.number > headline.number][: 3 * _MOST_LINES]
    said = said_in(list(takewhile(lambda line: not _NEXT_FAILURE.match(line.text), later)))
    below = [(line, text) for line in said if (text := _bare(line.text))]
    text = headline.text
    values = [row for row in below[:_MOST_LINES] if is_value(row[1]) and not row[1].endswith(":")]
    values = [row for row in values if not _is_said(row[1], text)]
    if values and _COMPARISON.search(text) and (text.count(" ") < _BARE_WORDS or text[-1] == ":"):
        changes = [row for row in below if _DIFFERS.match(row[1]) and not is_value(row[1])]
        changes = [row for row in changes if row[1][1:].strip() not in text]
        return (changes if _DIFFERS.match(values[0][1]) else values)[:_MOST_LINES]
    if text.endswith(":"):
        near = [row for row in below if row[0].number <= headline.number + _MOST_LINES + 1]
        return list(takewhile(lambda row: not row[1].startswith("@@ "), near))
    rest, previous = [], headline
    for line, words in below[:_MOST_LINES]:
        dangles = _DANGLES.search(previous.text)
        broken = len(previous.text) >= _WRAPS_FROM and not previous.text.endswith((".", "]", ")"))
        broken = broken or previous.text.endswith(" but was")
        placed = place_in(words)
        opens = (
            (words[0].isupper() and not dangles)
            or ": " in words[:16]
            or words.partition(" ")[0].endswith(":")
            or words[0] in "+-*=>}"
            or (placed and not placed.lead)
        )
        if line.number != previous.number + 1 or not broken or opens or is_value(words):
            break
        rest.append((line, words))
        previous = line
    return rest


def _is_said(value: str, headline: str) -> bool:
    shown = value.partition(": ")[2].strip("'\",")
    return len(shown) > 3 and shown in headline


def _bare(text: str) -> str:
    gutter = _GUTTER.match(text)
    return " ".join(text[gutter.end() if gutter else 0 :].split())
