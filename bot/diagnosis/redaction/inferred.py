"""Infer the secrets behind a log's masks, to mask them in source code shown beside the log too.

A declared secret is known only while its log is read, and a diff is read later. Nothing of the
secret is kept in between, so the masks in the quoted lines are the only clue.
"""

from collections.abc import Iterator, Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.declared import DeclaredSecrets
from bot.diagnosis.redaction.masks import MASK, without_numbers
from bot.diagnosis.redaction.values import is_odd, mixes_letters_and_digits

_MARGIN = " \t>|│+0123456789"
"""Tracebacks, code frames and a shell's trace put these characters before a line of source."""
_OTHER_STARS = Pattern(
    r"\*{4,}|make(?:\[\d+\])?: \*\*\* |\*\*\*(?:Failed|Exception|Timeout|Not Run|Skipped)"
    r"|\*\*\* [^*\n]+ \*\*\*:?(?: terminated)?$"
)
"""Matches stars that are no mask: a rule, the marks of make and CTest, or `*** FAILED ***`."""
_SOURCE_LOCATION = Pattern(r"(?:^|\s)(?:file://)?[\w./\\*-]+\.\w+(?::\d+|\(\d+,)")
"""A mask in a source file's path stands for a folder's name, which the repository shows anyway."""
_WORDS = (Pattern(r"""[^\s"'`()\[\]{},;=…]+\(?"""), Pattern(r"[\w+-]+\(?"))
"""The first allows the punctuation that a password may have. The second splits a URL into parts."""
_QUOTED_WORD = Pattern(r"""["'`]([\w-]{8,})["'`]""")


def inferred_secrets(quoted: Sequence[str], source: Sequence[str]) -> DeclaredSecrets:
    """Return the values in the `source` lines that may be masked in the `quoted` lines."""
    masked = [line for line in dict.fromkeys(map(without_numbers, quoted)) if _has_mask(line)]
    if not masked:
        return DeclaredSecrets()
    certain = [
        value for line in masked for row in source for value in _values_under_masks(line, row)
    ]
    # A secret is masked everywhere, so a word that is quoted unmasked cannot be one.
    in_clear = "\n".join(quoted)
    possible = [word for row in source for word in odd_words(row) if word not in in_clear]
    return DeclaredSecrets(("SECRET", value) for value in (*certain, *possible))


def _has_mask(line: str) -> bool:
    return MASK in line and MASK in _OTHER_STARS.sub("", _SOURCE_LOCATION.sub(" ", line))


def _values_under_masks(line: str, row: str) -> list[str]:
    """Return what `row` of source has where `line` has masks, or nothing if the two differ."""
    first, *between, last = line.lstrip(_MARGIN).rstrip().split(MASK)
    rest = row.lstrip(_MARGIN).rstrip()
    if not first or not rest.startswith(first) or not rest.endswith(last):
        return []
    rest, values = rest.removeprefix(first).removesuffix(last), []
    for part in filter(None, between):
        value, separator, rest = rest.partition(part)
        if not separator:
            return []
        values.append(value)
    return [*values, rest]


def odd_words(row: str) -> Iterator[str]:
    """Yield the words that could be a secret. A word before a bracket is a function's name."""
    words = (match[0] for pattern in _WORDS for match in pattern.finditer(row))
    yield from (word for word in words if not word.endswith("(") and is_odd(word))
    strings = (match[1] for match in _QUOTED_WORD.finditer(row))
    yield from filter(mixes_letters_and_digits, strings)
