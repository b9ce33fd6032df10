"""The test runners of C and C++, which name tests that fail and seldom say why: CTest, Meson."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, block_end, reads
from bot.diagnosis.formats.compiled.spans import command, exactly
from bot.diagnosis.patterns import Pattern

_CTEST = Pattern(
    r"(?:\d+/\d+ )?Test +#\d+: (.+?) \.*(?: +|\*\*\*)?(Passed|[A-Z][\w :]*?) +[\d.]+ sec"
)
_LISTED = Pattern(r"\d+ - (.+?) \([\w -]+\)")
_MESON = Pattern(r"\d+/\d+ (.+?) +(FAIL|TIMEOUT|ERROR|UNEXPECTEDPASS) +[\d.]+ ?s")
_ASSERTION = Pattern(
    r"(?:\S+: )?(\S+):(\d{1,9}): .*?(Assertion [`'].* failed)"
    r"|(Assertion failed: .*?),(?: function .*,)? file (.+), line (\d{1,9})"
)


def _ctest_block(lines: Lines, at: int, test: str) -> Block:
    return Block(
        Role.SUMMARY,
        lines[at],
        range(at, at + 1),
        kind="timeout" if "Timeout" in lines[at].text else "test",
        tool="ctest",
        test=test,
        reproduce=("ctest", "--output-on-failure", "-R", exactly(test)),
    )


@reads(r"^(?:\d+/\d+ )?Test +#\d+: ")
def ctest_result(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _CTEST.match(lines[at].text)):
        return
    if found[2].startswith(("Passed", "Skipped")) or "(Disabled)" in lines[at].text:
        yield Block(Role.NOISE, lines[at], range(at, at + 1))
    else:
        yield _ctest_block(lines, at, found[1])


@reads(r"^The following tests FAILED:$")
def ctest_list(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda line: not _LISTED.match(line.text))
    yield Block(Role.NOISE, lines[at], range(at, at + 1))
    for position in range(at + 1, end):
        if found := _LISTED.match(lines[position].text):
            yield _ctest_block(lines, position, found[1])._replace(role=Role.WRAPPER)


@reads(r"^\d+/\d+ .* (?:FAIL|TIMEOUT|ERROR|UNEXPECTEDPASS) +[\d.]+ ?s")
def meson_result(lines: Lines, at: int) -> Iterator[Block]:
    if found := _MESON.match(lines[at].text):
        name = found[1].rpartition(" / ")[2].rpartition(" - ")[2]
        yield Block(
            Role.SUMMARY,
            lines[at],
            range(at, at + 1),
            kind="timeout" if found[2] == "TIMEOUT" else "test",
            tool="meson",
            test=found[1],
            reproduce=command("meson", "test", "--print-errorlogs", then=name),
        )


@reads(r": Assertion [`'].* failed|^Assertion failed: .* line \d")
def c_assertion(lines: Lines, at: int) -> Iterator[Block]:
    """`assert` aborts the program."""
    if found := _ASSERTION.match(lines[at].text):
        frames = [Frame(found[1] or found[5], int(found[2] or found[6]))]
        span, message = range(at, at + 1), found[3] or found[4]
        yield Block(Role.FAILURE, lines[at], span, kind="exception", frames=frames, message=message)


FORMATS = (ctest_result, ctest_list, meson_result, c_assertion)
