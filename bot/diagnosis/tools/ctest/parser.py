"""CTest and Meson, which name tests that fail and seldom say why, and how C and C++ abort."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import command, exactly, filled, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_CTEST = Pattern(
    r"(?:\d+/\d+ )?Test +#\d+: (.+?) \.*(?: +|\*\*\*)?(Passed|[A-Z][\w :*]*?) +[\d.]+ sec"
)
_PROGRESS = Pattern(r"Start +\d+: |(?:\d+/\d+ )?Test +#\d+: |\d+% tests passed")
_SHOWN = 12
_WITHIN = 1_000
_ATTEMPTS = 5
_LISTED = Pattern(r"\d+ - (.+?) \([\w -]+\)")
_MESON = Pattern(r"\d+/\d+ (.+?) +(FAIL|TIMEOUT|ERROR|UNEXPECTEDPASS) +[\d.]+ ?s")
_ASSERTION = Pattern(
    r"(?:\S+: )?(\S+?):(\d{1,9}):(?: |\w:).*?(Assertion [`'].* failed)"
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
        return
    # With `--output-on-failure` the test's output follows. Other formats read it.
    end = block_end(lines, at + 1, lambda line: _PROGRESS.match(line.text), _WITHIN)
    shown = [lines[at], *filled(lines, at + 1, end)[-_SHOWN:]]
    block = _ctest_block(lines, at, found[1])._replace(shown=shown)
    flaky = _passed_on_repeat(lines, at, found[1])
    yield block._replace(role=Role.FLAKY, span=range(at, end)) if flaky else block


def _passed_on_repeat(lines: Lines, at: int, test: str) -> bool:
    """With `--repeat until-pass` one run reports a test several times."""
    text = lines[at].text
    named = text[text.index("Test ") :].partition(": ")[0] + f": {test} "
    for _ in range(_ATTEMPTS):
        at = block_end(lines, at + 1, lambda x: named in x.text or "% tests " in x.text, _WITHIN)
        if named not in text_at(lines, at) or " Passed " in lines[at].text:
            return named in text_at(lines, at)
    return False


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


@reads(r"^terminate called after throwing |^libc\+\+abi\S*: terminating .*uncaught exception")
def uncaught_exception(lines: Lines, at: int) -> Iterator[Block]:
    """libstdc++ puts the exception's message on the next line."""
    last = at + text_at(lines, at + 1).startswith("what(): ")
    yield Block(Role.FAILURE, lines[last], range(at, last + 1), kind="exception")
