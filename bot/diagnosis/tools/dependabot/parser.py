"""Dependabot's updater: the table of errors at its end, and the line far above that says why."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Role, find_back, reads
from bot.diagnosis.parse.spans import first_matching_line, index_after_matching, noise_block
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_TABLE = Pattern(r"[+|]")
_ROW = Pattern(r"\| (?:(?P<dependency>\S+) +\| )?(?P<type>[a-z]+(?:_[a-z]+)+) +\|")
_JOB = Pattern(r"^(?:[A-Z]+ )?<job_\d+> ")
_ROUTINE = Pattern(r"<job_\d+> |\[\d+\] |\d+/\d+ calls")
_FRAME = Pattern(r".*\.rb:\d+:in ")
_HEADING = "Dependabot encountered '"
_REASON_PHRASES = (
    ("pull_request_exists", ("Pull request already exists",)),
    ("not_possible", ("The latest possible version", "The latest version that", "No update poss")),
    ("not_needed", ("no security update needed", "is no longer vulnerable")),
    ("not_supported", ("Dependabot can't update",)),
    ("not_found", ("Dependabot can't find", "Error during file fetching")),
    ("ignored", ("All updates for", "Dependabot cannot update to the required")),
)
"""Pairs of a part of an error's type and the phrases with which the updater logs its reason."""


def _find_reason(lines: Lines, index: int, error_type: str) -> int | None:
    """Return the index of the line above the table that gives the error's reason, if any."""
    phrases = [phrase for part, group in _REASON_PHRASES if part in error_type for phrase in group]
    phrases += [f": {error_type}", _HEADING]
    nearest = find_back(
        lines, index, lambda line: any(phrase in line.text for phrase in phrases), 2000
    )
    if nearest is not None and _HEADING not in lines[nearest].text:
        return nearest
    start = max(index - 2000, 0) if nearest is None else nearest
    errors = [i for i in range(start, index) if _is_logged_error(lines[i])]
    # "Error processing NAME (Class)" is followed by the exception's message.
    messages = [i for i in errors if "Error processing " not in lines[i].text]
    return next(iter(messages or errors), None)


def _is_logged_error(line: Line) -> bool:
    return line.level == "error" and line.text.startswith("<job_") and not _FRAME.match(line.text)


@reads(r"^Dependabot encountered '\d+' error")
def error_table(lines: Lines, index: int) -> Iterator[Block]:
    end = index_after_matching(lines, index + 1, _TABLE)
    row = first_matching_line(lines[index:end], _ROW)
    if not row or not (cells := _ROW.match(row.text)):
        return
    reason = _find_reason(lines, index, cells["type"])
    reason_lines: list[Line] = []
    if reason is not None:
        below = lines[reason + 1 : min(reason + 8, index)]
        stop = first_matching_line(below, _ROUTINE)
        reason_lines = [lines[reason], *below[: below.index(stop) if stop else None]]
    headline = reason_lines[0] if reason_lines else row
    yield Block(
        Role.FAILURE,
        headline,
        range(index if reason is None else reason, end),
        [
            *reason_lines,
            lines[index],
            *(line for line in lines[index:end] if line.text.startswith("|")),
        ],
        kind="config" if cells["type"] == "dependency_file_not_found" else "dependency",
        tool="dependabot",
        message=_JOB.sub("", headline.text) if reason_lines else headline.text.strip("| "),
        identity=[cells["type"], cells["dependency"] or ""],
    )


@reads(r"^\[\d\d\d+\] (?:[A-Z]+|\d\d\d) (?:https?:/)?/")
def proxy_traffic(lines: Lines, index: int) -> Iterator[Block]:
    """Mark proxy traffic as noise. The updater probes many addresses, so most 404s mean nothing."""
    yield noise_block(lines, index, index + 1)
