"""Dependabot's updater: the table of errors at its end, and the line far above that says why."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Role, find_back, reads
from bot.diagnosis.parse.spans import first, noise, past
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_TABLE = Pattern(r"[+|]")
_ROW = Pattern(r"\| (?:(?P<dependency>\S+) +\| )?(?P<type>[a-z]+(?:_[a-z]+)+) +\|")
_JOB = Pattern(r"^(?:[A-Z]+ )?<job_\d+> ")
_ROUTINE = Pattern(r"<job_\d+> |\[\d+\] |\d+/\d+ calls")
_FRAME = Pattern(r".*\.rb:\d+:in ")
_HEADING = "Dependabot encountered '"
_EXPLANATIONS = (
    ("pull_request_exists", ("Pull request already exists",)),
    ("not_possible", ("The latest possible version", "The latest version that", "No update poss")),
    ("not_needed", ("no security update needed", "is no longer vulnerable")),
    ("not_supported", ("Dependabot can't update",)),
    ("not_found", ("Dependabot can't find", "Error during file fetching")),
    ("ignored", ("All updates for", "Dependabot cannot update to the required")),
)
"""A part of an error's type, and the words with which the updater logs its reason."""


def _reason(lines: Lines, at: int, error_type: str) -> int | None:
    phrases = [phrase for part, said in _EXPLANATIONS if part in error_type for phrase in said]
    phrases += [f": {error_type}", _HEADING]
    explained = find_back(lines, at, lambda line: any(p in line.text for p in phrases), 2000)
    if explained is not None and _HEADING not in lines[explained].text:
        return explained
    start = max(at - 2000, 0) if explained is None else explained
    logged = [n for n in range(start, at) if _is_logged_error(lines[n])]
    # "Error processing NAME (Class)" is followed by the exception's message.
    telling = [n for n in logged if "Error processing " not in lines[n].text]
    return next(iter(telling or logged), None)


def _is_logged_error(line: Line) -> bool:
    return line.level == "error" and line.text.startswith("<job_") and not _FRAME.match(line.text)


@reads(r"^Dependabot encountered '\d+' error")
def error_table(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _TABLE)
    row = first(lines[at:end], _ROW)
    if not row or not (cells := _ROW.match(row.text)):
        return
    reason = _reason(lines, at, cells["type"])
    said: list[Line] = []
    if reason is not None:
        below = lines[reason + 1 : min(reason + 8, at)]
        stop = first(below, _ROUTINE)
        said = [lines[reason], *below[: below.index(stop) if stop else None]]
    headline = said[0] if said else row
    yield Block(
        Role.FAILURE,
        headline,
        range(at if reason is None else reason, end),
        [*said, lines[at], *(line for line in lines[at:end] if line.text.startswith("|"))],
        kind="config" if cells["type"] == "dependency_file_not_found" else "dependency",
        tool="dependabot",
        message=_JOB.sub("", headline.text) if said else headline.text.strip("| "),
        identity=[cells["type"], cells["dependency"] or ""],
    )


@reads(r"^\[\d\d\d+\] (?:[A-Z]+|\d\d\d) (?:https?:/)?/")
def proxy_traffic(lines: Lines, at: int) -> Iterator[Block]:
    """The updater probes many addresses, and most of the proxy's 404s mean nothing."""
    yield noise(lines, at, at + 1)
