"""Terraform, OpenTofu and TFLint: diagnostics with and without their box."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.others.reading import past, places_in, until
from bot.diagnosis.formats.spans import skip_blank, text_at
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(r"^[│ ]*on (?P<path>\S+) line (?P<line>\d{1,9})")


def _diagnostic(lines: Lines, at: int, end: int) -> Block:
    message = lines[at].text.lstrip("│ ")
    shown = [line for line in lines[at:end] if line.text.strip("│ ")]
    return Block(
        Role.FAILURE if message.startswith("Error") else Role.WARNING,
        lines[at],
        range(at, end),
        shown,
        kind="config",
        tool="terraform",
        frames=places_in(shown, _PLACE),
        message=message,
        identity=[line.text.partition(": ")[2] for line in shown[1:4] if ": " in line.text],
    )


@reads(r"^│ (?:Error|Warning): ")
def boxed(lines: Lines, at: int) -> Iterator[Block]:
    if text_at(lines, at - 1) == "╷":
        yield _diagnostic(lines, at, block_end(lines, at, lambda line: line.text[:1] != "│", 200))


_SOURCE = Pattern(r"\d+:|[├│]")
_DETAIL_STOP = Pattern(r"$|Error: |Warning: ")


@reads(r"^on \S+\.(?:tf|tfvars|hcl|tofu) line \d+")
def plain(lines: Lines, at: int) -> Iterator[Block]:
    headings = ("Error: ", "Warning: ", "Notice: ")
    start = find_back(lines, at, lambda line: line.text.startswith(headings), 6)
    if start is not None:
        detail = skip_blank(lines, past(lines, at + 1, _SOURCE, 30), limit=3)
        yield _diagnostic(lines, start, until(lines, detail, _DETAIL_STOP, 8))


FORMATS = (boxed, plain)
