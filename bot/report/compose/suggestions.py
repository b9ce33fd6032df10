"""The small hunks of a commit's patches that GitHub can take as suggested changes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.diagnosis import Diff
from bot.diagnosis.repository.patches import files_of
from bot.report.compose.patches import offered_patch
from bot.report.grouping import group_causes
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState
from bot.report.view import Suggestion
from bot.report.withholding import publishable

if TYPE_CHECKING:
    from unidiff.patch import Hunk

MAX_SUGGESTIONS = 10
MAX_LINES = 20
"""Of what is replaced, and of what replaces it."""


def build_suggestions(head: CommitState, diff: Diff) -> tuple[Suggestion, ...]:
    """No two touch one line, since GitHub could not commit them together."""
    chosen: list[Suggestion] = []
    for one in _offered(publishable(head)[0]):
        if _is_in(diff, one) and not any(_overlap(one, other) for other in chosen):
            chosen.append(one)
        if len(chosen) == MAX_SUGGESTIONS:
            break
    return tuple(chosen)


def _offered(head: CommitState) -> Iterator[Suggestion]:
    scrub = Scrubber(head.redact)
    findings = (one for cause in group_causes(head.runs) if cause.clear for one in cause.findings)
    for finding in {one.patch: one for one in findings if one.patch}.values():
        tool = scrub.name(finding.tool) if finding.tool else ""
        author = None if finding.patch_made else tool
        for file in files_of(offered_patch(finding, scrub)):
            yield from filter(None, (_suggestion(file.path, hunk, author) for hunk in file))


def _suggestion(path: str, hunk: "Hunk", tool: str | None) -> Suggestion | None:
    """A hunk stays whole: half of one may remove a line that the other half puts back."""
    changed = [at for at, row in enumerate(hunk) if not row.is_context]
    # A suggestion cannot add or remove a file's last line break.
    if not changed or any(row.line_type == "\\" for row in hunk):
        return None
    start, end = changed[0], changed[-1] + 1
    if all(row.is_added for row in hunk[start:end]):
        # It must replace a line, so an insertion takes its neighbour along.
        start, end = (start - 1, end) if start else (start, end + 1)
    old = [row for row in hunk[start:end] if not row.is_added]
    new = [row.value for row in hunk[start:end] if not row.is_removed]
    if not old or max(len(old), len(new)) > MAX_LINES:
        return None
    first = old[0].source_line_no or 0
    before = "".join(row.value for row in old)
    return Suggestion(path, first, first + len(old) - 1, before, "".join(new), tool)


def _is_in(diff: Diff, one: Suggestion) -> bool:
    """The patch was made on the merge commit, so its lines must be the head's too.

    GitHub refuses the whole review if a comment's lines are not all in one hunk.
    """
    hunks = (rows for file in diff.files if file.path == one.path for rows in file.hunks())
    lines = range(one.start_line, one.line + 1)
    return any(
        one.old == "".join(f"{row.text}\n" for row in rows if row.sign != "-" and row.line in lines)
        for rows in hunks
    )


def _overlap(one: Suggestion, other: Suggestion) -> bool:
    return one.path == other.path and one.start_line <= other.line and other.start_line <= one.line
