"""A patch is offered exactly as it was printed or made, or not at all."""

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.patches import files_of
from bot.report.scrubbing import Scrubber

MAX_PATCH_LENGTH = 30_000

_UNFIT = Pattern(r"(?:^|[^*])\*\*\*(?:[^*]|$)|`{17}|(?i:<!--\s*whyred)|\xa0")
"""GitHub's mask and ours, what a block of Markdown cannot hold unchanged, and the non-breaking
space, which can become a plain one when it is copied from a page."""


def offered_patch(finding: Finding, scrub: Scrubber) -> str:
    """Empty if a redaction or a cut has touched the patch, or if a report would have to alter it.

    A report shows no control or zero-width character, so only JSON has a patch that holds one.
    """
    patch = finding.patch or ""
    if not 0 < len(patch) <= MAX_PATCH_LENGTH:
        return ""
    lines = patch.removesuffix("\n").split("\n")
    unsigned = [line[1:] for line in lines]
    if scrub.lines(lines) != lines or scrub.lines(unsigned) != unsigned or _UNFIT.search(patch):
        return ""
    whole = "\n".join([*lines, ""])
    return whole if files_of(whole) else ""
