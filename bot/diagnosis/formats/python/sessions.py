"""What tox and nox say about the commands that they ran."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads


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


FORMATS = (session_failed, session_command)
