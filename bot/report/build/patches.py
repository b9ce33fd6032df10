"""A patch is offered exactly as its tool printed it, or not at all."""

from typing import TYPE_CHECKING

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern
from bot.report.scrubbing import Scrubber

if TYPE_CHECKING:
    from unidiff.patch import PatchedFile

MAX_PATCH_LENGTH = 30_000

_UNFIT = Pattern(r"(?:^|[^*])\*\*\*(?:[^*]|$)|`{17}|(?i:<!--\s*whyred)")
"""GitHub's mask and ours, and what a block of Markdown cannot hold unchanged."""


def offered_patch(finding: Finding, scrub: Scrubber) -> str:
    """Empty if a redaction or a cut has touched the finding's patch, or would."""
    patch = finding.patch or ""
    if not 0 < len(patch) <= MAX_PATCH_LENGTH:
        return ""
    lines = patch.removesuffix("\n").split("\n")
    unsigned = [line[1:] for line in lines]
    if scrub.lines(lines) != lines or scrub.lines(unsigned) != unsigned or _UNFIT.search(patch):
        return ""
    whole = "\n".join([*lines, ""])
    return whole if files_of(whole) else ""


def files_of(patch: str) -> "list[PatchedFile]":
    """None at all if a hunk is shorter than its header says."""
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        return [file for file in PatchSet(patch) if len(file)]
    except (UnidiffParseError, ValueError):
        return []
