"""Linters of configuration: yamllint, actionlint and hadolint."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, reads
from bot.diagnosis.formats.others.reading import diagnostic, past
from bot.diagnosis.patterns import Pattern

_PROBLEM = Pattern(
    r"(\d{1,9}):\d+ +\[?(error|warning|syntax)\b\]? *(.*\([\w-]+\))$|(\d{1,9}):\d+ (\[[\w-]+\] .+)"
)


@reads(r"^\S+\.ya?ml$")
def yamllint(lines: Lines, at: int) -> Iterator[Block]:
    """The file's name, then its problems: in columns, or as workflow commands."""
    for n in range(at + 1, past(lines, at + 1, _PROBLEM, 2000)):
        if problem := _PROBLEM.match(lines[n].text):
            yield Block(
                Role.WARNING if "warning" in (problem[2], lines[n].level) else Role.FAILURE,
                lines[n],
                range(n, n + 1),
                [lines[at], lines[n]],
                kind="lint",
                tool="yamllint",
                frames=[Frame(lines[at].text, int(problem[1] or problem[4]))],
                message=problem[3] or problem[5],
                reproduce=("yamllint", "--", lines[at].text),
            )


yamllint_parsable = diagnostic(
    r"^\S+:\d+:\d+: \[(?:error|warning)\] ",
    r"(?P<path>\S+?):(?P<line>\d{1,9}):\d+: \[(?:error|(?P<warning>warning))\] (?P<message>.+\))$",
    "yamllint",
)
actionlint = diagnostic(
    r"^\S+\.ya?ml:\d+:\d+: .* \[[a-z-]+\]$",
    r"(?P<path>\S+?):(?P<line>\d{1,9}):\d+: (?P<message>.+)",
    "actionlint",
    detail=r"\d* ?\|",
)
hadolint = diagnostic(
    r"^\S+:\d+ (?:DL|SC)\d\d\d\d ",
    r"(?P<path>\S+?):(?P<line>\d{1,9}) (?P<message>\w+ (?:(?P<warning>style): )?.+)",
    "hadolint",
)

FORMATS = (yamllint, yamllint_parsable, actionlint, hadolint)
