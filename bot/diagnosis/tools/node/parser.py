"""Stack traces outside any test report, from Node, Deno and Bun."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.sections import is_result
from bot.diagnosis.parse.shapes.snippets import is_quoted
from bot.diagnosis.parse.shapes.totals import counts_tests
from bot.diagnosis.parse.spans import in_order, skip_blank, text_at
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import frame_in, is_frame, is_omission, is_source_row
from bot.diagnosis.tools.node.thrown import NAMES_ERROR, Thrown, read_thrown

_THROWN_AT = Pattern(r"^(?:file://)?((?:[A-Za-z]:|node:)?[^\s:]+):(\d{1,9})$")
_ANNOUNCES = Pattern(r"^error: |(?:^|[\s\[])[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)")
_ONLY_REPORTS = Pattern(
    r"Error: (?:Command failed|The process '.*' failed with exit code|Process (?:\S+ )?exited with"
    r"|\d+ tests? failed|.* exited with (?:error |exit )?(?:code|status)\b"
    r"|(?:Build|Transform) failed with \d+ err)|Unable to compile TypeScript"
)
_ONLY_WARNS = Pattern(r"^(?:\(node:\d+\) (?:\[\w+\] )?)?\w*Warning: |^Trace\b")
_NAMED_IN_BRACKETS = Pattern(r"^\[[A-Z]\w+\] \S")
"""Astro's form, with hints and a place between the message and its stack."""
_REJECTION = "UnhandledPromiseRejectionWarning"
_REACH = 40


@reads(r"^at .*(?::\d+:\d+\)?|\(<anonymous>\))(?: \{)?$")
def stack(lines: Lines, at: int) -> Iterator[Block]:
    """Read from the first frame, since a message can say anything."""
    if not is_frame(lines[at]):
        return
    stop = _stack_end(lines, at)
    start = _message_start(lines, at)
    thrown = read_thrown(lines, start, stop)
    if thrown is None:
        yield Block(Role.NOISE, lines[at], range(at, stop), tool="node")
        return
    thrown = thrown._replace(end=stop)
    first = lines[start].text
    if _ONLY_REPORTS.search(first):  # The child's output follows, and other formats read it.
        yield Block(Role.WRAPPER, lines[start], range(start, start + 1), tool="node")
        yield Block(Role.NOISE, lines[at], range(at, stop), tool="node")
        return
    warns = _REJECTION not in first and _ONLY_WARNS.match(first)
    after = text_at(lines, skip_blank(lines, stop))
    tool = (
        "deno" if first.startswith("error: Uncaught") else "bun" if after[:5] == "Bun v" else "node"
    )
    uncaught = tool != "node" or after.startswith("Node.js v")
    if (place := _preamble(lines, start)) is not None:
        thrown, start, uncaught = _with_preamble(thrown, lines[place:start]), place, True
    labelled = find_back(lines, at, lambda line: line.text == "Location:", at - start)
    if labelled is not None and (named := frame_in(Line(0, f"at {lines[labelled + 1].text}"))):
        thrown = thrown._replace(frames=[named._replace(lines=()), *thrown.frames])
    role = Role.FAILURE if uncaught else Role.WARNING if warns else Role.ERROR
    unparsed = thrown.message.startswith("SyntaxError") and place is not None
    yield thrown.block(role, start, tool, "compile" if unparsed else "exception")


def _stack_end(lines: Lines, at: int) -> int:
    """After the frames, the properties in braces, and any causes."""
    while True:
        at = block_end(lines, at, lambda line: not (is_frame(line) or is_omission(line.text)))
        if lines[at - 1].text.endswith("{"):
            return _braces_end(lines, at)
        cause = skip_blank(lines, at, 2)
        if not text_at(lines, cause).startswith("Caused by: "):
            return at
        at = cause + 1


def _braces_end(lines: Lines, start: int) -> int:
    depth = 1
    stop = min(len(lines), start + 400)
    for at in range(start, stop):
        text = lines[at].text
        if text.startswith("Node.js v") or lines[at].marked or (not text and depth == 1):
            return at
        depth += text.endswith("{") - text.startswith("}")
        if depth == 0:
            return at + 1
    return stop


def _message_start(lines: Lines, frame: int) -> int:
    nearest, skipped = None, 0
    for at in range(frame - 1, max(frame - _REACH, 0) - 1, -1):
        line = lines[at]
        # A long message is looked for in its own report only.
        if is_frame(line) or (nearest is not None and (is_result(line) or counts_tests(line.text))):
            break
        advises = "advice" in wording_of(line.text) and not _NAMED_IN_BRACKETS.search(line.text)
        if not line.text or is_quoted(line.text) or advises:
            skipped += bool(line.text)
            continue
        nearest = at if nearest is None else nearest
        if lines[nearest].text == "Stack trace:" and _NAMED_IN_BRACKETS.search(line.text):
            return at
        named = NAMES_ERROR.match(line.text) and not _ends_other_stack(lines, at)
        if _ANNOUNCES.search(line.text) and (frame - at - skipped < 4 or named):
            return at
    return frame if nearest is None or frame - nearest - skipped > 2 else nearest


def _ends_other_stack(lines: Lines, at: int) -> bool:
    """Python names its exception below the frames."""
    return find_back(lines, at, lambda line: line.text.startswith('File "'), 3) is not None


def _preamble(lines: Lines, message: int) -> int | None:
    """Above an uncaught error Node prints the place, its source and a caret."""
    caret = find_back(lines, message, lambda line: line.text, 3)
    if caret is None or lines[caret].text.strip("^ "):
        return None
    return find_back(lines, caret, lambda line: _THROWN_AT.match(line.text), 3)


def _with_preamble(thrown: Thrown, preamble: Lines) -> Thrown:
    """The place matters for a syntax error, whose stack is the loader's."""
    found = _THROWN_AT.match(preamble[0].text)
    place = found and frame_in(Line(0, f"at {preamble[0].text}:1"))
    if not place or place.library or len(preamble[1].text) > 200:
        return thrown
    frame = Frame(place.path, place.line)
    is_syntax = thrown.message.startswith("SyntaxError")
    frames = [frame, *thrown.frames] if is_syntax else [*thrown.frames, frame]
    shown = () if "node_modules" in place.path else preamble
    return thrown._replace(frames=frames, shown=in_order(shown, thrown.shown))


@reads(r"^(?:Uncaught )?[\w.$]*(?:Error|Exception)(?: \[\w+\])?: ")
def uncaught_without_stack(lines: Lines, at: int) -> Iterator[Block]:
    """An uncaught error that is followed by no frames."""
    place = _preamble(lines, at)
    ahead = lines[at + 1 : at + _REACH] if place is not None else ()
    if place is None or any(is_frame(line) or is_source_row(line.text) for line in ahead):
        return
    if thrown := read_thrown(lines, at, at + 1):
        yield _with_preamble(thrown, lines[place:at]).block(Role.FAILURE, place, "node")


@reads(r"^<--- Last few GCs --->$|^FATAL ERROR: .*(?:out of memory|Allocation failed)")
def heap_exhausted(lines: Lines, at: int) -> Iterator[Block]:
    fatal = block_end(lines, at, lambda line: line.text.startswith("FATAL ERROR: "), 40)
    if not text_at(lines, fatal).startswith("FATAL ERROR: "):
        return
    end = block_end(lines, fatal + 1, _leaves_native_stack, 100)
    yield Block(Role.FAILURE, lines[fatal], range(at, end), [lines[fatal]], "resource", "node")


def _leaves_native_stack(line: Line) -> bool:
    numbered = line.text.partition(": ")[0].isdigit()
    return bool(line.text) and not numbered and not line.text.startswith("----- Native")
