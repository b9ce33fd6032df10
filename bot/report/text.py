"""Plain text: making a stranger's text printable, and the small grammar of counts and lists."""

import unicodedata
from collections.abc import Sequence

from bot.diagnosis.describe.shortening import cut as cut
from bot.diagnosis.describe.shortening import shortened as shortened
from bot.diagnosis.patterns import Pattern

_ESCAPE_SEQUENCE = Pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
_BREAKS = frozenset("\n\r\v\f\x85\u2028\u2029")
_UNSEEN = frozenset({"Cc", "Cf"})


def printable(text: str) -> str:
    """One line, without escape sequences, control, zero-width or bidirectional characters."""
    if text.isprintable():
        return text
    text = _ESCAPE_SEQUENCE.sub("", text.encode(errors="replace").decode())
    return "".join(
        " " if char in _BREAKS else char
        for char in text
        if char == "\t" or char in _BREAKS or unicodedata.category(char) not in _UNSEEN
    )


def cut_middle(text: str, width: int) -> str:
    """At most `width` characters of a name, both of whose ends tell it from others."""
    end = width // 3
    return text if len(text) <= width else f"{text[: width - end - 1]}…{text[-end:]}"


def cut_bytes(text: str, size: int) -> str:
    encoded = text.encode()
    return text if len(encoded) <= size else encoded[: size - 3].decode(errors="ignore") + "…"


def cut_start(text: str, width: int) -> str:
    """At most `width` characters of a path, whose end says the most."""
    if len(text) <= width:
        return text
    end = text[1 - width :]
    return "…" + end[max(end.find("/"), 0) :]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int, total: int = 0) -> str:
    """`a, b and c`, or `a, b and 7 more`. `total` counts names that were not given, too."""
    shown = list(names[:most])
    if rest := max(total, len(names)) - len(shown):
        shown.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def dotted(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
