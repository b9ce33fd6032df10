"""Find a known secret in a text: as it is, escaped, in base64, or shortened by a test runner."""

from binascii import b2a_base64  # base64 takes longer to import
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from bot.diagnosis.patterns import Pattern, lazy_re
from bot.diagnosis.redaction.masks import Secret
from bot.diagnosis.redaction.values import Span

_LONGEST_ESCAPED = 500
"""A longer secret is found by its longest word, and as it is."""
_SHORTEST_PART = 5
_SHORTEST_BASE64 = 10
_NEAR = 100
_ELLIPSES = ("...", "…")
_OTHER_ESCAPES = {
    " ": r"|\+",
    "\t": r"|\\+t",
    "'": r"""|'"'"'|'\\''|''""",
    '"': '|""',
    "$": r"|\$\$",
}
"""In a form's body, in a string, in a shell's or SQL's quotes, and in a makefile."""

# These see only the few characters beside a secret, or are possessive.
_ALPHANUMERIC = lazy_re(r"[A-Za-z0-9]++")
_ENDS_WITH_ESCAPE = lazy_re(r"(?:\\[nrt]|%[0-9A-Fa-f]{2}|\\u[0-9a-f]{4})\Z")
_LINE_NUMBER_BEFORE = lazy_re(r"(?:\.\w{1,4}[:(]|line )\Z")
_PATH = lazy_re(r"""(?:[\w./-]|\\(?![n"'])|::)*+""")
_SOURCE_NAME = lazy_re(r"\.[A-Za-z]|::|_|^[\w.-]++[/\\]")
"""A file's ending, a module, a test's id, an identifier, or a relative path."""


class Reach(Enum):
    """Where a text counts as the secret."""

    ANYWHERE = auto()
    WORDS = auto()
    """Not within a longer word or number."""
    ALONE = auto()
    """Nor as a part of a file's path, an identifier or a test's id, nor as a line's number."""


class Needle:
    def __init__(self, text: str, secret: str, reach: Reach) -> None:
        """`text` is the secret, or one of its lines."""
        self._text, self._secret, self._reach = text, secret, reach
        self._longest_word = max(_ALPHANUMERIC.findall(text), key=len, default="")
        """No escaping changes it, so a text without it needs no closer look."""

    def occurrences(self, text: str) -> Iterator[Secret]:
        if self._longest_word in text:
            for start, end in self._whole(text):
                before, after = text[max(start - _NEAR, 0) : start], text[end : end + _NEAR]
                if self._is_within_reach(before, after):
                    yield Secret(start, end, self._secret)
        for encoded in self._in_base64:
            yield from (Secret(*span, self._secret) for span in _spans_of(encoded, text))
        if self._reach is Reach.ANYWHERE:
            yield from (Secret(*span, self._secret) for span in self._shortened(text))

    def _whole(self, text: str) -> Iterator[Span]:
        yield from _spans_of(self._text, text)
        if len(self._text) > _LONGEST_ESCAPED:
            if len(self._longest_word) >= 2 * _SHORTEST_PART:
                yield from _spans_of(self._longest_word, text)
        elif self._longest_word != self._text:
            yield from ((found.start(), found.end()) for found in self._escaped.finditer(text))

    def _is_within_reach(self, before: str, after: str) -> bool:
        if self._reach is Reach.ANYWHERE:
            return True
        before = "" if _ENDS_WITH_ESCAPE.search(before) else before
        if _ALPHANUMERIC.match(before[-1:]) or _ALPHANUMERIC.match(after):
            return False
        if self._reach is Reach.WORDS:
            return True
        is_line_number = self._text.isdigit() and _LINE_NUMBER_BEFORE.search(before)
        return not is_line_number and not _is_in_source_name(before, after)

    def _shortened(self, text: str) -> Iterator[Span]:
        """pytest and others print a long value's ends, with an ellipsis for its middle."""
        head, tail = self._text[:_SHORTEST_PART], self._text[-_SHORTEST_PART:]
        if head not in text and tail not in text:
            return
        for start, end in (span for dots in _ELLIPSES for span in _spans_of(dots, text)):
            first = text.rfind(head, max(start - len(self._text), 0), start)
            if first >= 0 and self._text.startswith(text[first:start]):
                yield first, start
            last = text.find(tail, end, end + len(self._text))
            if last >= 0 and self._text.endswith(text[end : last + len(tail)]):
                yield end, last + len(tail)

    @cached_property
    def _escaped(self) -> Pattern:
        """Tools differ in which characters they escape, so each may stand in any of its forms."""
        return Pattern("".join(map(_forms_of, self._text)))

    @cached_property
    def _in_base64(self) -> list[str]:
        """For each alignment, the characters that the secret alone decides."""
        data = self._text.encode(errors="replace")
        forms = (
            b2a_base64(bytes(shift) + data).decode()[
                (0, 2, 3)[shift] : (shift + len(data)) * 4 // 3
            ]
            for shift in range(3)
        )
        return [form for form in forms if len(form) >= _SHORTEST_BASE64]


def _is_in_source_name(before: str, after: str) -> bool:
    """Whether the word between the two is a part of a place in the code. An address is none."""
    start, end = _path_at_start(before[::-1])[::-1], _path_at_start(after)
    name = f"{start}word{end}"
    return not name.startswith("//") and after[:1] != "@" and bool(_SOURCE_NAME.search(name))


def _path_at_start(text: str) -> str:
    return found[0] if (found := _PATH.match(text)) else ""


def _forms_of(character: str) -> str:
    if _ALPHANUMERIC.match(character):
        return character
    data, units = character.encode(), character.encode("utf-16-be")
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in data)
    as_bytes = "".join(rf"\\+x{byte:02x}" for byte in data)
    in_json = "".join(rf"\\+u{units[at : at + 2].hex()}" for at in range(0, len(units), 2))
    others = _OTHER_ESCAPES.get(character, "")
    return rf"(?:(?i:{percent}|{as_bytes}|{in_json})|&#?\w+;{others}|\\*\x{{{ord(character):x}}})"


def _spans_of(part: str, text: str) -> Iterator[Span]:
    at = text.find(part)
    while at >= 0:
        yield at, at + len(part)
        at = text.find(part, at + len(part))
