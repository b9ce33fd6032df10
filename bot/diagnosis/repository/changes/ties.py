"""The tie between a failure and an edit, before it is redacted and becomes a `Change`."""

from itertools import pairwise
from typing import NamedTuple

from bot.diagnosis.model import ChangeDetail, ChangeReason, Location
from bot.diagnosis.repository.diff import DiffRow, Edit, Suspects


class Tie(NamedTuple):
    """A checked fact that links a failure to an edit. Fields mean the same as in `Change`."""

    reason: ChangeReason
    detail: ChangeDetail | None
    edit: Edit
    row: DiffRow | None = None
    """The exact line of the edit that the failure points at, if there is one."""
    subject: str = ""
    before: str = ""
    after: str = ""
    uses: tuple[Location, ...] = ()
    patch: str | None = None


def tie_to_adjacent_edits(
    reason: ChangeReason,
    detail: ChangeDetail | None,
    suspects: Suspects,
    pointed_at: Suspects | None = None,
) -> Tie | None:
    """Return one tie that covers all the suspects, or None if they lie apart.

    Edits that are only a line or two apart read as one change. Among separate edits there is no
    way to choose. The tie's row is the first in `pointed_at`, or else in `suspects`.
    """
    edits = sorted(suspects, key=lambda edit: edit.start)
    if not edits or not all(upper.is_just_above(lower) for upper, lower in pairwise(edits)):
        return None
    first = edits[0]
    merged = first if len(edits) == 1 else Edit(first.path, first.rows, first.start, edits[-1].end)
    return Tie(reason, detail, merged, next(iter((pointed_at or suspects).values())))


def tie_to_line(suspects: Suspects) -> Tie | None:
    """Return a tie to the edit of the failing line itself."""
    is_new = not any(edit.removed for edit in suspects)
    return tie_to_adjacent_edits("line", "added" if is_new else None, suspects)
