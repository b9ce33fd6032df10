"""The ways in which a pytest run ends without its report."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.tools.pytest.entry import is_explanation, read_entry
from bot.diagnosis.tools.pytest.progress import command
from bot.diagnosis.tools.python.exceptions import exception_block
from bot.diagnosis.tools.python.stack import FRAME, read_traceback, without_gutter

_PLACE = Pattern(r"^(?:[A-Za-z]:)?[^\s:]+:\d+: .")
_RUNNING = Pattern(r"\S+\.py::[^\s\[]+(?:\[.*\])?")
_CONFTEST = "ImportError while loading conftest"
_INTERNAL = "INTERNALERROR>"
_SHORT_FRAME = Pattern(r"^\S+:\d+: in \S+$")


@reads(rf"^(?:{_CONFTEST}|E   +\S)")
def pytest_explanation(lines: Lines, at: int) -> Iterator[Block]:
    """A traceback in pytest's style with no banner: a broken `conftest.py`, or a cut log."""
    first = at
    if not is_explanation(lines[at].text):
        first = block_end(lines, at + 1, lambda line: line.text.startswith(("E ", _CONFTEST)), 400)
    elif at and is_explanation(lines[at - 1].text):
        return
    end = block_end(lines, first, lambda line: not is_explanation(line.text))
    place = block_end(lines, end, lambda line: line.text, 2)
    if place < len(lines) and _PLACE.match(lines[place].text):
        end = place + 1
    start = at
    if first == at:
        source = find_back(lines, at, lambda n: n.text[:2] == "> " or _SHORT_FRAME.match(n.text), 4)
        if source is None:
            return
        start = source
    part = [lines[start], *lines[start:end]]  # There is no banner, so the first line stands in.
    if block := read_entry(part, 0, len(part), Role.FAILURE):
        yield block._replace(span=range(start, end))


@reads(rf"^{_INTERNAL}")
def pytest_internal_error(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at, lambda line: not line.text.startswith(_INTERNAL))
    part = without_gutter(lines[at:end], len(_INTERNAL))
    chain = read_traceback(part, 0, len(part)).complete
    if chain:
        yield exception_block(chain, Role.FAILURE, range(at, end), tool="pytest")
    else:
        yield Block(Role.ERROR, lines[end - 1], range(at, end), tool="pytest")


@reads(r"\+{5} Timeout \++$")
def pytest_timeout(lines: Lines, at: int) -> Iterator[Block]:
    """pytest-timeout's dump of every thread's stack, after which it ends the process."""
    closing = block_end(lines, at + 1, lambda line: "+ Timeout +" in line.text)
    end = min(closing + 1, len(lines))
    main = block_end(lines, at, lambda line: "Stack of MainThread" in line.text, end - at)
    stop = block_end(lines, main + 1, lambda line: line.text.startswith("~"), end - main - 1)
    frames = [
        Frame(found[1], int(found[2]), found[3], lines[n : n + 2], found[1].startswith("<"))
        for n in range(main, min(stop, end))
        if (found := FRAME.match(lines[n].text))
    ]
    running = next((n.text for n in lines[max(at - 1, 0) : at + 1] if ".py::" in n.text), "")
    test = named[0] if (named := _RUNNING.match(running)) else None
    yield Block(
        Role.FAILURE if frames else Role.ERROR,
        lines[at],
        range(at, end if frames else at + 1),
        [lines[at], *(line for frame in frames[-12:] for line in frame.lines)],
        "timeout",
        "pytest",
        test,
        frames[::-1],
        reproduce=command(test) if test else (),
    )
