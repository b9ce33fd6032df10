""".NET's exceptions, and `dotnet test` with xUnit, NUnit or MSTest."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import filled, in_order, skip_blank, text_at, texts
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
_LABELS = ("Error Message:", "Stack Trace:")
_OUTPUT = ("Standard Output Messages:", "Standard Error Messages:", "Output:", "Debug Trace:")
_SUMMARIES = (
    "Failed!",
    "Passed!",
    "Passed ",
    "Skipped ",
    "Test Run ",
    "Total tests:",
    "Finished: ",
)


class _Stack(NamedTuple):
    frames: list[Frame]
    end: int


def _is_frame(line: Line) -> bool:
    return "at " in line.text and bool(_FRAME.match(line.text))


def _stack(lines: Lines, at: int) -> _Stack:
    """The user's first frames. An inner exception's come first, so these are the deepest."""
    end = block_end(lines, at, lambda x: not (x.text.startswith("---") or _is_frame(x)))
    frames = []
    for line in lines[at:end]:
        if found := _FRAME.match(line.text):
            function, path = found[1] or found[6], found[2] or found[4] or ""
            is_unknown = not path or path.startswith("<")
            library = is_unknown or (path.startswith("/_/") and function.startswith(_LIBRARIES))
            frames.append(
                Frame(path, int(found[3] or found[5] or 0) or None, function, (line,), library)
            )
    own = [frame for frame in frames if not frame.library]
    named = [frame for frame in frames if not (frame.function or "").startswith(_LIBRARIES)]
    return _Stack((own or named or frames)[:3], end)


def _explain(said: list[Line], stack: _Stack, start: int, role: Role) -> Block:
    inner = [line for line in said if line.text.startswith("--") and _EXCEPTION.match(line.text)]
    told = [line for line in said if not _PREAMBLE.match(line.text)] or said
    headline = inner[-1] if inner else told[0]
    thrown = _EXCEPTION.match(headline.text)
    return Block(
        role,
        headline,
        range(start, stack.end),
        in_order(told[:10], [headline], *(frame.lines for frame in stack.frames)),
        "exception",
        "dotnet",
        frames=stack.frames,
        message=thrown[1].rpartition(" ---> ")[2] if thrown else None,
        identity=[] if inner else texts(told[1:4]),
    )


def _starts_test(line: Line) -> bool:
    text = line.text
    return text.startswith(_SUMMARIES) or text.endswith(("[FAIL]", "[SKIP]", "[PASS]"))


@reads(
    r"^(?:Failed|X) +\S+$|^(?:Failed|X|failed) .*[\d ]m?[sm][\])]$|\S \[FAIL\]$"
    r"|^\d+\) (?:\w+ )?(?:Failed|Error) : "
)
def failed_test(lines: Lines, at: int) -> Iterator[Block]:
    """A name, a message and a stack, from VSTest, the testing platform or a console runner."""
    if not (found := _BANNER.match(lines[at].text)) or lines[at].text.endswith(":"):
        return
    test = found[1] or found[2] or found[3]
    labelled = text_at(lines, at + 1) == "Error Message:"

    def ends(line: Line) -> bool:
        if line.text.startswith(("Failed ", "failed ")) and line.text.endswith(("s]", "s)")):
            return True
        return (
            line.text in _OUTPUT or line.text == _LABELS[1] or _is_frame(line) or _starts_test(line)
        )

    last = block_end(lines, at + 1 + labelled, ends, 200 if labelled else 30)
    stack = _stack(lines, last + (text_at(lines, last) == _LABELS[1]))
    if not stack.frames:
        last = block_end(lines, at + 1, lambda line: not line.text, min(last - at - 1, 10))
        stack = _Stack([], last)
    said = filled(lines, at + 1 + labelled, last)
    if stack.frames or (said and labelled):
        block = _explain(said or [lines[at]], stack, at, Role.FAILURE)
    elif found[2] and "." in test and " " not in test.partition("(")[0]:
        block = Block(Role.SUMMARY, lines[at], range(at, at + 1))
    else:
        return
    name = test.partition("(")[0].strip()
    is_name = name.replace(".", "_").replace("+", "_").isidentifier()
    yield block._replace(
        shown=in_order([lines[at]], block.shown),
        kind="test",
        tool="dotnet",
        test=test,
        reproduce=("dotnet", "test", "--filter", f"FullyQualifiedName~{name}") if is_name else (),
    )


@reads(r"^Unhandled [Ee]xception[.:]|^(?:[A-Z]\w*\.)+\w*Exception(?: \(\w+\))?: ")
def exception(lines: Lines, at: int) -> Iterator[Block]:
    unhandled = lines[at].text.startswith("Unhandled")
    first = skip_blank(lines, at + 1, 1) if lines[at].text.endswith(":") and unhandled else at
    if not _EXCEPTION.match(text_at(lines, first)):
        return
    last = block_end(lines, first + 1, _is_frame, 12)
    stack = _stack(lines, last)
    if stack.frames or unhandled:
        stack = stack if stack.frames else _Stack([], first + 1)
        said = filled(lines, first, min(last, stack.end))
        yield _explain(said, stack, at, Role.FAILURE if unhandled else Role.ERROR)
