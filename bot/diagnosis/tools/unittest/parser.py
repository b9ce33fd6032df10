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
def unittest_failure(lines: Lines, index: int) -> Iterator[Block]:
    ruler = block_end(lines, index + 1, lambda line: line.text.startswith(_DASHES), 3)
    if (
        ruler >= min(len(lines), index + 4)
        or not index
        or not lines[index - 1].text.startswith("=====")
    ):
        return
    end = block_end(lines, ruler + 1, lambda line: line.text in (_EQUALS, _DASHES) or line.marked)
    stop = block_end(
        lines, ruler + 1, lambda line: line.text.startswith(_CAPTURED), end - ruler - 1
    )
    start = block_end(lines, ruler + 1, lambda line: is_header(line.text), stop - ruler - 1)
    chain = read_traceback(lines, start if start < stop else ruler + 1, stop).complete
    span = range(index - 1, end)
    if chain:
        block = exception_block(chain, Role.FAILURE, span, [lines[index]], "unittest")
    else:
        block = Block(
            Role.FAILURE, lines[index], span, lines[index : min(stop, index + 12)], tool="unittest"
        )
    test = _test_name(lines[index].text)
    yield block._replace(
        kind="test" if block.kind in ("exception", "other") else block.kind,
        test=test,
        reproduce=("python", "-m", "unittest", test) if _DOTTED.match(test) else (),
    )


def _test_name(text: str) -> str:
    title = match[1] if (match := _TITLE.match(text)) else text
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
def unittest_verdict(lines: Lines, index: int) -> Iterator[Block]:
    line = lines[index]
    if line.text.endswith(("FAIL", "ERROR")):
        test = _test_name(line.text)
        yield Block(
            Role.SUMMARY, line, range(index, index + 1), kind="test", tool="unittest", test=test
        )
    else:
        end = block_end(lines, index + 1, lambda later: not later.text.endswith(" ... ok"))
        yield Block(Role.NOISE, line, range(index, end))


@reads(r'^File "[^"]+", line (?:\d+|\?), in \S+$')
def doctest_failure(lines: Lines, index: int) -> Iterator[Block]:
    if index + 2 >= len(lines) or lines[index + 1].text != "Failed example:":
        return
    match = _EXAMPLE.match(lines[index].text)
    if not match:
        return
    end = block_end(lines, index + 2, _ends_example, 60)
    raised = block_end(lines, index + 2, lambda line: is_header(line.text), end - index - 2)
    chain = read_traceback(lines, raised, end).complete
    yield Block(
        Role.FAILURE,
        chain[-1].headline.line if chain else lines[index + 2],
        range(index, end),
        kind="test",
        tool="doctest",
        test=match[3],
        frames=[Frame(match[1], int(match[2]) if match[2] != "?" else None, match[3])],
        identity=[lines[index + 2].text],
    )


def _ends_example(line: Line) -> bool:
    return line.text.startswith((_STARS, _DASHES, "Failed example:")) or line.marked
