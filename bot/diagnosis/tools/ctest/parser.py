"""CTest and Meson, which name failed tests but seldom say why, and aborts of C and C++ programs."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import (
    command_ending_in,
    exact_name_pattern,
    non_blank_lines,
    text_at,
)
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_CTEST = Pattern(
    r"(?:\d+/\d+ )?Test +#\d+: (.+?) \.*(?: +|\*\*\*)?(Passed|[A-Z][\w :*]*?) +[\d.]+ sec"
)
_PROGRESS = Pattern(r"Start +\d+: |(?:\d+/\d+ )?Test +#\d+: |\d+% tests passed")
_SHOWN_LINES = 12
_SEARCH_LINES = 1_000
_MAX_ATTEMPTS = 5
_LISTED = Pattern(r"\d+ - (.+?) \([\w -]+\)")
_MESON = Pattern(r"\d+/\d+ (.+?) +(FAIL|TIMEOUT|ERROR|UNEXPECTEDPASS) +[\d.]+ ?s")
_ASSERTION = Pattern(
    r"(?:\S+: )?(\S+?):(\d{1,9}):(?: |\w:).*?(Assertion [`'].* failed)"
    r"|(Assertion failed: .*?),(?: function .*,)? file (.+), line (\d{1,9})"
)


def _ctest_block(lines: Lines, index: int, test: str) -> Block:
    return Block(
        Role.SUMMARY,
        lines[index],
        range(index, index + 1),
        kind="timeout" if "Timeout" in lines[index].text else "test",
        tool="ctest",
        test=test,
        reproduce=("ctest", "--output-on-failure", "-R", exact_name_pattern(test)),
    )


@reads(r"^(?:\d+/\d+ )?Test +#\d+: ")
def ctest_result(lines: Lines, index: int) -> Iterator[Block]:
    if not (match := _CTEST.match(lines[index].text)):
        return
    if match[2].startswith(("Passed", "Skipped")) or "(Disabled)" in lines[index].text:
        yield Block(Role.NOISE, lines[index], range(index, index + 1))
        return
    # With `--output-on-failure` the test's output follows. Other formats read it.
    end = block_end(lines, index + 1, lambda line: _PROGRESS.match(line.text), _SEARCH_LINES)
    shown = [lines[index], *non_blank_lines(lines, index + 1, end)[-_SHOWN_LINES:]]
    block = _ctest_block(lines, index, match[1])._replace(shown=shown)
    flaky = _passed_on_repeat(lines, index, match[1])
    yield block._replace(role=Role.FLAKY, span=range(index, end)) if flaky else block


def _passed_on_repeat(lines: Lines, index: int, test: str) -> bool:
    """Whether a later attempt passed. `--repeat until-pass` reports a test several times."""
    text = lines[index].text
    label = text[text.index("Test ") :].partition(": ")[0] + f": {test} "
    for _ in range(_MAX_ATTEMPTS):
        index = block_end(
            lines,
            index + 1,
            lambda line: label in line.text or "% tests " in line.text,
            _SEARCH_LINES,
        )
        if label not in text_at(lines, index):
            return False
        if " Passed " in lines[index].text:
            return True
    return False


@reads(r"^The following tests FAILED:$")
def ctest_list(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(lines, index + 1, lambda line: not _LISTED.match(line.text))
    yield Block(Role.NOISE, lines[index], range(index, index + 1))
    for position in range(index + 1, end):
        if match := _LISTED.match(lines[position].text):
            yield _ctest_block(lines, position, match[1])._replace(role=Role.WRAPPER)


@reads(r"^\d+/\d+ .* (?:FAIL|TIMEOUT|ERROR|UNEXPECTEDPASS) +[\d.]+ ?s")
def meson_result(lines: Lines, index: int) -> Iterator[Block]:
    if match := _MESON.match(lines[index].text):
        name = match[1].rpartition(" / ")[2].rpartition(" - ")[2]
        yield Block(
            Role.SUMMARY,
            lines[index],
            range(index, index + 1),
            kind="timeout" if match[2] == "TIMEOUT" else "test",
            tool="meson",
            test=match[1],
            reproduce=command_ending_in("meson", "test", "--print-errorlogs", then=name),
        )


@reads(r": Assertion [`'].* failed|^Assertion failed: .* line \d")
def c_assertion(lines: Lines, index: int) -> Iterator[Block]:
    """Read a failed `assert`, which is a failure because it aborts the program."""
    if match := _ASSERTION.match(lines[index].text):
        frames = [Frame(match[1] or match[5], int(match[2] or match[6]))]
        span, message = range(index, index + 1), match[3] or match[4]
        yield Block(
            Role.FAILURE, lines[index], span, kind="exception", frames=frames, message=message
        )


@reads(r"^terminate called after throwing |^libc\+\+abi\S*: terminating .*uncaught exception")
def uncaught_exception(lines: Lines, index: int) -> Iterator[Block]:
    """Read an uncaught C++ exception. libstdc++ puts its message on the next line."""
    last = index + 1 if text_at(lines, index + 1).startswith("what(): ") else index
    yield Block(Role.FAILURE, lines[last], range(index, last + 1), kind="exception")
