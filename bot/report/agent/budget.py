"""Share out the room: to the tiers in order, and within a tier by turn."""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from bot.report.text import counted, listed

MAX_CHARACTERS = 12_000
_ROOM_FOR_LAST_LINE = 300


class Tier(IntEnum):
    OPENING = auto()
    LEAD = auto()
    """The job, its step, and what the first few failures say."""
    LEAD_CORE = auto()
    """The lines nearest to their errors, their first tests, a short patch."""
    LAST_LINES = auto()
    MESSAGES = auto()
    """Of the other failures."""
    LEAD_EXCERPT = auto()
    NAMES = auto()
    RIVALS = auto()
    CORES = auto()
    TAIL = auto()
    PATCHES = auto()
    EXCERPTS = auto()
    REST = auto()


class Item(NamedTuple):
    """Lines that are shown together or not at all."""

    tier: Tier
    turn: float
    text: str
    noun: str = ""
    """What to call it, if it is left out."""
    number: int = 1
    under: "Item | None" = None
    """It makes no sense without that one."""
    line: tuple[str, int] | None = None
    """The job and the line of its log, which is shown only once."""
    is_caption: bool = False
    """It makes no sense with nothing under it."""


def spend(items: Iterable[Item], unseen_failures: int) -> tuple[str, Counter[str]]:
    """The text, in the order of the items, and a count of what it lacks."""
    items = list(items)
    room = MAX_CHARACTERS - _ROOM_FOR_LAST_LINE
    taken: dict[int, Item] = {}
    quoted: dict[tuple[str, int], Item] = {}
    order = {id(item): at for at, item in enumerate(items)}
    left: Counter[str] = Counter(failure=unseen_failures)
    for item in sorted(items, key=lambda item: (item.tier, item.turn)):
        twin = quoted.get(item.line) if item.line else None
        if twin and order[id(twin)] < order[id(item)]:
            continue
        # A line belongs with its failure, though the step's end may have had it first.
        cost = len(item.text) - (len(twin.text) if twin else -1)
        if cost <= room and (item.under is None or id(item.under) in taken):
            room -= cost
            taken.pop(id(twin), None)
            taken[id(item)] = item
            quoted |= {item.line: item} if item.line else {}
        elif item.noun and not twin:
            left[item.noun] += item.number
    used = {id(item.under) for item in taken.values()}
    shown = (item for item in items if id(item) in taken)
    lines = [item.text for item in shown if not item.is_caption or id(item) in used]
    if lost := [_counted(number, noun) for noun, number in left.items() if number]:
        lines += "", f"Left out for lack of room: {listed(lost, len(lost))}. The log has them."
    return "\n".join(lines), left


def _counted(number: int, noun: str) -> str:
    return f"{number:,} patches" if noun == "patch" and number > 1 else counted(number, noun)
