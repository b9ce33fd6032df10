"""Helpers that all parsers use to move through lines. None reads past either end of the lines."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from bot.diagnosis.parse.blocks import Block, Role, block_end
from bot.diagnosis.patterns import BytesPattern, Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern, signs

_SEARCHED_CHARS = 1_000


def is_caller_output(text: str) -> bool:
    """Return whether the line comes from the program that ran the tool, such as make.

    The tool's report is then over, even if it was cut short.
    """
    return text.startswith(signs("caller"))


def is_chatter(text: str) -> bool:
    """Return whether the line is progress, debugging or bookkeeping output."""
    return bool(sign_pattern("chatter").match(text[:_SEARCHED_CHARS]))


def text_at(lines: Lines, index: int) -> str:
    """Return the text of the line at an index, or "" if the index is outside the lines."""
    return lines[index].text if 0 <= index < len(lines) else ""


def indexes_matching(
    wanted: BytesPattern, texts: Sequence[str], chars: int | None = _SEARCHED_CHARS
) -> Iterator[int]:
    """Yield the indexes of the texts whose first `chars` characters contain the pattern.

    One search of the joined texts is much quicker than a search of each.
    """
    rows = [text[:chars].encode(errors="replace") for text in texts]
    data, ends = b"\n".join(rows), list(accumulate(len(row) + 1 for row in rows))
    start = 0
    while start < len(data) and (match := wanted.search(data, start)):
        index = bisect_right(ends, match.start())
        yield index
        start = ends[index]


def skip_blank(lines: Lines, index: int, limit: int = 4) -> int:
    """Return the first index from `index` on that has text, skipping at most `limit` lines."""
    stop = min(len(lines), index + limit)
    while index < stop and not lines[index].text:
        index += 1
    return index


def non_blank_lines(lines: Lines, start: int, stop: int) -> list[Line]:
    """Return the lines from `start` up to `stop` that are not blank."""
    return [line for line in lines[start:stop] if line.text]


def in_log_order(*groups: Lines) -> list[Line]:
    """Return the lines of all groups without duplicates, in the log's order."""
    return sorted({line: None for group in groups for line in group}, key=lambda line: line.number)


def line_texts(lines: Lines) -> list[str]:
    return [line.text for line in lines]


def parse_line_number(digits: str | None) -> int | None:
    """Return the line number in an optional group. Tools print 0 for none, so that gives None."""
    return int(digits or 0) or None


def command_ending_in(*words: str, then: str) -> tuple[str, ...]:
    """Return `words` followed by `then`, a word from the log.

    The result is empty if that word is missing or could be mistaken for an option.
    """
    if not then or then.startswith(("-", "+", "@")):
        return ()
    return (*words, then)


def exact_name_pattern(name: str) -> str:
    """Return a regular expression that matches only this test name."""
    return "^" + "".join(f"\\{char}" if char in "\\.+*?()|[]{}^$" else char for char in name) + "$"


def index_of_ending(lines: Lines, start: int, ends: Pattern, limit: int = 200) -> int:
    """Return the index of the first line that `ends` matches, or that comes from the tool's caller.

    To keep parsing linear, either claim all the scanned lines, or let `ends` match the format's
    own trigger.
    """
    return block_end(
        lines, start, lambda line: is_caller_output(line.text) or ends.match(line.text), limit
    )


def index_after_matching(lines: Lines, start: int, belongs: Pattern, limit: int = 500) -> int:
    """Return the index after the run of lines that `belongs` matches."""
    return block_end(lines, start, lambda line: not belongs.match(line.text), limit)


def index_after_last_match(lines: Lines, start: int, stop: int, closes: Pattern) -> int | None:
    """Return the index after the last line before `stop` that `closes` matches."""
    backwards = range(stop - 1, start - 1, -1)
    return next((index + 1 for index in backwards if closes.match(lines[index].text)), None)


def first_matching_line(lines: Lines, wanted: Pattern) -> Line | None:
    return next((line for line in lines if wanted.match(line.text)), None)


def first_capture(lines: Lines, wanted: Pattern) -> str | None:
    """Return group 1 of the first line that matches."""
    return next((match[1] for line in lines if (match := wanted.match(line.text))), None)


def lines_not_matching(lines: Lines, unwanted: Pattern) -> list[Line]:
    """Return the lines that are not blank and do not match."""
    return [line for line in lines if line.text and not unwanted.match(line.text)]


def path_argument(word: str) -> str:
    """Return a path from the log in a form that no program mistakes for an option."""
    return f"./{word}" if word.startswith(("-", "+", "@")) else word


def noise_block(lines: Lines, start: int, end: int) -> Block:
    return Block(Role.NOISE, lines[start], range(start, max(end, start + 1)))
