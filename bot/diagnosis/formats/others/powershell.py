"""PowerShell: the concise error view of version 7, the normal view of version 5, and Pester."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import first, past, past_last, places_in, texts, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(
    r"(?:^At |: |, )(?P<path>(?:[A-Z]:)?[^:,]+\.ps[md]?1):(?: line )?(?P<line>\d{1,9})"
)
_GUTTER = Pattern(r"\d* ?\|")
_EXIT_CODE = Pattern(r"(?i).*(?:exit(?:ed with)? code|non-zero exit)")


def _scripts(lines: Lines) -> list[Frame]:
    """The places named, but for the file into which the runner wrote the step's script."""
    return [frame for frame in places_in(lines, _PLACE) if "_temp" not in frame.path]


@reads(r"^Line \|$")
def concise_view(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _GUTTER, 40)
    said = [line for line in lines[at + 1 : end] if line.text[0] == "|" and line.text.strip("|~ ")]
    if not said:
        return
    start = at - (": " in text_at(lines, at - 1) or text_at(lines, at - 1).endswith(":"))
    yield Block(
        Role.ERROR if _EXIT_CODE.match(said[0].text) else Role.FAILURE,
        said[0],
        range(start, end),
        kind="exception",
        tool="powershell",
        frames=_scripts(lines[start:at]),
        message=said[0].text.lstrip("| "),
        identity=texts(said[1:]),
    )


_RECORD = Pattern(r"\+ |[\w.,]*(?:Exception|Command|Error)$")
_OPENING = Pattern(r"\S+ : \S")


@reads(r"^At (?:line|.+\.ps[md]?1):\d+ char:\d+$")
def normal_view(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _RECORD, 10)
    if at == 0 or end == at + 1:
        return
    # The message is wrapped at the console's width. A parser error has it below the source.
    opening = find_back(lines, at, lambda line: not line.text or _OPENING.match(line.text), 4)
    start = opening if opening is not None and lines[opening].text else at - 1
    headline = lines[start]
    if not any("CategoryInfo" in line.text for line in lines[at:end]) and text_at(lines, end):
        start, headline, end = at, lines[end], past(lines, end + 1, _RECORD, 5)
    # Version 5 dresses up whatever a program writes to standard error as an error record.
    relayed = any("NativeCommandError" in line.text for line in lines[at:end])
    yield Block(
        Role.WARNING if relayed else Role.FAILURE,
        headline if headline.text else lines[at],
        range(start, end),
        kind="exception",
        tool="powershell",
        frames=_scripts(lines[at : at + 1]),
    )


_FAILED_TEST = Pattern(r"\[-\] (.+?) [\d.]+m?s(?: \(.*\))?$")
_TEST_STOP = Pattern(r"$|\[[-+!?]\] |Tests completed|Describing |Context ")
_TEST_FRAME = Pattern(r"at .*\.ps[md]?1")


@reads(r"^\[-\] .*\dm?s\b")
def pester(lines: Lines, at: int) -> Iterator[Block]:
    stop = until(lines, at + 1, _TEST_STOP, 60)
    end = past_last(lines, at + 2, stop, _TEST_FRAME)
    if (test := _FAILED_TEST.match(lines[at].text)) and end:
        body = lines[at + 1 : end]
        statement = first(body, _TEST_FRAME) or body[0]
        yield Block(
            Role.FAILURE,
            body[0],
            range(at, end),
            kind="test",
            tool="pester",
            test=test[1],
            frames=_scripts(body),
            identity=[statement.text.rpartition(", ")[0]],
        )


FORMATS = (concise_view, normal_view, pester)
