"""Choose the items that fit into the agent's text: tier by tier, and by turn within a tier."""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from bot.report.text import counted, listed

MAX_CHARACTERS = 12_000
_ROOM_FOR_LAST_LINE = 300


class Tier(IntEnum):
    """The priority of an item. Earlier tiers get room first."""

    OPENING = auto()
    LEAD = auto()
    """The job, its step, and the messages of the first few failures."""
    LEAD_CORE = auto()
    """For those failures, the lines nearest to the error, the first tests and a short patch."""
    LAST_LINES = auto()
    MESSAGES = auto()
    """The messages of the other failures."""
    LEAD_EXCERPT = auto()
    NAMES = auto()
    RIVALS = auto()
    CORES = auto()
    TAIL = auto()
    PATCHES = auto()
    EXCERPTS = auto()
    REST = auto()


class TextItem(NamedTuple):
    """Lines that are shown together or not at all."""

    tier: Tier
    turn: float
    """The item's priority within its tier. Lower numbers get room first."""
    text: str
    noun: str = ""
    """What the last line calls the item if it is left out, such as `test`."""
    amount: int = 1
    """How many of `noun` the item holds."""
    parent: "TextItem | None" = None
    """The item that this one belongs to, and without which it is not shown."""
    line: tuple[str, int] | None = None
    """The job and the number of the log line that it quotes. Each line is shown only once."""
    is_caption: bool = False
    """A caption is shown only if some item under it is shown."""


def fit_items(items: Iterable[TextItem], unlisted_failures: int) -> tuple[str, Counter[str]]:
    """Return the text of the items that fit, in their given order, and counts of the rest."""
    items = list(items)
    room = MAX_CHARACTERS - _ROOM_FOR_LAST_LINE
    taken: dict[int, TextItem] = {}
    taken_by_line: dict[tuple[str, int], TextItem] = {}
    position = {id(item): index for index, item in enumerate(items)}
    left_out: Counter[str] = Counter(failure=unlisted_failures)
    for item in sorted(items, key=lambda item: (item.tier, item.turn)):
        duplicate = taken_by_line.get(item.line) if item.line else None
        if duplicate and position[id(duplicate)] < position[id(item)]:
            continue
        cost = len(item.text) + 1  # With its line break.
        if duplicate:
            # A log line belongs with its failure, so it replaces the copy in the step's end.
            cost -= len(duplicate.text) + 1
        if cost <= room and (item.parent is None or id(item.parent) in taken):
            room -= cost
            if duplicate:
                taken.pop(id(duplicate), None)
            taken[id(item)] = item
            if item.line:
                taken_by_line[item.line] = item
        elif item.noun and not duplicate:
            left_out[item.noun] += item.amount
    parents = {id(item.parent) for item in taken.values()}
    shown = (item for item in items if id(item) in taken)
    lines = [item.text for item in shown if not item.is_caption or id(item) in parents]
    if counts := [_counted(number, noun) for noun, number in left_out.items() if number]:
        lines += "", f"Left out for lack of room: {listed(counts, len(counts))}. The log has them."
    return "\n".join(lines), left_out


def _counted(number: int, noun: str) -> str:
    return f"{number:,} patches" if noun == "patch" and number > 1 else counted(number, noun)
