"""Tell the lines of a long message that say why something failed from those that do not."""

from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern

_SCORE_BY_WORDING = {
    "absent": 2.0,
    "refused": 2.0,
    "wrong": 1.5,
    "negation": 1.5,
    "exception": 1.5,
    "cannot": 1.0,
    "demand": 1.0,
}
_SAYS_WHY = frozenset(("absent", "refused", "wrong", "negation", "demand"))
_NOT_A_REASON = frozenset(
    ("advice", "progress", "count", "warning word", "echoed command", "will retry")
)
_SYSTEM_REASON = Pattern(
    r"(?i)^(?:reason|cause|detail): |^\W*(?:class ')?\w+(?:error|exception)(?:\(|'>: )"
    r"|already in use|no space left|out of memory|\bOOM\b|\berrno\b|os error \d"
    r"|syntax error|not a valid"
    r"|\b(?:status|code|http)\W{1,3}[45]\d\d\b|\b[45]\d\d (?:client|server) error"
)
_HEDGES = Pattern(
    r"(?i)\b(?:might|may be|if you|if this|consider|please|to (?:fix|enable|disable))\b"
)


def gives_reason(text: str) -> bool:
    return not _SAYS_WHY.isdisjoint(wording_of(text)) or bool(_SYSTEM_REASON.search(text))


def reason_score(text: str) -> float:
    """Score how well a line gives a reason. A line that gives none, advises or guesses gets 0."""
    wording = wording_of(text)
    if (" " not in text and "(" not in text) or not _NOT_A_REASON.isdisjoint(wording):
        return 0
    score: float = sum(_SCORE_BY_WORDING.get(name, 0) for name in wording)
    if _SYSTEM_REASON.search(text):
        score += 2
    return score if score and not _HEDGES.search(text) else 0
