"""Fit a finding's excerpt to a number of lines and columns."""

from bot.diagnosis.model import ExcerptLine, Finding
from bot.report.text import counted, cut

_SHORT_ENOUGH_FOR_A_TITLE = 80
_OPENING_LINES = 2
"""An excerpt opens with the test and the user's outermost frame."""


def is_unclear(finding: Finding) -> bool:
    """Whether to show the end of the step, and not name the headline as the cause."""
    return finding.confidence == "low" or finding.exit_code_only


def excerpt_rows(finding: Finding, lines: int, width: int) -> list[ExcerptLine]:
    """At most `lines` of the excerpt, and a remark wherever some were left out."""
    rows = finding.excerpt
    if not rows and (is_unclear(finding) or len(finding.headline) > _SHORT_ENOUGH_FOR_A_TITLE):
        rows = (ExcerptLine(finding.log_line, finding.headline),)
    if not lines or not rows:
        return []
    kept = _kept(finding, rows, lines)
    shown: list[ExcerptLine] = []
    skipped = 0
    for index, row in enumerate(rows):
        if index not in kept:
            skipped += 1
            continue
        shown += _remark(skipped)
        shown.append(ExcerptLine(row.log_line, cut(row.text.expandtabs(4).rstrip(), width)))
        skipped = 0
    return shown + _remark(skipped)


def _kept(finding: Finding, rows: tuple[ExcerptLine, ...], lines: int) -> set[int]:
    last = len(rows) - 1
    if is_unclear(finding):
        return set(range(len(rows))[-lines:])
    numbers = [row.log_line for row in rows]
    anchor = numbers.index(finding.log_line) if finding.log_line in numbers else last
    opening = range(min(_OPENING_LINES, anchor) if lines > 3 * _OPENING_LINES else 0)
    nearest = sorted(range(len(rows)), key=lambda i: (i not in opening, abs(i - anchor)))
    return set(nearest[:lines])


def _remark(skipped: int) -> list[ExcerptLine]:
    return [ExcerptLine(None, f"… {counted(skipped, 'line')} left out")] if skipped else []
