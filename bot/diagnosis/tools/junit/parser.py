"""JVM test runners outside Maven and Gradle: JUnit's own, TestNG's and Ant's."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.spans import filled, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.java.build_messages import kind_of, relays
from bot.diagnosis.tools.java.parser import (
    THROWABLE,
    Chain,
    Throwable,
    as_test,
    explain,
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


def _ends(line: Line) -> bool:
    return line.text.startswith(("Tests run: ", "FAILURES!!!", "=====", "PASSED: ")) or bool(
        _BANNER.match(line.text)
    )


@reads(r"^\d+\) \S.*\([\w.$]+\)$|^Testcase: |^FAILED(?: CONFIGURATION)?: [\w@]")
def failed_test(lines: Lines, at: int) -> Iterator[Block]:
    """JUnit 4's runner, Ant's formatters and TestNG each print a name and then the throwable."""
    if not (found := _BANNER.match(lines[at].text)):
        return
    from_ant = bool(found[3])
    if " took " in lines[at].text and text_at(lines, at + 1) not in ("FAILED", "Caused an ERROR"):
        return
    # Ant prints the message once more above the throwable.
    reach = 12 if from_ant else 0
    thrown = block_end(lines, at + 1, lambda x: THROWABLE.match(x.text) or _ends(x), reach)
    if not THROWABLE.match(text_at(lines, thrown)):
        return
    class_name, method = found[2] or found[4] or found[5] or "", found[1] or found[3] or found[6]
    block = explain(read_chain(lines, thrown, _ends), at, Role.FAILURE, test_class=class_name)
    test = f"{class_name}.{method}" if class_name else method
    yield as_test(block, [lines[at]], "testng" if found[6] else "junit", test)


@reads(r"^=> (?:[a-z]\w*\.)+[A-Z]")
def console_launcher(lines: Lines, at: int) -> Iterator[Block]:
    """JUnit 5's console prints frames without `at`."""
    above = find_back(lines, at, lambda line: "Source [" in line.text, 1)
    if above is None or above == 0:
        return
    source = _SOURCE.match(lines[above].text)
    first = block_end(lines, at + 1, lambda x: not x.text or read_frame(x) or "=> " in x.text, 20)
    end = block_end(lines, first, lambda x: x.text != "[...]" and not read_frame(x))
    frames = [frame for line in lines[first:end] if (frame := read_frame(line))]
    chain = Chain([Throwable(lines[at], filled(lines, at + 1, first), frames)], end)
    block = explain(chain, above - 1, Role.FAILURE, test_class=source[1] if source else "")
    test = f"{source[1]}.{source[2]}" if source else lines[above - 1].text
    block = block._replace(message=block.headline.text.removeprefix("=> "))
    yield as_test(block, [lines[above - 1]], "junit", test)


@reads(r"^-{12,} Standard (?:Output|Error) -{12,}$")
def ant_captured_output(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda line: line.text.startswith("------------- "))
    yield Block(Role.NOISE, lines[at], range(at, end))


@reads(r"^BUILD FAILED$")
def ant_failure(lines: Lines, at: int) -> Iterator[Block]:
    """The targets that called each other, outermost first. The last one has the message."""
    end = block_end(lines, at + 1, lambda line: not _ANT_PLACE.match(line.text), 20)
    if end == at + 1 or not (found := _ANT_PLACE.match(lines[end - 1].text)):
        return
    yield Block(
        Role.WRAPPER if relays(found[3]) else Role.FAILURE,
        lines[end - 1],
        range(at, end),
        kind=kind_of(found[3], "config"),
        tool="ant",
        frames=[Frame(found[1], int(found[2]))],
        message=found[3],
    )
