"""Find PEM private keys: whole, on one line, escaped, or cut so that a marker is missing."""

from collections.abc import Iterator

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.values import Span, looks_encoded

_MARKER = Pattern(r"-{4,5} ?(BEGIN|END) [A-Z\d ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}")
_BASE64 = Pattern(r"(?:\\+[nr]|%0[AD])*([A-Za-z\d+/]{16,}=*|[A-Za-z\d+/]+=+)")
_ONLY_BASE64 = Pattern(r"(?:[A-Za-z\d+/=\s]|\\+[nr])+$")
_LAST_WORD = Pattern(r"(?:^|\s|\\n)([A-Za-z\d+/=]{4,})(?:\r?\n[^\n]*|\s*|(?:\\+[nr])+)$")
_KEY_START = Pattern(
    # PKCS #1 and #8, elliptic curves, Ed25519, OpenSSH, and a PEM file that was encoded again.
    r"MI[A-Za-z\d+/]{4}IBA[AD]|MIG.AgE[AB]|MH[cQ]CAQEE|MC4CAQAw|b3BlbnNzaC1rZXktdjE|LS0tLS1CRUdJTi"
)
_LINE_WIDTHS = (64, 70, 76)
_GAP = 200
"""This many characters may lie between a key's lines: timestamps, prefixes, encryption headers."""


def private_keys(text: str) -> Iterator[Span]:
    markers = list(_MARKER.finditer(text)) if "PRIVATE KEY" in text else []
    start, begun = 0, False
    for marker in markers:
        part, ends = text[start : marker.start()], marker[1] == "END"
        if begun and ends and _is_key_body(part):
            yield start, marker.start()
        else:
            yield from _key_lines(part, start, begun=begun, ends=ends)
        start, begun = marker.end(), not ends
    if begun or (len(text) >= 60 and max(map(len, text.split()), default=0) >= 60):
        yield from _key_lines(text[start:], start, begun=begun, ends=False)


def _is_key_body(part: str) -> bool:
    """Return whether the text between two markers is a key, and not code that names both."""
    return bool(_ONLY_BASE64.match(part)) or any(
        len(word[1]) >= 40 for word in _BASE64.finditer(part)
    )


def _key_lines(part: str, offset: int, *, begun: bool, ends: bool) -> Iterator[Span]:
    """Yield the lines that clearly belong to a key, and doubtful ones after them or after BEGIN.

    `begun` says that a BEGIN marker precedes `part`, and `ends` that an END marker follows it.
    """
    next_line_limit = _GAP if begun else -1
    for match in _BASE64.finditer(part):
        word, start, end = match[1], match.start(1), match.end(1)
        if part[end : end + 1].strip() not in ("", "\\", '"', "'", "%", ",", "…"):
            continue
        continues_key = start <= next_line_limit and (
            len(word) in _LINE_WIDTHS or looks_encoded(word) or _is_padded(word)
        )
        if continues_key or _is_key_line(word, part[start - 1 : start]):
            next_line_limit = end + _GAP
            yield offset + start, offset + end
    tail = max(len(part) - _GAP, 0)
    last = _LAST_WORD.search(part[tail:]) if ends else None
    if last and (next_line_limit >= len(part) or _is_padded(last[1]) or looks_encoded(last[1])):
        yield offset + tail + last.start(1), offset + tail + last.end(1)


def _is_padded(word: str) -> bool:
    return word.endswith("=") and len(word) % 4 == 0


def _is_key_line(word: str, before: str) -> bool:
    if len(word) < 60:
        return False
    # A diff's plus sign joins the word. A digest (`sha384-…`) has a line's width too.
    has_line_width = len(word) in _LINE_WIDTHS or (word[0] == "+" and len(word) - 1 in _LINE_WIDTHS)
    return bool(_KEY_START.match(word)) or (
        has_line_width and before != "-" and looks_encoded(word)
    )
