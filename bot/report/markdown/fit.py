"""Shorten a report in stages, until GitHub will take it and its first screen is short."""

from collections.abc import Callable, Iterable, Iterator
from math import ceil
from typing import Literal, NamedTuple

from bot.diagnosis.patterns import Pattern

MAX_COMMENT_CHARACTERS = 65_535
MAX_CHECK_BYTES = 65_535
MAX_SCREEN_LINES = 24
SCREEN_COLUMNS = 110
"""About this many characters fit on a line of a comment on GitHub."""

# Markup that takes no room on the screen: a link's address, HTML tags, backticks and the like.
_MARKUP = Pattern(r"\]\(https?:[^)]*\)|</?(?:a|b|code|details|summary|sub)(?: href=\S+)?>|[`*\\]")


class DetailLimits(NamedTuple):
    """The limits on what a report contains at one stage of shortening, whether folded or not."""

    max_detailed: int
    """Entries with their excerpt and next steps."""
    max_titles: int = 0
    """Further entries that get one line each."""
    max_rows: int = 0
    max_excerpt_lines: int = 30
    width: int = 400
    max_names: int = 3
    """Tests, places and groups of jobs that are named for each entry."""
    max_job_links: int = 0
    """Jobs that get a link of their own under each entry."""
    max_patch_length: int = 0
    """The length in characters of the longest patch that is shown."""


SMALLEST = DetailLimits(max_detailed=1, max_excerpt_lines=3, width=120, max_names=1)
"""Every field has a bounded width, so that this stage fits whatever the input."""


class ScreenLimits(NamedTuple):
    """The limits on what is visible before the reader unfolds anything."""

    sections: int
    """This many sections have their first entry open."""
    lines: int = 0
    """An open entry shows this many lines of its excerpt."""
    roomy: bool = False
    """Lists of tests, short tables, short patches and a hunk's context are open too."""
    entries: int = 6
    """This many entries are shown in detail. The rest get one line each, in one fold."""
    shows_extras: bool = True
    """Remarks and a model's reading are open."""
    hunk: Literal["whole", "brief", "folded"] = "whole"
    """How much of a change's lines is open under its sentence."""
    title_only: bool = False
    """An open entry shows only its title, and its body is folded."""


CLOSED = ScreenLimits(0, shows_extras=False)
_TITLE_ONLY = ScreenLimits(1, entries=1, shows_extras=False, title_only=True)
_SCREENS = (
    *(ScreenLimits(3, lines, roomy=True) for lines in (18, 12, 9)),
    ScreenLimits(3, 6),
    *(ScreenLimits(2, lines) for lines in (9, 6)),
    ScreenLimits(1, 9, roomy=True),
    *(ScreenLimits(1, lines) for lines in (12, 9, 7, 5, 3)),
    *(ScreenLimits(1, lines, hunk="brief") for lines in (5, 3, 2)),
    *(ScreenLimits(1, lines, hunk="folded") for lines in (7, 3)),
    ScreenLimits(1, 3, entries=3, hunk="folded"),
    ScreenLimits(1, 3, entries=2, shows_extras=False, hunk="folded"),
    ScreenLimits(1, 0, entries=1, shows_extras=False, hunk="folded"),
)


def fit(
    render: Callable[[DetailLimits], str],
    stages: Iterable[DetailLimits],
    fits: Callable[[str], bool],
) -> str:
    """Return the text of the first stage that fits, or else that of `SMALLEST`."""
    return next(filter(fits, map(render, stages)), None) or render(SMALLEST)


def fit_comment(
    render: Callable[[DetailLimits, ScreenLimits], str], stages: Iterable[DetailLimits]
) -> str:
    """Return the fullest text that fits a comment, folded until it is short on the screen."""

    def on_one_screen(detail: DetailLimits) -> str:
        texts = (render(detail, screen) for screen in _SCREENS)
        short = (text for text in texts if sum(_heights(text)) <= MAX_SCREEN_LINES)
        return next(short, None) or render(detail, _TITLE_ONLY)

    return fit(on_one_screen, stages, fits_comment)


def fits_comment(text: str) -> bool:
    # GitHub limits "characters". UTF-16 units are the strictest reading of that.
    return len(text.encode("utf-16-le")) // 2 <= MAX_COMMENT_CHARACTERS


def fits_check(text: str) -> bool:
    return len(text.encode()) <= MAX_CHECK_BYTES


def _heights(markdown: str) -> Iterator[int]:
    """Yield the rows on screen of each line outside the folds. Prose wraps, but code does not."""
    fence, fold_depth = "", 0
    for line in markdown.split("\n"):
        ticks = line[: len(line) - len(line.lstrip("`"))]
        if fence or (len(ticks) >= 3 and line[len(ticks) :].isalpha()):
            if not fence:
                fence = ticks
            elif line == fence:
                fence = ""
            if not fold_depth:
                yield 1
        elif line == "</details>":
            fold_depth -= 1
        else:
            if not fold_depth and not line.startswith("<!--"):
                yield ceil(len(_MARKUP.sub(lambda _: "", line)) / SCREEN_COLUMNS)
            if line.startswith("<details>"):
                fold_depth += 1
