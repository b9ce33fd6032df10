"""The reports of unittest (also as Django and nose run it) and of doctest."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.python.exceptions import exception_block
from bot.diagnosis.tools.python.stack import is_header, read_traceback

_TITLE = Pattern(r"^(?:FAIL|ERROR)(?: \[[\d.]+s\])?: (.+)")
_METHOD = Pattern(r"^([\w.]+) \(([\w.]+)\)")
_DOTTED = Pattern(r"^\w[\w.]*$")
_EXAMPLE = Pattern(r'^File "([^"]+)", line (\d{1,9}|\?), in (\S+)')
_DASHES = "-" * 70
_EQUALS = "=" * 70
_STARS = "*" * 70
_CAPTURED = ("Stdout:", "Stderr:", "-------------------- >> begin captured")


@reads(r"^(?:FAIL|ERROR)(?: \[[\d.]+s\])?: \S")
def unittest_failure(lines: Lines, at: int) -> Iterator[Block]:
    rule = block_end(lines, at + 1, lambda line: line.text.startswith(_DASHES), 3)
    if rule >= min(len(lines), at + 4) or not at or not lines[at - 1].text.startswith("====="):
        return
    end = block_end(lines, rule + 1, lambda line: line.text in (_EQUALS, _DASHES) or line.marked)
    stop = block_end(lines, rule + 1, lambda line: line.text.startswith(_CAPTURED), end - rule - 1)
    start = block_end(lines, rule + 1, lambda line: is_header(line.text), stop - rule - 1)
    chain = read_traceback(lines, start if start < stop else rule + 1, stop).complete
    span = range(at - 1, end)
    if chain:
        block = exception_block(chain, Role.FAILURE, span, [lines[at]], "unittest")
    else:
        block = Block(
            Role.FAILURE, lines[at], span, lines[at : min(stop, at + 12)], tool="unittest"
        )
    test = _test_name(lines[at].text)
    yield block._replace(
        kind="test" if block.kind in ("exception", "other") else block.kind,
        test=test,
        reproduce=("python", "-m", "unittest", test) if _DOTTED.match(test) else (),
    )


def _test_name(text: str) -> str:
    title = found[1] if (found := _TITLE.match(text)) else text
    method = _METHOD.match(title)
    if not method:
        return title.partition(" ... ")[0]
    name: str = method[1]
    owner: str = method[2]
    if owner.startswith("unittest.loader."):
        return name
    if name.startswith(("setUp", "tearDown")) or owner.endswith(f".{name}"):
        return owner  # Python 3.11 and later print the whole name in the brackets.
    return f"{owner}.{name}"


@reads(r"^\w+ \([\w.]+\) \.\.\. (?:ok|FAIL|ERROR|skipped .*|expected failure)$")
def unittest_verdict(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    if line.text.endswith(("FAIL", "ERROR")):
        test = _test_name(line.text)
        yield Block(Role.SUMMARY, line, range(at, at + 1), kind="test", tool="unittest", test=test)
    else:
        end = block_end(lines, at + 1, lambda later: not later.text.endswith(" ... ok"))
        yield Block(Role.NOISE, line, range(at, end))


@reads(r'^File "[^"]+", line (?:\d+|\?), in \S+$')
def doctest_failure(lines: Lines, at: int) -> Iterator[Block]:
    if at + 2 >= len(lines) or lines[at + 1].text != "Failed example:":
        return
    found = _EXAMPLE.match(lines[at].text)
    if not found:
        return
    end = block_end(lines, at + 2, _ends_example, 60)
    raised = block_end(lines, at + 2, lambda line: is_header(line.text), end - at - 2)
    chain = read_traceback(lines, raised, end).complete
    yield Block(
        Role.FAILURE,
        chain[-1].telling.line if chain else lines[at + 2],
        range(at, end),
        kind="test",
        tool="doctest",
        test=found[3],
        frames=[Frame(found[1], int(found[2]) if found[2] != "?" else None, found[3])],
        identity=[lines[at + 2].text],
    )


def _ends_example(line: Line) -> bool:
    return line.text.startswith((_STARS, _DASHES, "Failed example:")) or line.marked
