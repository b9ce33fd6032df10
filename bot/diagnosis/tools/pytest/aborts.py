"""The ways in which a pytest run ends without its report."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.tools.pytest.entry import is_error_line, read_entry
from bot.diagnosis.tools.pytest.progress import reproduce_command
from bot.diagnosis.tools.python.exceptions import exception_block
from bot.diagnosis.tools.python.stack import FRAME, read_traceback, without_gutter

_PLACE = Pattern(r"^(?:[A-Za-z]:)?[^\s:]+:\d+: .")
_RUNNING = Pattern(r"\S+\.py::[^\s\[]+(?:\[.*\])?")
_CONFTEST = "ImportError while loading conftest"
_INTERNAL = "INTERNALERROR>"
_SHORT_FRAME = Pattern(r"^\S+:\d+: in \S+$")


@reads(rf"^(?:{_CONFTEST}|E   +\S)")
def pytest_explanation(lines: Lines, index: int) -> Iterator[Block]:
    """Read a pytest traceback with no banner, from a broken `conftest.py` or a truncated log."""
    first = index
    if not is_error_line(lines[index].text):
        first = block_end(
            lines, index + 1, lambda line: line.text.startswith(("E ", _CONFTEST)), 400
        )
    elif index and is_error_line(lines[index - 1].text):
        return
    end = block_end(lines, first, lambda line: not is_error_line(line.text))
    place = block_end(lines, end, lambda line: line.text, 2)
    if place < len(lines) and _PLACE.match(lines[place].text):
        end = place + 1
    start = index
    if first == index:
        source = find_back(
            lines, index, lambda line: line.text[:2] == "> " or _SHORT_FRAME.match(line.text), 4
        )
        if source is None:
            return
        start = source
    part = [lines[start], *lines[start:end]]  # There is no banner, so the first line stands in.
    if block := read_entry(part, 0, len(part), Role.FAILURE):
        yield block._replace(span=range(start, end))


@reads(rf"^{_INTERNAL}")
def pytest_internal_error(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(lines, index, lambda line: not line.text.startswith(_INTERNAL))
    part = without_gutter(lines[index:end], len(_INTERNAL))
    chain = read_traceback(part, 0, len(part)).complete
    if chain:
        yield exception_block(chain, Role.FAILURE, range(index, end), tool="pytest")
    else:
        yield Block(Role.ERROR, lines[end - 1], range(index, end), tool="pytest")


@reads(r"\+{5} Timeout \++$")
def pytest_timeout(lines: Lines, index: int) -> Iterator[Block]:
    """Read pytest-timeout's dump of every thread's stack, after which it ends the process."""
    closing = block_end(lines, index + 1, lambda line: "+ Timeout +" in line.text)
    end = min(closing + 1, len(lines))
    main = block_end(lines, index, lambda line: "Stack of MainThread" in line.text, end - index)
    stop = block_end(lines, main + 1, lambda line: line.text.startswith("~"), end - main - 1)
    frames = [
        Frame(match[1], int(match[2]), match[3], lines[i : i + 2], match[1].startswith("<"))
        for i in range(main, min(stop, end))
        if (match := FRAME.match(lines[i].text))
    ]
    running = next(
        (line.text for line in lines[max(index - 1, 0) : index + 1] if ".py::" in line.text), ""
    )
    test = named[0] if (named := _RUNNING.match(running)) else None
    yield Block(
        Role.FAILURE if frames else Role.ERROR,
        lines[index],
        range(index, end if frames else index + 1),
        [lines[index], *(line for frame in frames[-12:] for line in frame.lines)],
        "timeout",
        "pytest",
        test,
        frames[::-1],
        reproduce=reproduce_command(test) if test else (),
    )
