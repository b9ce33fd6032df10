"""Docker: BuildKit's recap of a failed step, and its verdict with the place in the Dockerfile."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, find_back, reads
from bot.diagnosis.parse.spans import noise, past, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_PLACE = Pattern(r"(\S+):(\d{1,9})$")
_SOURCE = Pattern(r"-{20}$|\d+ \|")
_VERDICT = Pattern(r".*?failed to solve: (?:rpc error: code = \w+ desc = )?(.+)")
_RAN_A_COMMAND = ("did not complete successfully", "executor failed running")


@reads(r"^\S*(?:[Dd]ocker|Container)file\S*:\d+$")
def failed_instruction(lines: Lines, at: int) -> Iterator[Block]:
    """When a `RUN` failed, the cause is in that command's own output."""
    place = _PLACE.match(lines[at].text)
    source = past(lines, at + 1, _SOURCE, 200)
    if not place or source == at + 1:
        return
    last = skip_blank(lines, source, limit=3)
    if not (verdict := _VERDICT.match(text_at(lines, last))):
        yield noise(lines, at, source)
        return
    marked = [line for line in lines[at:source] if "| >>>" in line.text]
    wraps = any(words in verdict[1] for words in _RAN_A_COMMAND)
    yield Block(
        Role.WRAPPER if wraps else Role.FAILURE,
        lines[last],
        range(at, last + 1),
        [lines[at], *marked[:8], lines[last]],
        kind="other" if wraps else "config",
        tool="docker",
        frames=[Frame(place[1], int(place[2]))],
        message=verdict[1],
    )


@reads(r"^> (?:\[.*\] .*|\w+ing .*):$")
def recap_heading(lines: Lines, at: int) -> Iterator[Block]:
    """It quotes the instruction, which may hold any words. The lines below are read as usual."""
    if text_at(lines, at - 1) == "------":
        yield noise(lines, at, at + 1)


@reads(r"^buildx (?:bake )?failed with: ")
def action_verdict(lines: Lines, at: int) -> Iterator[Block]:
    """Docker's actions end by repeating the last line that the build printed."""
    said = lines[at].text.partition(" with: ")[2]
    if find_back(lines, at, lambda line: line.text == said, 40) is not None:
        yield Block(Role.WRAPPER, lines[at], range(at, at + 1), tool="docker")
