"""Find the secrets that the data files beside it describe, and long random strings.

`make index` gathers those files in the index.
"""

from collections.abc import Iterator
from functools import cache

from bot.diagnosis.cues import WordSet
from bot.diagnosis.index import tool_index
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.values import CHECKS, Span, looks_random

_WORD = Pattern(r"(?:\\[nrt]|%(?:25)?[\dA-Fa-f]{2}|\[[\d;]*m)?([\w+/.~-]{24,}=*)")
_PIECE = Pattern(r"(?:(?:[a-z]{2,}\d?|v\d|\d{3,})[/_-]+|/)*([\w+/-]*?=*)(?:/[a-z]{3,})*/?$")
_PUBLIC = Pattern(
    r"(?i:\bsha-?\d+[:=-] ?|\bh1:|(?:md5|digest|checksum|hash|etag|id(?:-2)?)\W+)\x00"
    r"|\x00(?:sha\d+-|_?_Z|_R|AAAA[BC]3Nza)|\$\x00s"
)
"""Digests, ids, mangled names and public keys, in what precedes a word, NUL, and the word."""


@cache
def _cues() -> tuple[WordSet, list[int]]:
    """The cues of all shapes, and the position of each one's shape."""
    cued = [(cue, at) for at, cues in enumerate(tool_index()["secret cues"]) for cue in cues]
    return WordSet([cue.encode() for cue, _ in cued]), [at for _, at in cued]


@cache
def _parts() -> dict[str, str]:
    return dict(tool_index()["secret parts"])


@cache
def _pattern(source: str) -> Pattern:
    for name, part in _parts().items():
        source = source.replace(f"<{name}>", part)
    return Pattern(source)


def shaped_secrets(text: str) -> Iterator[Span]:
    cues, shapes = _cues()
    for at in sorted({shapes[cue] for cue in cues.held_by(text.lower().encode(errors="replace"))}):
        shape = tool_index()["secret shapes"][at]
        confirm, unless = CHECKS[shape.get("value", "literal")], shape.get("unless")
        for found in _pattern(shape["pattern"]).finditer(text):
            quote = found[1][0] if found[1][0] in "\"'" else ""
            value, start = found[1][len(quote) :].removesuffix(quote), found.start(1) + len(quote)
            if confirm(value) and not (unless and _pattern(unless).search(found[0])):
                yield start, start + len(value)


def random_strings(text: str) -> Iterator[Span]:
    for found in _WORD.finditer(text) if any(len(word) >= 24 for word in text.split()) else ():
        word, at = found[1].rstrip("."), found.start(1)
        spans = list(_random_parts(word, at, "./"))
        if spans and not _PUBLIC.search(f"{text[max(at - 16, 0) : at]}\0{word[:12]}"):
            yield from spans


def _random_parts(word: str, at: int, separators: str) -> Iterator[Span]:
    """The parts between dots, and if such a part is a path, its segments."""
    for part in word.split(separators[0]):
        piece = _PIECE.match(part) if len(part) >= 24 else None
        if piece and looks_random(piece[1], alone=piece[1] == word):
            yield at + piece.start(1), at + piece.end(1)
        elif piece and separators[1:] and "/" in part:
            yield from _random_parts(part, at, separators[1:])
        at += len(part) + 1
