"""A patch is offered exactly as it was printed or made, or not at all."""

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.patches import files_of
from bot.report.scrubbing import Scrubber

MAX_PATCH_LENGTH = 30_000

_UNUSABLE = Pattern(r"(?:^|[^*])\*\*\*(?:[^*]|$)|`{17}|(?i:<!--\s*whyred)|\xa0")
"""Matches what makes a patch unusable: a `***` mask from GitHub or whyred, text that a Markdown
block cannot hold unchanged, or a non-breaking space, which copying can turn into a plain one."""


def offered_patch(finding: Finding, scrub: Scrubber) -> str:
    """Return the finding's patch, unless it was redacted or cut, or a report would alter it.

    A report shows no control or zero-width character, so only JSON has a patch that holds one.
    """
    patch = finding.patch or ""
    if not 0 < len(patch) <= MAX_PATCH_LENGTH:
        return ""
    lines = patch.removesuffix("\n").split("\n")
    unsigned = [line[1:] for line in lines]
    if scrub.lines(lines) != lines or scrub.lines(unsigned) != unsigned or _UNUSABLE.search(patch):
        return ""
    terminated = "\n".join([*lines, ""])
    return terminated if files_of(terminated) else ""
