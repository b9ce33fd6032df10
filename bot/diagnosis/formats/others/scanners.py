"""Checkers with reports of their own: SQLFluff, gosec, Checkov, Django and Semgrep."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.others.reading import argument, diagnostic, noise, past, places_in
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_SQL_ROW = Pattern(r"L: *(\d{1,9}) \| P: *\d+ \| +(.+)|\|")


@reads(r"^== \[.+\] FAIL$")
def sqlfluff(lines: Lines, at: int) -> Iterator[Block]:
    path = lines[at].text[4:-6]
    for row in range(at + 1, past(lines, at + 1, _SQL_ROW, 2000)):
        if (found := _SQL_ROW.match(lines[row].text)) and found[1]:
            wrapped = [line for line in lines[row + 1 : row + 2] if line.text.startswith("|")]
            yield Block(
                Role.WARNING if "| WARNING: " in found[2] else Role.FAILURE,
                lines[row],
                range(row - (row == at + 1), row + 1 + len(wrapped)),
                [lines[at], lines[row], *wrapped],
                "lint",
                "sqlfluff",
                frames=[Frame(path, int(found[1]))],
                message=found[2],
                reproduce=("sqlfluff", "lint", argument(path)),
            )


gosec = diagnostic(
    r"^\[\S+\.go:[\d-]+\] - G\d+ ",
    r"\[(?P<path>\S+):(?P<line>\d{1,9})[\d-]*\] - (?P<message>.+)",
    "gosec",
    detail=r"(?:> )?\d+:",
)

_CHECK_FIELD = Pattern(r"(?:File|Calling File|Guide|Severity): |\d+ +\||$")
_CHECKED_FILE = Pattern(r"^File: /?(?P<path>\S+?):(?P<line>\d{1,9})")


@reads(r"^Check: CKV\w+: ")
def checkov(lines: Lines, at: int) -> Iterator[Block]:
    result = text_at(lines, at + 1)
    end = min(past(lines, at + 2, _CHECK_FIELD), len(lines))
    if result.startswith("FAILED for resource: "):
        shown = lines[at : at + 3]
        frames = places_in(shown, _CHECKED_FILE)
        yield Block(Role.FAILURE, lines[at], range(at, end), shown, "lint", "checkov", None, frames)
    elif result.startswith(("PASSED for ", "SKIPPED for ")):
        yield noise(lines, at, end)


django_check = diagnostic(
    r"^[\w.?<>' ]+: \([\w.]+\.[EC]\d\d\d\) ", r".", "django", "config", detail=r"HINT: "
)

_FINDING = Pattern(r"[❯❱]+ (\S+)$")
_SCANNED_FILE = Pattern(r"[\w./@-]+\.\w+$|\S*Dockerfile$")
_SCANNED_ROW = Pattern(r"(\d{1,9})┆")


@reads(r"^[❯❱]+ [\w-]+\.[\w.-]+$")
def semgrep(lines: Lines, at: int) -> Iterator[Block]:
    """A scan fails the job only when told to, so a finding is an error and not a verdict."""
    row = block_end(lines, at + 1, lambda x: "┆" in x.text or _FINDING.match(x.text), 20)
    if not (quoted := _SCANNED_ROW.match(text_at(lines, row))):
        return
    file = find_back(lines, at, lambda x: " " not in x.text and _SCANNED_FILE.match(x.text), 100)
    frames = [] if file is None else [Frame(lines[file].text, int(quoted[1]))]
    end = block_end(lines, row, lambda line: "┆" not in line.text, 20)
    message = lines[at].text.partition(" ")[2]
    yield Block(Role.ERROR, lines[at], range(at, end), (), "lint", "semgrep", None, frames, message)


FORMATS = (sqlfluff, gosec, checkov, django_check, semgrep)
