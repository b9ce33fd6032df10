"""Turn the small hunks of a commit's patches into GitHub's suggested changes."""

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
"""The limit on the lines that a suggestion replaces, and on the lines that replace them."""


def build_suggestions(head: CommitState, diff: Diff) -> tuple[Suggestion, ...]:
    """Choose the suggestions to post. None overlap, since GitHub could not commit both."""
    chosen: list[Suggestion] = []
    for suggestion in _candidates(publishable(head)[0]):
        if _is_in_diff(diff, suggestion) and not any(
            _overlap(suggestion, other) for other in chosen
        ):
            chosen.append(suggestion)
        if len(chosen) == MAX_SUGGESTIONS:
            break
    return tuple(chosen)


def _candidates(head: CommitState) -> Iterator[Suggestion]:
    scrub = Scrubber(head.redact)
    findings = (
        finding for cause in group_causes(head.runs) if cause.is_clear for finding in cause.findings
    )
    for finding in {finding.patch: finding for finding in findings if finding.patch}.values():
        tool = scrub.name(finding.tool) if finding.tool else ""
        author = None if finding.patch_made else tool
        for file in files_of(offered_patch(finding, scrub)):
            yield from filter(None, (_suggestion(file.path, hunk, author) for hunk in file))


def _suggestion(path: str, hunk: "Hunk", tool: str | None) -> Suggestion | None:
    """Turn a whole hunk into one suggestion, if it fits.

    A hunk is never split, because one half may remove a line that the other half puts back.
    """
    changed = [index for index, row in enumerate(hunk) if not row.is_context]
    # A suggestion cannot add or remove a file's last line break.
    if not changed or any(row.line_type == "\\" for row in hunk):
        return None
    start, end = changed[0], changed[-1] + 1
    if all(row.is_added for row in hunk[start:end]):
        # A suggestion must replace a line, so an insertion includes a neighbouring line.
        if start:
            start -= 1
        else:
            end += 1
    old = [row for row in hunk[start:end] if not row.is_added]
    new = [row.value for row in hunk[start:end] if not row.is_removed]
    if not old or max(len(old), len(new)) > MAX_LINES:
        return None
    first = old[0].source_line_no or 0
    before = "".join(row.value for row in old)
    return Suggestion(path, first, first + len(old) - 1, before, "".join(new), tool)


def _is_in_diff(diff: Diff, suggestion: Suggestion) -> bool:
    """Whether the lines to replace lie in one hunk of the diff, with the same text.

    The patch was made on the merge commit, so its lines may differ from the head's. GitHub also
    refuses the whole review if a comment's lines are not all in one hunk.
    """
    hunks = (rows for file in diff.files if file.path == suggestion.path for rows in file.hunks())
    lines = range(suggestion.start_line, suggestion.line + 1)
    return any(
        suggestion.old
        == "".join(f"{row.text}\n" for row in rows if row.sign != "-" and row.line in lines)
        for rows in hunks
    )


def _overlap(first: Suggestion, second: Suggestion) -> bool:
    return (
        first.path == second.path
        and first.start_line <= second.line
        and second.start_line <= first.line
    )
