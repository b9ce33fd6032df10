"""Find the secrets that the data files beside it describe, and long random strings."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pkgutil import get_data

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.names import PUBLIC_KEYS
from bot.diagnosis.redaction.values import CHECKS, Span, looks_random

_WORD = Pattern(r"(?:\\[nrt]|%(?:25)?[\dA-Fa-f]{2}|\[[\d;]*m)?([\w+/.~-]{24,}=*)")
_PIECE = Pattern(r"(?:(?:[a-z]{2,}\d?|v\d|\d{3,})[/_-]+|/)*([\w+/-]*?=*)(?:/[a-z]{3,})*/?$")
_PUBLIC = Pattern(
    r"(?i:\bsha-?\d+[:=-] ?|\bh1:|(?:md5|digest|checksum|hash|etag|id(?:-2)?)\W+)\x00"
    r"|\x00(?:sha\d+-|_?_Z|_R|AAAA[BC]3Nza)|\$\x00s"
)
"""Digests, ids, mangled names and public keys, in what precedes a word, NUL, and the word."""


@cache
def _entries() -> dict[str, dict[str, str]]:
    entries = tomllib.loads(_read("shapes.toml"))
    entries["parts"]["public-key"] = PUBLIC_KEYS
    for commands, *options in _rows("options.txt"):
        cues = commands.replace("+", " ")
        for option in options:
            # A short option's value may follow it directly.
            between = "[ =]*" if len(option) == 2 and option[0] == "-" else "[ =:]+"
            pattern = rf"\b(?:{cues})[\w.-]*<words>{option}{between}<argument>"
            shape = {"cues": cues, "pattern": pattern, "value": "argument but no path"}
            entries[f"{commands} {option}"] = shape
    for vendor, least, *prefixes in _rows("vendors.txt"):
        rest = rf"[\w+.~-]{{{least}}}(?:[\w+/.~-]*[\w+/~-])?=*"
        starts = "|".join(rf"\Q{prefix}\E" for prefix in prefixes)
        pattern = rf"(?:\b|_|<escape>)((?:{starts}){rest})"
        entries[vendor] = {"cues": "|".join(prefixes).lower(), "pattern": pattern, "value": "token"}
    return entries


@cache
def _shapes_by_cue() -> dict[str, list[str]]:
    shapes: dict[str, list[str]] = {}
    parts = _entries()["parts"]
    for name, entry in _entries().items():
        cues = entry["cues"].replace("<names>", parts["names"]) if entry is not parts else ""
        for cue in filter(None, cues.split("|")):
            shapes.setdefault(cue, []).append(name)
    return shapes


@cache
def _pattern(source: str) -> Pattern:
    for name, part in _entries()["parts"].items():
        source = source.replace(f"<{name}>", part)
    return Pattern(source)


def _rows(name: str) -> Iterator[list[str]]:
    return filter(None, (line.partition("#")[0].split() for line in _read(name).split("\n")))


def _read(name: str) -> str:
    return (get_data(__package__, name) or b"").decode().replace("\r", "")


def shaped_secrets(text: str) -> Iterator[Span]:
    lowered = text.lower()
    shapes = _shapes_by_cue()
    for name in {name for cue in shapes if cue in lowered for name in shapes[cue]}:
        shape = _entries()[name]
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
