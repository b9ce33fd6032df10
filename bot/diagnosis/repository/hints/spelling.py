"""Suggest the names that may have been meant in place of one that does not exist."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import islice

MAX_COMPARED = 2000
MAX_NAME_CHARS = 60
MIN_TYPO_SIMILARITY = 0.8
MIN_SIMILARITY = 0.75
MIN_PART_CHARS = 6


def typo_correction(name: str, names: Iterable[str]) -> str | None:
    """Return the name in `names` of which `name` is most likely a typo, or None.

    A name with other digits, or with `un`, `pre` or `post` in front, means something else.
    """
    excluded = (name, f"un{name}", f"pre{name}", f"post{name}")
    candidates = (
        other for other in names if other not in excluded and _digits(other) == _digits(name)
    )
    ranked = _ranked_by_similarity(name, candidates)
    return next((other for similarity, other in ranked if similarity >= MIN_TYPO_SIMILARITY), None)


def similar_names(name: str, names: Iterable[str]) -> list[str]:
    """Return the names that resemble `name`, contain it or are part of it, most similar first."""
    return [
        other
        for similarity, other in _ranked_by_similarity(name, names)
        if similarity >= MIN_SIMILARITY
        or _is_part(*sorted((_normalized(name), _normalized(other)), key=len))
    ]


def _ranked_by_similarity(name: str, names: Iterable[str]) -> list[tuple[float, str]]:
    short = (other for other in dict.fromkeys(names) if len(other) <= MAX_NAME_CHARS)
    matcher, ranked = SequenceMatcher(b=_normalized(name)), []
    for other in islice(short, MAX_COMPARED):
        matcher.set_seq1(_normalized(other))
        # `quick_ratio` is an upper bound of the slow `ratio`, and rules most names out.
        ranked.append((matcher.ratio() if matcher.quick_ratio() >= MIN_SIMILARITY else 0.0, other))
    return sorted(ranked, reverse=True)


def _is_part(short: str, long: str) -> bool:
    return len(short) >= MIN_PART_CHARS and short in long


def _normalized(name: str) -> str:
    return "".join(filter(str.isalnum, name[:MAX_NAME_CHARS].lower()))


def _digits(name: str) -> str:
    return "".join(filter(str.isdigit, name[:MAX_NAME_CHARS]))
