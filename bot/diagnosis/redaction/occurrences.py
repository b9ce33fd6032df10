"""Find a known secret in a text: as it is, escaped, in base64, or shortened by a test runner."""

from binascii import b2a_base64  # The base64 module takes longer to import.
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from bot.diagnosis.patterns import Pattern, lazy_re
from bot.diagnosis.redaction.masks import Secret
from bot.diagnosis.redaction.values import Span

_LONGEST_ESCAPED = 500
"""A longer secret is searched for only verbatim and by its longest word."""
_SHORTEST_PART = 5
_SHORTEST_BASE64 = 10
_CONTEXT_CHARS = 100
_ELLIPSES = ("...", "…")
_OTHER_ESCAPES = {
    " ": r"|\+",
    "\t": r"|\\+t",
    "'": r"""|'"'"'|'\\''|''""",
    '"': '|""',
    "$": r"|\$\$",
}
"""These escapes occur in a form's body, a string, a shell's or SQL's quotes, and a makefile."""

# These patterns are safe in `re`: they see only a few characters, or are possessive.
_ALPHANUMERIC = lazy_re(r"[A-Za-z0-9]++")
_ENDS_WITH_ESCAPE = lazy_re(r"(?:\\[nrt]|%[0-9A-Fa-f]{2}|\\u[0-9a-f]{4})\Z")
_LINE_NUMBER_BEFORE = lazy_re(r"(?:\.\w{1,4}[:(]|line )\Z")
_PATH = lazy_re(r"""(?:[\w./-]|\\(?![n"'])|::)*+""")
_SOURCE_NAME = lazy_re(r"\.[A-Za-z]|::|_|^[\w.-]++[/\\]")
"""Matches a file extension, a module, a test's id, an identifier, or a relative path."""


class MaskingScope(Enum):
    """Where an occurrence of a secret's text is masked."""

    ANYWHERE = auto()
    WORDS = auto()
    """It is not masked within a longer word or number."""
    ALONE = auto()
    """It is also not masked in a file's path, an identifier or a test's id, or as a line number."""


class KnownSecret:
    """Finds the occurrences of one secret."""

    def __init__(self, text: str, secret: str, scope: MaskingScope) -> None:
        """Prepare to search for `text`, which is `secret` or one of its lines."""
        self._text, self._secret, self._scope = text, secret, scope
        self._longest_word = max(_ALPHANUMERIC.findall(text), key=len, default="")
        """Escaping never changes this word, so a text without it holds no escaped form."""

    def occurrences(self, text: str) -> Iterator[Secret]:
        if self._longest_word in text:
            for start, end in self._whole_spans(text):
                before = text[max(start - _CONTEXT_CHARS, 0) : start]
                after = text[end : end + _CONTEXT_CHARS]
                if self._is_in_scope(before, after):
                    yield Secret(start, end, self._secret)
        for encoded in self._base64_forms:
            yield from (Secret(*span, self._secret) for span in _spans_of(encoded, text))
        if self._scope is MaskingScope.ANYWHERE:
            yield from (Secret(*span, self._secret) for span in self._shortened_spans(text))

    def _whole_spans(self, text: str) -> Iterator[Span]:
        yield from _spans_of(self._text, text)
        if len(self._text) > _LONGEST_ESCAPED:
            if len(self._longest_word) >= 2 * _SHORTEST_PART:
                yield from _spans_of(self._longest_word, text)
        elif self._longest_word != self._text:
            yield from ((match.start(), match.end()) for match in self._escaped.finditer(text))

    def _is_in_scope(self, before: str, after: str) -> bool:
        if self._scope is MaskingScope.ANYWHERE:
            return True
        if _ENDS_WITH_ESCAPE.search(before):
            before = ""
        if _ALPHANUMERIC.match(before[-1:]) or _ALPHANUMERIC.match(after):
            return False
        if self._scope is MaskingScope.WORDS:
            return True
        is_line_number = self._text.isdigit() and _LINE_NUMBER_BEFORE.search(before)
        return not is_line_number and not _is_in_source_name(before, after)

    def _shortened_spans(self, text: str) -> Iterator[Span]:
        """Yield the secret's ends where a tool such as pytest put an ellipsis for its middle."""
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
        """A pattern for the text with each character in any form, as tools escape differently."""
        return Pattern("".join(map(_forms_of, self._text)))

    @cached_property
    def _base64_forms(self) -> list[str]:
        """For each of three alignments, the base64 characters that depend on the secret alone."""
        data = self._text.encode(errors="replace")
        forms = []
        for shift, start in ((0, 0), (1, 2), (2, 3)):
            encoded = b2a_base64(bytes(shift) + data).decode()
            forms.append(encoded[start : (shift + len(data)) * 4 // 3])
        return [form for form in forms if len(form) >= _SHORTEST_BASE64]


def _is_in_source_name(before: str, after: str) -> bool:
    """Return whether the word between the texts is part of a path or name in code, not of a URL."""
    start, end = _path_at_start(before[::-1])[::-1], _path_at_start(after)
    name = f"{start}word{end}"
    return not name.startswith("//") and after[:1] != "@" and bool(_SOURCE_NAME.search(name))


def _path_at_start(text: str) -> str:
    return match[0] if (match := _PATH.match(text)) else ""


def _forms_of(character: str) -> str:
    """Return a pattern that matches the character in plain or in any escaped form."""
    if _ALPHANUMERIC.match(character):
        return character
    data, units = character.encode(), character.encode("utf-16-be")
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in data)
    as_bytes = "".join(rf"\\+x{byte:02x}" for byte in data)
    in_json = "".join(rf"\\+u{units[i : i + 2].hex()}" for i in range(0, len(units), 2))
    others = _OTHER_ESCAPES.get(character, "")
    return rf"(?:(?i:{percent}|{as_bytes}|{in_json})|&#?\w+;{others}|\\*\x{{{ord(character):x}}})"


def _spans_of(part: str, text: str) -> Iterator[Span]:
    start = text.find(part)
    while start >= 0:
        yield start, start + len(part)
        start = text.find(part, start + len(part))
