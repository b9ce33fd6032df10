"""The masks that stand for secrets, numbered where equal masks would make values look equal.

A number says only in which order the values first appear. That order is known only when the whole
text is, so until then a mask carries a tag: one private-use character, which no cut can split.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from bot.diagnosis.patterns import lazy_re

MASK = "***"
_TAGS = range(0x100000, 0x10FFFE)
# These patterns are linear in `re`, because their repeats are possessive.
_TAG = lazy_re("[\U00100000-\U0010fffd]")
_ANY_MASK = lazy_re(rf"\*{{3,}}+(?:{_TAG.pattern}|([1-9][0-9]{{0,2}}+)(?![0-9]))?")
_STRAY_TAG = lazy_re(rf"(?<!\*\*\*){_TAG.pattern}")
_QUOTED_MASK = lazy_re(r"""["'`<]\*\*\*\\?["'`>]""")
_DIGITS = lazy_re(r"[0-9]*+")


class Secret(NamedTuple):
    start: int
    end: int
    value: str
    """Equal values get the same number. An empty value gets no number."""


def as_stars(text: str) -> str:
    """Replace the masks' numbers and tags by stars, so that no pattern takes them for a value."""
    return _ANY_MASK.sub(lambda mask: "*" * len(mask[0]), text) if MASK in text else text


def without_stray_tags(text: str) -> str:
    """Replace tag characters that the log itself contains, so that they do not become numbers."""
    return _STRAY_TAG.sub("?", text)


def without_numbers(text: str) -> str:
    """Remove the masks' numbers and tags, so that every secret looks the same in a fingerprint."""
    return _ANY_MASK.sub(lambda mask: "*" * mask[0].count("*"), text) if MASK in text else text


class Masks:
    """The masks of texts that are read together. It holds their secrets, so never store it."""

    def __init__(self) -> None:
        self._tags: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._tags)

    def put(self, text: str, secrets: Iterable[Secret]) -> str:
        """Replace each run of adjoining secrets by a tagged mask on each of its lines."""
        pieces: list[str] = []
        copied_to = 0
        for start, end, value in _merged_secrets(text, list(secrets)):
            mask = MASK + self._tag(value)
            lines = text[start:end].split("\n")
            masked = "\n".join(mask if line.strip() else line for line in lines)
            pieces += text[copied_to:start], masked
            copied_to = end
        return "".join(pieces) + text[copied_to:]

    def numbering(self, whole: str) -> Callable[[str], str]:
        """Return a function that turns the tags in any part of `whole` into numbers.

        A lone secret gets no number, unless it could be compared with a value masked earlier.
        """
        issued = set(self._tags.values())
        tags = [tag for tag in dict.fromkeys(_TAG.findall(whole)) if tag in issued]
        numbers = dict.fromkeys(tags, "")
        if len(tags) > 1 or _QUOTED_MASK.search(whole):
            taken = set(_ANY_MASK.findall(whole))
            free = (number for number in map(str, count(1)) if number not in taken)
            numbers = dict(zip(tags, free, strict=False))
        table = str.maketrans(numbers)
        return lambda text: text.translate(table)

    def _tag(self, value: str) -> str:
        if value and value not in self._tags and len(self._tags) < len(_TAGS):
            self._tags[value] = chr(_TAGS[len(self._tags)])
        return self._tags.get(value, "")


def _merged_secrets(text: str, secrets: list[Secret]) -> Iterator[Secret]:
    """Merge adjoining secrets, with the masks they touch and digits that would read as a number."""
    if not secrets:
        return
    masks = {Secret(mask.start(), mask.end(), mask[0]) for mask in _ANY_MASK.finditer(text)}
    # Of secrets with the same start, the longest comes first. Equal spans keep their order.
    ordered = sorted([*secrets, *masks], key=lambda secret: (secret.start, -secret.end))
    runs: list[tuple[list[Secret], int]] = []
    for secret in ordered:
        if runs and secret.start <= runs[-1][1]:
            members, end = runs.pop()
        else:
            members, end = [], 0
        members.append(secret)
        if secret.end > end:
            digits = None if secret in masks else _DIGITS.match(text, secret.end)
            end = digits.end() if digits else secret.end
        runs.append((members, end))
    for members, end in runs:
        if not masks.issuperset(members):
            first = members[0]
            yield first if first.end == end else Secret(first.start, end, text[first.start : end])
