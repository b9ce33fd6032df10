"""Checkers of spelling and of Markdown: codespell, typos, cspell, misspell, markdownlint."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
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


FORMATS = (codespell, cspell, misspell, typos_brief, typos, markdownlint)
