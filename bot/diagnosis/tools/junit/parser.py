"""JVM test runners outside Maven and Gradle: JUnit's own, TestNG's and Ant's."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.spans import non_blank_lines, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.java.build_messages import is_wrapper_message, kind_of
from bot.diagnosis.tools.java.parser import (
    THROWABLE,
    Throwable,
    ThrowableChain,
    as_test,
    chain_block,
    read_chain,
    read_frame,
)

_BANNER = Pattern(
    r"\d+\) (\S.*)\(([\w.$]+)\)$"
    r"|Testcase: ([^\s(]+)(?:\(([\w.$]+)\):\s+(?:FAILED|Caused an ERROR)| took )"
    r"|FAILED(?: CONFIGURATION)?: (?:@\w+ )?(?:([\w.$]+)\.)?(\w+)(?:\(.*\))?$"
)
_SOURCE = Pattern(r"MethodSource \[className = '([^']+)', methodName = '([^']+)'")
_ANT_PLACE = Pattern(r"(.+\.xml):(\d{1,9}): (.+)")


def _ends_test(line: Line) -> bool:
    return line.text.startswith(("Tests run: ", "FAILURES!!!", "=====", "PASSED: ")) or bool(
        _BANNER.match(line.text)
    )


@reads(r"^\d+\) \S.*\([\w.$]+\)$|^Testcase: |^FAILED(?: CONFIGURATION)?: [\w@]")
def failed_test(lines: Lines, index: int) -> Iterator[Block]:
    """Read a test's name and its throwable, as JUnit 4's runner, Ant and TestNG print them."""
    if not (match := _BANNER.match(lines[index].text)):
        return
    from_ant = bool(match[3])
    below = text_at(lines, index + 1)
    if " took " in lines[index].text and below not in ("FAILED", "Caused an ERROR"):
        return
    # Ant prints the message once more above the throwable.
    max_lines = 12 if from_ant else 0
    throwable_index = block_end(
        lines, index + 1, lambda line: THROWABLE.match(line.text) or _ends_test(line), max_lines
    )
    if not THROWABLE.match(text_at(lines, throwable_index)):
        return
    class_name = match[2] or match[4] or match[5] or ""
    method = match[1] or match[3] or match[6]
    block = chain_block(
        read_chain(lines, throwable_index, _ends_test), index, Role.FAILURE, test_class=class_name
    )
    test = f"{class_name}.{method}" if class_name else method
    yield as_test(block, [lines[index]], "testng" if match[6] else "junit", test)


@reads(r"^=> (?:[a-z]\w*\.)+[A-Z]")
def console_launcher(lines: Lines, index: int) -> Iterator[Block]:
    """Read a failure from JUnit 5's console launcher, which prints frames without `at`."""
    above = find_back(lines, index, lambda line: "Source [" in line.text, 1)
    if above is None or above == 0:
        return
    source = _SOURCE.match(lines[above].text)
    first_frame = block_end(
        lines, index + 1, lambda line: not line.text or read_frame(line) or "=> " in line.text, 20
    )
    end = block_end(lines, first_frame, lambda line: line.text != "[...]" and not read_frame(line))
    frames = [frame for line in lines[first_frame:end] if (frame := read_frame(line))]
    chain = ThrowableChain(
        [Throwable(lines[index], non_blank_lines(lines, index + 1, first_frame), frames)], end
    )
    block = chain_block(chain, above - 1, Role.FAILURE, test_class=source[1] if source else "")
    test = f"{source[1]}.{source[2]}" if source else lines[above - 1].text
    block = block._replace(message=block.headline.text.removeprefix("=> "))
    yield as_test(block, [lines[above - 1]], "junit", test)


@reads(r"^-{12,} Standard (?:Output|Error) -{12,}$")
def ant_captured_output(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(lines, index + 1, lambda line: line.text.startswith("------------- "))
    yield Block(Role.NOISE, lines[index], range(index, end))


@reads(r"^BUILD FAILED$")
def ant_failure(lines: Lines, index: int) -> Iterator[Block]:
    """Read the Ant targets that called each other, outermost first. The last has the message."""
    end = block_end(lines, index + 1, lambda line: not _ANT_PLACE.match(line.text), 20)
    if end == index + 1 or not (match := _ANT_PLACE.match(lines[end - 1].text)):
        return
    yield Block(
        Role.WRAPPER if is_wrapper_message(match[3]) else Role.FAILURE,
        lines[end - 1],
        range(index, end),
        kind=kind_of(match[3], "config"),
        tool="ant",
        frames=[Frame(match[1], int(match[2]))],
        message=match[3],
    )
