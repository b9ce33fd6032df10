"""Shorten a report in stages until GitHub will take it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

MAX_COMMENT_CHARACTERS = 65_535
MAX_CHECK_BYTES = 65_535


@dataclass(frozen=True, slots=True, kw_only=True)
class Detail:
    """How much one stage shows."""

    causes: int
    """Causes with their excerpt and next steps."""
    titles: int = 0
    """Further causes that get one line each."""
    lines: int = 30
    width: int = 400
    names: int = 3
    """Tests, places and groups of jobs that are named for each cause."""
    links: int = 0
    """Jobs that get a link of their own under each cause."""


SMALLEST = Detail(causes=1, lines=3, width=120, names=1)
"""Every field has a bounded width, so that this stage fits whatever the input."""


def fit(
    render: Callable[[Detail], str], stages: Iterable[Detail], fits: Callable[[str], bool]
) -> str:
    return next(filter(fits, map(render, stages)), None) or render(SMALLEST)


def fits_comment(text: str) -> bool:
    # In UTF-16 units, the strictest reading of "characters".
    return len(text.encode("utf-16-le")) // 2 <= MAX_COMMENT_CHARACTERS


def fits_check(text: str) -> bool:
    return len(text.encode()) <= MAX_CHECK_BYTES
