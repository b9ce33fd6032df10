"""What tox and nox say about the commands that they ran."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, find_back, reads


@reads(
    r"^[\w.-]+: (?:exit -?\d+ \([\d.]+ seconds\)|FAIL (?:code|✖))|^evaluation failed :\("
    r"|^ERROR: +(?:[\w.-]+: commands failed|InvocationError\b)"
    r"|^nox > (?:Command .* failed with exit code|Session \S+ failed\.|\* \S+ failed)"
)
def session_failed(lines: Lines, at: int) -> Iterator[Block]:
    tool = "nox" if lines[at].text.startswith("nox > ") else "tox"
    yield Block(Role.WRAPPER, lines[at], range(at, at + 1), tool=tool)


@reads(r"^[\w.-]+: (?:commands(?:_pre|_post)?\[\d+\]|install_\w+|freeze)> |^[\w.-]+ run-test: ")
def session_command(lines: Lines, at: int) -> Iterator[Block]:
    """An echoed command, whose options may hold any word."""
    yield Block(Role.NOISE, lines[at], range(at, at + 1), tool="tox")


@reads(r"^[\w.-]+: command failed but (?:is marked ignore outcome|result from testenv is ignored)")
def outcome_ignored(lines: Lines, at: int) -> Iterator[Block]:
    """Nothing that the command printed failed the job."""
    environment = lines[at].text.partition(":")[0]
    start = find_back(lines, at, lambda x: x.text.startswith(f"{environment}: command"), 1_000)
    yield Block(Role.NOISE, lines[at], range(at if start is None else start, at + 1), tool="tox")


FORMATS = (session_failed, session_command, outcome_ignored)
