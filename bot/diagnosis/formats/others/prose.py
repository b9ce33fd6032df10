"""Checkers of prose: codespell, typos, cspell, misspell, markdownlint, remark and Vale."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, reads
from bot.diagnosis.formats.others.reading import diagnostic, past, places_in
from bot.diagnosis.patterns import Pattern

_PLACE = r"(?P<path>[^\s:]+):(?P<line>\d{1,9})"

codespell = diagnostic(r"^\S+:\d+: \S+ +==> ", _PLACE + r": (?P<message>.+)", "codespell")
cspell = diagnostic(
    r"^\S+:\d+:\d+ +(?:- )?(?:Unknown|Forbidden|Misspelled) word \(",
    _PLACE + r":\d+ +(?:- )?(?P<message>\w+ word \(.*?\))",
    "cspell",
)
misspell = diagnostic(
    r'" is a misspelling of "\S+"$', _PLACE + r":\d+:? (?P<message>.+)", "misspell"
)
typos_brief = diagnostic(
    r"^\S+:\d+:\d+: (?:error: )?`\S+` (?:->|should be) `",
    _PLACE + r":\d+: (?:error: )?(?P<message>.+)",
    "typos",
)
markdownlint = diagnostic(
    r"^\S+: ?\d+(?::\d+)?:? (?:error |warning )?MD\d\d\d\b",
    r"(?P<path>\S+?): ?(?P<line>\d{1,9})(?::\d+)?:? (?:error |(?P<warning>warning) )?"
    r"(?P<message>MD.+?)(?: \[(?:Expected|Context)| https://|$)",
    "markdownlint",
)

_SNIPPET = Pattern(r"(?:-->|╭▸) |\d* ?[|│]|╰╴")
_SNIPPET_PLACE = Pattern(r"^(?:-->|╭▸) (?P<path>[^:]+)(?::(?P<line>\d{1,9}))?")


@reads(r"^(?:error|warning): `[^`]+` (?:should be `|is disallowed)")
def typos(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _SNIPPET, 8)
    yield Block(
        Role.FAILURE,
        lines[at],
        range(at, end),
        kind="lint",
        tool="typos",
        frames=places_in(lines[at:end], _SNIPPET_PLACE),
        message=lines[at].text.partition(": ")[2],
    )


_ALERT = Pattern(
    r"(?:(?P<mark>[✖⚠]) +)?(?P<line>\d{1,9}):[\d:-]+ +(?:(?P<level>error|warning|suggestion) +)?"
    r"(?P<message>.+?)"
    r" +(?:(?P<vale>[A-Z]\w+\.[A-Z]\w+)|(?:[\w-]+ +)?remark-lint|remark-lint:\S+)$"
)


@reads(r"^\S+\.(?:mdx?|rst|adoc)(?::\d+:\d+)?$")
def alerts(lines: Lines, at: int) -> Iterator[Block]:
    """Vale, remark-lint and awesome-lint name the file, then list its alerts in columns."""
    path = lines[at].text.partition(":")[0]
    for n in range(at + 1, past(lines, at + 1, _ALERT, 2000)):
        if alert := _ALERT.match(lines[n].text):
            # remark calls every alert a warning, and is run so that it fails on them.
            mild = alert["level"] != "error" if alert["vale"] else alert["mark"] == "⚠"
            yield Block(
                Role.WARNING if mild else Role.FAILURE,
                lines[n],
                range(n, n + 1),
                [lines[at], lines[n]],
                kind="lint",
                tool="vale" if alert["vale"] else "remark",
                frames=[Frame(path, int(alert["line"]))],
                message=alert["message"],
            )


FORMATS = (codespell, cspell, misspell, typos_brief, typos, markdownlint, alerts)
