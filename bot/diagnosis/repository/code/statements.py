"""Find the lines of a statement that is written over several, by its brackets."""

from collections.abc import Iterable, Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.outline import code_in, is_code, lines_around

MAX_STATEMENT_LINES = 40

_OPENS_LITERAL = Pattern(r"(?:\w|(?:[=(\[,:]|return|^)\s*(?:(?:new |&)?[A-Z][\w:]* )?)\{$")
_OPENS_BLOCK = Pattern(r"(?:\{|=>|->|\bdo|\|)$")


def balance_of(lines: Iterable[str], path: str) -> int:
    """Return how many more brackets the lines open than they close."""
    code = "".join(code_in(line, path) for line in lines if is_code(line))
    return sum(map(code.count, "{([")) - sum(map(code.count, "})]"))


def statement_from(lines: Sequence[str], start: int, path: str) -> range:
    """Return the indexes of this line and of those that continue it, up to any block among them.

    The body of a callback is left out, since its own lines would be reported.
    """
    depth, last = 0, min(start + MAX_STATEMENT_LINES, len(lines)) - 1
    for index in range(start, last):
        code = code_in(lines[index], path)
        depth += balance_of([lines[index]], path)
        is_chained = not depth and lines[index + 1].lstrip().startswith((".", "?."))
        opens_block = _OPENS_BLOCK.search(code) and not _OPENS_LITERAL.search(code)
        if opens_block or (depth <= 0 and not is_chained):
            return range(start, index + 1)
    return range(start, last + 1)


def statement_around(lines: Sequence[str], index: int, path: str) -> range:
    """Return the indexes of the statement, from the line that opens any list around this line."""
    whole = statement_from(lines, next(lines_around(lines, index), index), path)
    return whole if index in whole else statement_from(lines, index, path)
