"""Find secrets in YAML's block scalars, whose value is on the lines below its name."""

from collections.abc import Iterator

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.names import Secrecy, secrecy_of
from bot.diagnosis.redaction.sentences import is_sentence
from bot.diagnosis.redaction.values import Span, is_odd, is_placeholder

_OPENING = Pattern(r"""([\w.-]+)["']?: +[|>][-+\d]{0,2}(?: +#.*)?\s*$""")
_MARGIN = Pattern(r"(?:E |[-+>] |\s*\d+ *[|│])?\s*")
"""Matches the indentation, with pytest's `E`, a diff's sign or a code frame's line number."""
_OTHER_LINE = Pattern(r"""["']?[\w. /-]+["']?:(?:\s|$)|---|[A-Z][a-z]+ \S+ """)
"""Matches a line that ends the scalar: the next key, the next document, or a tool's message."""


def block_scalars(text: str) -> Iterator[Span]:
    if ": |" not in text and ": >" not in text:
        return
    offset, key_column, indented, secrecy = 0, None, False, Secrecy.NONE
    for line in text.split("\n"):
        column = margin.end() if (margin := _MARGIN.match(line)) else 0
        value = line[column:].rstrip()
        if key_column is not None and value:
            # An excerpt's lines are redacted without their indentation, so there only the wording
            # shows whether a line belongs to the value.
            reads_as_value = not (indented or _OTHER_LINE.match(value) or is_sentence(value))
            indented = column > key_column
            if not indented and not reads_as_value:
                key_column = None
            elif _is_secret(value, secrecy):
                yield offset + column, offset + column + len(value)
        opening = _OPENING.search(line) if key_column is None else None
        if opening and (secrecy := secrecy_of(opening[1])) is not Secrecy.NONE:
            key_column, indented = column, False
        offset += len(line) + 1


def _is_secret(line: str, secrecy: Secrecy) -> bool:
    if is_placeholder(line) or "-----" in line:
        return False
    return secrecy is Secrecy.CERTAIN or (" " not in line and is_odd(line))
