"""Helpers for plain text: make untrusted text printable, cut it, and format counts and lists."""

import unicodedata
from collections.abc import Sequence

from bot.diagnosis.describe.shortening import cut as cut
from bot.diagnosis.describe.shortening import shortened as shortened
from bot.diagnosis.patterns import Pattern

_ESCAPE_SEQUENCE = Pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
_LINE_BREAKS = frozenset("\n\r\v\f\x85\u2028\u2029")
_INVISIBLE_CATEGORIES = frozenset({"Cc", "Cf"})


def printable(text: str) -> str:
    """Return the text as one line, with no escape sequence or invisible character but tabs.

    That covers control, zero-width and bidirectional characters. Line breaks become spaces.
    """
    if text.isprintable():
        return text
    text = _ESCAPE_SEQUENCE.sub("", text.encode(errors="replace").decode())
    return "".join(
        " " if char in _LINE_BREAKS else char
        for char in text
        if char == "\t"
        or char in _LINE_BREAKS
        or unicodedata.category(char) not in _INVISIBLE_CATEGORIES
    )


def cut_middle(text: str, width: int) -> str:
    """Shorten a name to `width` characters. Both ends stay, since both tell it from others."""
    if len(text) <= width:
        return text
    end_length = width // 3
    return f"{text[: width - end_length - 1]}…{text[-end_length:]}"


def cut_bytes(text: str, size: int) -> str:
    """Shorten the text to `size` bytes of UTF-8, including the three bytes of the ellipsis."""
    encoded = text.encode()
    return text if len(encoded) <= size else encoded[: size - 3].decode(errors="ignore") + "…"


def cut_start(text: str, width: int) -> str:
    """Shorten a path to `width` characters. The end stays, since it says the most."""
    if len(text) <= width:
        return text
    end = text[1 - width :]
    return "…" + end[max(end.find("/"), 0) :]


def capitalised(text: str) -> str:
    """Make the first letter a capital. Unlike `str.capitalize`, this leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    """Return a count such as `1 test` or `1,200 tests`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], limit: int, total: int = 0) -> str:
    """List up to `limit` names, as in `a, b and c` or `a, b and 7 more`.

    `total` is how many there are in all, if `names` holds only some of them.
    """
    shown = list(names[:limit])
    if rest := max(total, len(names)) - len(shown):
        shown.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def dotted(*parts: str) -> str:
    """Join the parts that are not empty with a middle dot."""
    return " · ".join(filter(None, parts))


def paragraphs(*parts: str) -> str:
    """Join the parts that are not empty with a blank line."""
    return "\n\n".join(filter(None, parts))
