""".NET's exceptions, and `dotnet test` with xUnit, NUnit or MSTest."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import in_log_order, line_texts, non_blank_lines, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_FRAME = Pattern(
    r"(?:\d+\) +)?at (\S+?) ?\(.*?\)(?: \[0x\w+\])?(?: in (.+?):(?:line )?(\d{1,9}))? *$"
    r"|(.+)\((\d{1,9}),\d+\): at (\S+?)\("
)
_EXCEPTION = Pattern(r"(?:-+>? |Unhandled [Ee]xception[.:] )?((?:[A-Z]\w*\.)+\w*Exception\b.*)")
_BANNER = Pattern(
    r"(?:Failed|X|failed) +(\S.*?)(?: [\[(][<\d ][\dhms .<]*[\])])?$|(.+) \[FAIL\]$"
    r"|\d+\) (?:Failed|Error|SetUp Error|TearDown Error) : (.+)"
)
_PREAMBLE = Pattern(
    r"(?:Test|Initialization|Class Initialization) method .* threw exception:?$|from .*\.dll"
)
_LIBRARIES = ("System.", "Microsoft.", "Xunit.", "NUnit.", "FluentAssertions.", "Moq.", "Shouldly.")
_MESSAGE_LABEL = "Error Message:"
_STACK_LABEL = "Stack Trace:"
_OUTPUT_HEADINGS = (
    "Standard Output Messages:",
    "Standard Error Messages:",
    "Output:",
    "Debug Trace:",
)
_SUMMARIES = (
    "Failed!",
    "Passed!",
    "Passed ",
    "Skipped ",
    "Test Run ",
    "Total tests:",
    "Finished: ",
)


class _DotnetStack(NamedTuple):
    frames: list[Frame]
    end: int


def _is_frame(line: Line) -> bool:
    return "at " in line.text and bool(_FRAME.match(line.text))


def _read_stack(lines: Lines, index: int) -> _DotnetStack:
    """Read a stack and keep its first frames in user code.

    An inner exception's frames are printed first, so these are the deepest.
    """
    end = block_end(lines, index, lambda line: not (line.text.startswith("---") or _is_frame(line)))
    frames = []
    for line in lines[index:end]:
        if match := _FRAME.match(line.text):
            function, path = match[1] or match[6], match[2] or match[4] or ""
            is_unknown = not path or path.startswith("<")
            library = is_unknown or (path.startswith("/_/") and function.startswith(_LIBRARIES))
            frames.append(
                Frame(path, int(match[3] or match[5] or 0) or None, function, (line,), library)
            )
    user_frames = [frame for frame in frames if not frame.library]
    outside_frameworks = [
        frame for frame in frames if not (frame.function or "").startswith(_LIBRARIES)
    ]
    return _DotnetStack((user_frames or outside_frameworks or frames)[:3], end)


def _exception_block(message: list[Line], stack: _DotnetStack, start: int, role: Role) -> Block:
    inner = [line for line in message if line.text.startswith("--") and _EXCEPTION.match(line.text)]
    details = [line for line in message if not _PREAMBLE.match(line.text)] or message
    headline = inner[-1] if inner else details[0]
    thrown = _EXCEPTION.match(headline.text)
    return Block(
        role,
        headline,
        range(start, stack.end),
        in_log_order(details[:10], [headline], *(frame.lines for frame in stack.frames)),
        "exception",
        "dotnet",
        frames=stack.frames,
        message=thrown[1].rpartition(" ---> ")[2] if thrown else None,
        identity=[] if inner else line_texts(details[1:4]),
    )


def _starts_test(line: Line) -> bool:
    text = line.text
    return text.startswith(_SUMMARIES) or text.endswith(("[FAIL]", "[SKIP]", "[PASS]"))


@reads(
    r"^(?:Failed|X) +\S+$|^(?:Failed|X|failed) .*[\d ]m?[sm][\])]$|\S \[FAIL\]$"
    r"|^\d+\) (?:\w+ )?(?:Failed|Error) : "
)
def failed_test(lines: Lines, index: int) -> Iterator[Block]:
    """Read a failed test as VSTest, the testing platform or a console runner prints it."""
    if not (match := _BANNER.match(lines[index].text)) or lines[index].text.endswith(":"):
        return
    test = match[1] or match[2] or match[3]
    has_label = text_at(lines, index + 1) == _MESSAGE_LABEL
    message_start = index + 2 if has_label else index + 1

    def ends(line: Line) -> bool:
        if line.text.startswith(("Failed ", "failed ")) and line.text.endswith(("s]", "s)")):
            return True
        return (
            line.text in _OUTPUT_HEADINGS
            or line.text == _STACK_LABEL
            or _is_frame(line)
            or _starts_test(line)
        )

    message_end = block_end(lines, message_start, ends, 200 if has_label else 30)
    stack_start = message_end + 1 if text_at(lines, message_end) == _STACK_LABEL else message_end
    stack = _read_stack(lines, stack_start)
    if not stack.frames:
        max_lines = min(message_end - index - 1, 10)
        message_end = block_end(lines, index + 1, lambda line: not line.text, max_lines)
        stack = _DotnetStack([], message_end)
    message = non_blank_lines(lines, message_start, message_end)
    if stack.frames or (message and has_label):
        block = _exception_block(message or [lines[index]], stack, index, Role.FAILURE)
    elif match[2] and "." in test and " " not in test.partition("(")[0]:
        block = Block(Role.SUMMARY, lines[index], range(index, index + 1))
    else:
        return
    name = test.partition("(")[0].strip()
    is_name = name.replace(".", "_").replace("+", "_").isidentifier()
    yield block._replace(
        shown=in_log_order([lines[index]], block.shown),
        kind="test",
        tool="dotnet",
        test=test,
        reproduce=("dotnet", "test", "--filter", f"FullyQualifiedName~{name}") if is_name else (),
    )


@reads(r"^Unhandled [Ee]xception[.:]|^(?:[A-Z]\w*\.)+\w*Exception(?: \(\w+\))?: ")
def exception(lines: Lines, index: int) -> Iterator[Block]:
    unhandled = lines[index].text.startswith("Unhandled")
    first = (
        skip_blank(lines, index + 1, 1) if lines[index].text.endswith(":") and unhandled else index
    )
    if not _EXCEPTION.match(text_at(lines, first)):
        return
    message_end = block_end(lines, first + 1, _is_frame, 12)
    stack = _read_stack(lines, message_end)
    if stack.frames or unhandled:
        stack = stack if stack.frames else _DotnetStack([], first + 1)
        message = non_blank_lines(lines, first, min(message_end, stack.end))
        yield _exception_block(message, stack, index, Role.FAILURE if unhandled else Role.ERROR)
