"""Docker: BuildKit's recap of a failed step, and its verdict with the place in the Dockerfile."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, find_back, reads
from bot.diagnosis.parse.spans import index_after_matching, noise_block, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_PLACE = Pattern(r"(\S+):(\d{1,9})$")
_SOURCE = Pattern(r"-{20}$|\d+ \|")
_VERDICT = Pattern(r".*?failed to solve: (?:rpc error: code = \w+ desc = )?(.+)")
_RAN_A_COMMAND = ("did not complete successfully", "executor failed running")


@reads(r"^\S*(?:[Dd]ocker|Container)file\S*:\d+$")
def failed_instruction(lines: Lines, index: int) -> Iterator[Block]:
    """Read a failed instruction. A failed `RUN` is a wrapper: the cause is in its own output."""
    place = _PLACE.match(lines[index].text)
    source_end = index_after_matching(lines, index + 1, _SOURCE, 200)
    if not place or source_end == index + 1:
        return
    last = skip_blank(lines, source_end, limit=3)
    if not (verdict := _VERDICT.match(text_at(lines, last))):
        yield noise_block(lines, index, source_end)
        return
    marked = [line for line in lines[index:source_end] if "| >>>" in line.text]
    is_wrapper = any(words in verdict[1] for words in _RAN_A_COMMAND)
    yield Block(
        Role.WRAPPER if is_wrapper else Role.FAILURE,
        lines[last],
        range(index, last + 1),
        [lines[index], *marked[:8], lines[last]],
        kind="other" if is_wrapper else "config",
        tool="docker",
        frames=[Frame(place[1], int(place[2]))],
        message=verdict[1],
    )


@reads(r"^> (?:\[.*\] .*|\w+ing .*):$")
def recap_heading(lines: Lines, index: int) -> Iterator[Block]:
    """Mark the recap's heading as noise, since the instruction that it quotes may hold any words.

    The lines below it are read as usual.
    """
    if text_at(lines, index - 1) == "------":
        yield noise_block(lines, index, index + 1)


@reads(r"^buildx (?:bake )?failed with: ")
def action_verdict(lines: Lines, index: int) -> Iterator[Block]:
    """Mark the last message of Docker's actions as a wrapper if it repeats a line of the build."""
    message = lines[index].text.partition(" with: ")[2]
    if find_back(lines, index, lambda line: line.text == message, 40) is not None:
        yield Block(Role.WRAPPER, lines[index], range(index, index + 1), tool="docker")
