"""Stack traces outside any test report, from Node, Deno and Bun."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.banners import is_failed_test_result
from bot.diagnosis.parse.shapes.snippets import is_quoted
from bot.diagnosis.parse.shapes.totals import counts_tests
from bot.diagnosis.parse.spans import in_log_order, skip_blank, text_at
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import frame_in, is_frame, is_omission, is_source_row
from bot.diagnosis.tools.node.thrown import NAMES_ERROR, ThrownError, read_thrown

_THROWN_AT = Pattern(r"^(?:file://)?((?:[A-Za-z]:|node:)?[^\s:]+):(\d{1,9})$")
_STARTS_ERROR = Pattern(r"^error: |(?:^|[\s\[])[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)")
_WRAPPER_MESSAGE = Pattern(
    r"Error: (?:Command failed|The process '.*' failed with exit code|Process (?:\S+ )?exited with"
    r"|\d+ tests? failed|.* exited with (?:error |exit )?(?:code|status)\b"
    r"|(?:Build|Transform) failed with \d+ err)|Unable to compile TypeScript"
)
_WARNING_MESSAGE = Pattern(r"^(?:\(node:\d+\) (?:\[\w+\] )?)?\w*Warning: |^Trace\b")
_NAMED_IN_BRACKETS = Pattern(r"^\[[A-Z]\w+\] \S")
"""Astro prints `[ErrorName] message`, with hints and a location between that and the stack."""
_REJECTION = "UnhandledPromiseRejectionWarning"
_SEARCH_LINES = 40


@reads(r"^at .*(?::\d+:\d+\)?|\(<anonymous>\))(?: \{)?$")
def stack(lines: Lines, index: int) -> Iterator[Block]:
    """Read a stack trace from its first frame, since the message above it can say anything."""
    if not is_frame(lines[index]):
        return
    stop = _stack_end(lines, index)
    start = _message_start(lines, index)
    thrown = read_thrown(lines, start, stop)
    if thrown is None:
        yield Block(Role.NOISE, lines[index], range(index, stop), tool="node")
        return
    thrown = thrown._replace(end=stop)
    first = lines[start].text
    if _WRAPPER_MESSAGE.search(first):  # The child's output follows, and other formats read it.
        yield Block(Role.WRAPPER, lines[start], range(start, start + 1), tool="node")
        yield Block(Role.NOISE, lines[index], range(index, stop), tool="node")
        return
    after = text_at(lines, skip_blank(lines, stop))
    if first.startswith("error: Uncaught"):
        tool = "deno"
    elif after.startswith("Bun v"):
        tool = "bun"
    else:
        tool = "node"
    is_uncaught = tool != "node" or after.startswith("Node.js v")
    if (preamble := _preamble_start(lines, start)) is not None:
        thrown = _with_preamble(thrown, lines[preamble:start])
        start = preamble
        is_uncaught = True
    label = find_back(lines, index, lambda line: line.text == "Location:", index - start)
    if label is not None and (location := frame_in(Line(0, f"at {lines[label + 1].text}"))):
        thrown = thrown._replace(frames=[location._replace(lines=()), *thrown.frames])
    if is_uncaught:
        role = Role.FAILURE
    elif _REJECTION not in first and _WARNING_MESSAGE.match(first):
        role = Role.WARNING
    else:
        role = Role.ERROR
    failed_to_compile = thrown.message.startswith("SyntaxError") and preamble is not None
    yield thrown.to_block(role, start, tool, "compile" if failed_to_compile else "exception")


def _stack_end(lines: Lines, index: int) -> int:
    """Return the index after the frames, the properties in braces, and any causes."""
    while True:
        index = block_end(lines, index, lambda line: not (is_frame(line) or is_omission(line.text)))
        if lines[index - 1].text.endswith("{"):
            return _braces_end(lines, index)
        cause = skip_blank(lines, index, 2)
        if not text_at(lines, cause).startswith("Caused by: "):
            return index
        index = cause + 1


def _braces_end(lines: Lines, start: int) -> int:
    depth = 1
    stop = min(len(lines), start + 400)
    for index in range(start, stop):
        text = lines[index].text
        if text.startswith("Node.js v") or lines[index].marked or (not text and depth == 1):
            return index
        if text.endswith("{"):
            depth += 1
        if text.startswith("}"):
            depth -= 1
        if depth == 0:
            return index + 1
    return stop


def _message_start(lines: Lines, frame: int) -> int:
    """Return the index at which the message above a stack begins, or `frame` if there is none."""
    nearest, skipped = None, 0
    for index in range(frame - 1, max(frame - _SEARCH_LINES, 0) - 1, -1):
        line = lines[index]
        # The search for the start of a long message must not run into the previous report.
        if is_frame(line) or (
            nearest is not None and (is_failed_test_result(line) or counts_tests(line.text))
        ):
            break
        if not line.text:
            continue
        is_advice = "advice" in wording_of(line.text) and not _NAMED_IN_BRACKETS.search(line.text)
        if is_advice or is_quoted(line.text):
            skipped += 1
            continue
        if nearest is None:
            nearest = index
        if lines[nearest].text == "Stack trace:" and _NAMED_IN_BRACKETS.search(line.text):
            return index
        names_error = NAMES_ERROR.match(line.text) and not _ends_python_traceback(lines, index)
        if _STARTS_ERROR.search(line.text) and (frame - index - skipped < 4 or names_error):
            return index
    if nearest is None or frame - nearest - skipped > 2:
        return frame
    return nearest


def _ends_python_traceback(lines: Lines, index: int) -> bool:
    """Whether the line is a Python exception, which is named below its frames."""
    return find_back(lines, index, lambda line: line.text.startswith('File "'), 3) is not None


def _preamble_start(lines: Lines, message: int) -> int | None:
    """Return the start of the location, source and caret that precede an uncaught error, if any."""
    caret = find_back(lines, message, lambda line: line.text, 3)
    if caret is None or lines[caret].text.strip("^ "):
        return None
    return find_back(lines, caret, lambda line: _THROWN_AT.match(line.text), 3)


def _with_preamble(thrown: ThrownError, preamble: Lines) -> ThrownError:
    """Add the preamble's location: first for a syntax error, whose stack is the loader's."""
    match = _THROWN_AT.match(preamble[0].text)
    place = match and frame_in(Line(0, f"at {preamble[0].text}:1"))
    if not place or place.library or len(preamble[1].text) > 200:
        return thrown
    frame = Frame(place.path, place.line)
    is_syntax = thrown.message.startswith("SyntaxError")
    frames = [frame, *thrown.frames] if is_syntax else [*thrown.frames, frame]
    shown = () if "node_modules" in place.path else preamble
    return thrown._replace(frames=frames, shown=in_log_order(shown, thrown.shown))


@reads(r"^(?:Uncaught )?[\w.$]*(?:Error|Exception)(?: \[\w+\])?: ")
def uncaught_without_stack(lines: Lines, index: int) -> Iterator[Block]:
    """Read an uncaught error that no frames follow."""
    preamble = _preamble_start(lines, index)
    if preamble is None:
        return
    below = lines[index + 1 : index + _SEARCH_LINES]
    if any(is_frame(line) or is_source_row(line.text) for line in below):
        return
    if thrown := read_thrown(lines, index, index + 1):
        yield _with_preamble(thrown, lines[preamble:index]).to_block(Role.FAILURE, preamble, "node")


@reads(r"^<--- Last few GCs --->$|^FATAL ERROR: .*(?:out of memory|Allocation failed)")
def heap_exhausted(lines: Lines, index: int) -> Iterator[Block]:
    fatal = block_end(lines, index, lambda line: line.text.startswith("FATAL ERROR: "), 40)
    if not text_at(lines, fatal).startswith("FATAL ERROR: "):
        return
    end = block_end(lines, fatal + 1, _ends_native_stack, 100)
    yield Block(Role.FAILURE, lines[fatal], range(index, end), [lines[fatal]], "resource", "node")


def _ends_native_stack(line: Line) -> bool:
    numbered = line.text.partition(": ")[0].isdigit()
    return bool(line.text) and not numbered and not line.text.startswith("----- Native")
