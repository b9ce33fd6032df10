"""The places that still use a removed name or path, and the patch that fixes them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.diagnosis.model import Location
from bot.diagnosis.repository.code.code_text import Codebase
from bot.diagnosis.repository.editing import patch_for
from bot.diagnosis.repository.messages.absences import missing_in_finding
from bot.diagnosis.repository.subject import FailureInContext

MAX_USES = 50


class StaleUse(NamedTuple):
    """A place that still uses a removed name or path."""

    path: str
    row: int
    """The zero-based index of the line."""
    column: int
    old: str
    new: str | None
    """The replacement for `old`, or None if it is not certain. It may span several lines."""

    @property
    def location(self) -> Location:
        return Location(self.path, self.row + 1)


def reported_locations(subjects: Iterable[FailureInContext]) -> list[Location]:
    """Return the locations of these failures, except in files that the repository lacks."""
    places = (
        place
        for subject in subjects
        for place in subject.places
        if not subject.snapshot.tree.lacks(place.path)
    )
    return list(dict.fromkeys(places))


def peers_missing(subject: FailureInContext, name: str) -> list[FailureInContext]:
    """Return the step's other failures that miss the same name.

    They all get one patch that fixes them all, since overlapping patches could not all be applied.
    """
    alike = (
        peer
        for peer in subject.peers
        if (missing := missing_in_finding(peer)) and missing.name == name
    )
    return [subject.for_peer(peer) for peer in alike]


def locations_of_uses(
    uses: Iterable[StaleUse], name: str, reported: Sequence[Location], codebase: Codebase
) -> tuple[Location, ...]:
    """Return the locations that still use the name.

    The `reported` locations come first, except those whose line is known not to contain the name.
    """

    def may_have_name(place: Location) -> bool:
        if (file := codebase.file(place.path)) is None:
            return True
        return bool(place.line) and name in "".join(file.lines[(place.line or 0) - 1 : place.line])

    locations = dict.fromkeys(use.location for use in uses)
    first = [place for place in reported if place in locations or may_have_name(place)]
    return tuple(dict.fromkeys([*first, *locations]))[:MAX_USES]


def patch_of(uses: Iterable[StaleUse], codebase: Codebase) -> str | None:
    """Return the patch for the uses whose replacement is certain.

    Return None if there is no such use, or if one of their files cannot be patched.
    """
    by_path: dict[str, list[StaleUse]] = defaultdict(list)
    for use in set(uses):
        if use.new is not None:
            by_path[use.path].append(use)
    patches = []
    for path, certain in sorted(by_path.items()):
        if (file := codebase.file(path)) is None:
            return None
        lines: dict[int, str] = {}
        for use in sorted(certain, reverse=True):
            line = lines.get(use.row, file.lines[use.row])
            lines[use.row] = f"{line[: use.column]}{use.new}{line[use.column + len(use.old) :]}"
        edits = {row + 1: line.split("\n") if line.strip() else [] for row, line in lines.items()}
        patches.append(patch_for(codebase.snapshot, path, edits))
    return "".join(filter(None, patches)) if patches and all(patches) else None
