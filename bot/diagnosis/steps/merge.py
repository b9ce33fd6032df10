"""The merge that a pull request's job tested, as its checkout step printed it.

GitHub can make that merge on a later commit of the base branch than the API gives.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.patterns import BytesPattern, Pattern
from bot.diagnosis.steps.step import Step

_CHECKOUT_ACTION = Pattern(r"(?i)^[\w.-]+/[\w./-]*checkout[\w.-]*@\S+$")
_COMMIT = rb"(?:[0-9a-f]{64}|[0-9a-f]{40})"
_MERGE_LINE = BytesPattern(rb"HEAD is now at [0-9a-f]+ Merge %b into %b\b" % (_COMMIT, _COMMIT))


class Merge(NamedTuple):
    head: str
    base: str


def merge_tested(steps: Sequence[Step]) -> Merge | None:
    """None if no checkout step printed a merge, or if two printed different ones."""
    checkouts = (step for step in steps if _is_checkout(step))
    merges = {merge for step in checkouts for merge in _merges_in(step)}
    return merges.pop() if len(merges) == 1 else None


def _is_checkout(step: Step) -> bool:
    if "checkout" not in step.title.lower() or step.runs_script:
        return False
    return bool(_CHECKOUT_ACTION.match(step.command))


def _merges_in(step: Step) -> Iterator[Merge]:
    # A full fetch prints a line for each branch, so the bytes are searched and not the lines.
    for piece in step.pieces:
        for found in _MERGE_LINE.finditer(piece.data, len(piece.data)):
            head, _, base = found[0].decode().split()[-3:]
            yield Merge(head, base)
