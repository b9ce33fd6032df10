"""The secrets to mask in a report. GitHub masks its own in the log, but in no artifact.

Their values are not known here. So they are inferred from the log's masks, and if the job was given
any, every word that looks like a password is masked too.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from bot.diagnosis.junit.matching import last_part_of
from bot.diagnosis.junit.results import ReportedCase
from bot.diagnosis.junit.runners import cleaned_lines
from bot.diagnosis.model import Diagnosis
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import MASK, DeclaredSecrets
from bot.diagnosis.redaction.inferred import inferred_secrets, odd_words
from bot.diagnosis.redaction.masks import Secret

MAX_MASKED_LINES = 100
MAX_COMPARED_LINES = 3_000
"""This many of the reports' lines are compared with the log's masked ones."""

_CODE = Pattern(
    r"^\s*at \S+ ?\(.*\)$|[\w.$]+(?:Error|Exception|Failure)\b"
    r"|[\w./\\@-]+\.[a-z]{1,6}(?::\d+|$|::)"
)
"""Matches a frame, an exception's type or a file's path, where digits are part of a name."""
_WORD = Pattern(r"\w+")


def secrets_for(
    diagnosis: Diagnosis, failed: Sequence[ReportedCase], declared: DeclaredSecrets | None
) -> DeclaredSecrets:
    quoted = _quoted_in(diagnosis)
    known = _secrets_under_masks(quoted, failed)
    if declared is None:
        return known
    known = declared.including(known)
    if not declared.has_unknown_secrets:
        return known
    # A test's parameters can hold a secret, but the rest of its name is from the source.
    names = (f"{case.classname} {case.method}" for case in failed)
    return _WithPasswordLikeWords(known, "\n".join([*quoted, *names]))


class _WithPasswordLikeWords(DeclaredSecrets):
    def __init__(self, known: DeclaredSecrets, in_clear: str) -> None:
        """`in_clear` has the words that cannot be secrets, since GitHub would have masked them."""
        super().__init__()
        self._known = known
        self._in_clear = {word[0] for word in _WORD.finditer(in_clear)}

    def secrets_in(self, text: str) -> Iterator[Secret]:
        yield from self._known.secrets_in(text)
        for word in {word for line in text.split("\n") for word in odd_words(_CODE.sub(" ", line))}:
            if not self._in_clear.issuperset(part[0] for part in _WORD.finditer(word)):
                yield from DeclaredSecrets([("SECRET", word)]).secrets_in(text)


def _quoted_in(diagnosis: Diagnosis) -> list[str]:
    quoted = [
        text
        for finding in diagnosis.findings
        for text in (
            finding.message,
            *map(last_part_of, finding.tests),
            *(row.text for row in finding.excerpt),
        )
    ]
    return [*quoted, *(row.text for step in diagnosis.steps for row in (*step.around, *step.tail))]


def _secrets_under_masks(quoted: Sequence[str], failed: Sequence[ReportedCase]) -> DeclaredSecrets:
    """Return what the reports have in the place of the log's masks."""
    masked = [text for text in quoted if MASK in text][:MAX_MASKED_LINES]
    if not masked:
        return DeclaredSecrets()
    texts = (text for case in failed for text in (case.name, case.message, case.text))
    lines = (line for text in texts for line in cleaned_lines(text))
    without_frames = (line for line in lines if not line.lstrip().startswith("at "))
    source = list(dict.fromkeys(islice(without_frames, MAX_COMPARED_LINES)))
    return inferred_secrets([*masked, *(text for text in quoted if MASK not in text)], source)
