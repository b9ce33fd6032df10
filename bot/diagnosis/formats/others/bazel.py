"""Bazel: errors in BUILD and Starlark files, failed actions, and the table of tests."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import frame_of, places_in, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_ERROR = Pattern(r"ERROR: (?P<path>\S+?):(?P<line>\d{1,9}):\d+: (?P<message>.+)")
_ACTION_FAILED = Pattern(
    r".* failed:? \((?:Exit|Killed|Aborted|Segm)|.*(?:Analysis of target|errors encountered)"
)


@reads(r"^ERROR: \S+(?:BUILD|WORKSPACE|\.bazel|\.bzl):\d+:\d+: ")
def build_file(lines: Lines, at: int) -> Iterator[Block]:
    """A failed action names its rule's place; the cause is in the action's output, below."""
    if found := _ERROR.match(lines[at].text):
        role = Role.WRAPPER if _ACTION_FAILED.match(found["message"]) else Role.FAILURE
        span, frames = range(at, at + 1), [frame_of(found)]
        yield Block(role, lines[at], span, (), "config", "bazel", None, frames, found["message"])


_STARLARK_STOP = Pattern(r"Error(?: in \w+)?: |ERROR: ")
_STARLARK_FRAME = Pattern(
    r'^File "(?P<path>[^"]+)", line (?P<line>\d{1,9}), column \d+, in (?P<function>.+)'
)


@reads(r"^ERROR: (?:\S+ )?Traceback \(most recent call last\):$")
def starlark(lines: Lines, at: int) -> Iterator[Block]:
    last = until(lines, at + 1, _STARLARK_STOP, 100)
    if text_at(lines, last).startswith("Error"):
        frames = places_in(lines[at:last], _STARLARK_FRAME)[::-1]
        span = range(at, last + 1)
        yield Block(Role.FAILURE, lines[last], span, (), "config", "bazel", frames=frames)


_RESULT = Pattern(r"(?P<target>\S+) +(?:\(.*\) )?(?P<result>[A-Z]+)")


@reads(r"^@*[\w.+~-]*//\S*:\S+ +(?:FAILED|TIMEOUT|FLAKY)(?:,| in )")
def test_result(lines: Lines, at: int) -> Iterator[Block]:
    if found := _RESULT.match(lines[at].text):
        yield Block(
            Role.FLAKY if found["result"] == "FLAKY" else Role.SUMMARY,
            lines[at],
            range(at, at + 1),
            kind="timeout" if found["result"] == "TIMEOUT" else "test",
            tool="bazel",
            test=found["target"],
            reproduce=("bazel", "test", "--", found["target"]),
        )


FORMATS = (starlark, build_file, test_result)
