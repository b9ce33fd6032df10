"""Find the secrets that known patterns describe, and long random strings.

The patterns come from `shapes.toml`, `vendors.txt` and `options.txt` in this folder, which
`make index` gathers in the index.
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
"""Matches digests, ids, mangled names and public keys, which look random but are not secret.

It is applied to the text before a word, a NUL, and the start of the word.
"""


@cache
def _cues() -> tuple[WordSet, list[int]]:
    """Return the cue words of all rules, and for each cue the index of its rule."""
    cued = [(cue, index) for index, cues in enumerate(tool_index()["secret cues"]) for cue in cues]
    return WordSet([cue.encode() for cue, _ in cued]), [index for _, index in cued]


@cache
def _pattern_parts() -> dict[str, str]:
    return dict(tool_index()["secret parts"])


@cache
def _pattern(source: str) -> Pattern:
    for name, part in _pattern_parts().items():
        source = source.replace(f"<{name}>", part)
    return Pattern(source)


def pattern_secrets(text: str) -> Iterator[Span]:
    """Yield the spans of the secrets that the rules describe, trying only the rules with a cue."""
    cues, rule_of_cue = _cues()
    present = cues.indexes_found_in(text.lower().encode(errors="replace"))
    for index in sorted({rule_of_cue[cue] for cue in present}):
        rule = tool_index()["secret shapes"][index]
        confirm, unless = CHECKS[rule.get("value", "literal")], rule.get("unless")
        for match in _pattern(rule["pattern"]).finditer(text):
            quote = match[1][0] if match[1][0] in "\"'" else ""
            value, start = match[1][len(quote) :].removesuffix(quote), match.start(1) + len(quote)
            if confirm(value) and not (unless and _pattern(unless).search(match[0])):
                yield start, start + len(value)


def random_strings(text: str) -> Iterator[Span]:
    if not any(len(word) >= 24 for word in text.split()):
        return
    for match in _WORD.finditer(text):
        word, start = match[1].rstrip("."), match.start(1)
        spans = list(_random_parts(word, start, "./"))
        if spans and not _PUBLIC.search(f"{text[max(start - 16, 0) : start]}\0{word[:12]}"):
            yield from spans


def _random_parts(word: str, offset: int, separators: str) -> Iterator[Span]:
    """Yield the random parts between dots, or the random segments of a part that is a path."""
    for part in word.split(separators[0]):
        piece = _PIECE.match(part) if len(part) >= 24 else None
        if piece and looks_random(piece[1], alone=piece[1] == word):
            yield offset + piece.start(1), offset + piece.end(1)
        elif piece and separators[1:] and "/" in part:
            yield from _random_parts(part, offset, separators[1:])
        offset += len(part) + 1
