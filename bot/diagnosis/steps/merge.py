"""Read from the checkout step which merge commit a pull request's job tested.

GitHub can make that merge on a later commit of the base branch than the API gives.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.patterns import BytesPattern, Pattern
from bot.diagnosis.steps.step import Step

_CHECKOUT_ACTION = Pattern(r"(?i)^[\w.-]+/[\w./-]*checkout[\w.-]*@\S+$")
_COMMIT = rb"(?:[0-9a-f]{64}|[0-9a-f]{40})"
_MERGE_LINE = BytesPattern(rb"HEAD is now at [0-9a-f]+ Merge %b into %b\b" % (_COMMIT, _COMMIT))


class TestedMerge(NamedTuple):
    head: str
    base: str


def merge_tested(steps: Sequence[Step]) -> TestedMerge | None:
    """Return the merge that the checkout steps printed, or None if they printed none or several."""
    checkouts = (step for step in steps if _is_checkout(step))
    merges = {merge for step in checkouts for merge in _merges_in(step)}
    return merges.pop() if len(merges) == 1 else None


def _is_checkout(step: Step) -> bool:
    if "checkout" not in step.title.lower() or step.runs_script:
        return False
    return bool(_CHECKOUT_ACTION.match(step.command))


def _merges_in(step: Step) -> Iterator[TestedMerge]:
    # A full fetch prints a line for each branch, so the bytes are searched and not the lines.
    for piece in step.pieces:
        for match in _MERGE_LINE.finditer(piece.data, len(piece.data)):
            head, _, base = match[0].decode().split()[-3:]
            yield TestedMerge(head, base)
