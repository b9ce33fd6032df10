"""One test's entry in a pytest report, in any of the traceback styles."""

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end
from bot.diagnosis.parse.spans import in_log_order
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.python.exceptions import (
    CAUSE,
    CONTEXT,
    ExceptionLine,
    RaisedException,
    exception_block,
    most_informative,
)
from bot.diagnosis.tools.python.stack import FRAME, is_header, read_traceback

_PLACE = Pattern(r"^((?:[A-Za-z]:)?[^\s:]+|<[^>]+>):(\d{1,9})(?:: in (\S+)|:(?: ([\w.]+))?|)$")
_DEFINITION = Pattern(r"^(?:async )?def (\w+)")
_NAMES_EXCEPTION = Pattern(r"^[\w.]+(?:Error|Exception)\b")
_CAPTURED = Pattern(r"^-+ Captured \w+")
_LOGGED_ERROR = Pattern(r"(?:[\d:.,TZ -]+ )?\[?(?:ERROR|CRITICAL)\b|[\w.]+(?:Error|Exception): \S")
_CAPTURED_LINES = 400
_LOGGED_SHOWN = 2
_COMPARED_SUFFIX_CHARS = 30
_DOCTEST = ("Expected:", "Expected nothing", "Differences (", "UNEXPECTED EXCEPTION")


def read_entry(lines: Lines, start: int, end: int, role: Role) -> Block | None:
    """Read the failure under the banner at `start`, or return None if it is not pytest's."""
    captured = block_end(lines, start + 1, is_captured_heading, end - start - 1)
    body = lines[start + 1 : captured]
    span = range(start, end)
    if doctest := _doctest_block(body, role, span):
        return doctest._replace(shown=[lines[start], *doctest.shown])
    chain = _styled_chain(body) or _native_chain(body)
    if not chain:
        return None
    block = exception_block(chain, role, span, [lines[start]], "pytest")
    if most_informative(chain).is_wrapper:  # A child failed, and what it printed says why.
        output = [line for line in lines[captured + 1 : end] if line.text][-8:]
        block = block._replace(shown=in_log_order([*block.shown, *output]))
    elif block.identity:  # An assertion says what differs, and an error that was logged says why.
        block = block._replace(shown=[*block.shown, *_logged_errors(lines[captured:end])])
    if (block.message or "").startswith("Failed: Timeout"):
        return block._replace(kind="timeout")
    return block._replace(kind="test") if block.kind == "exception" else block


def _logged_errors(captured: Lines) -> list[Line]:
    """Return the last few distinct logged errors, each under the heading of its captured part."""
    errors: dict[str, tuple[Line, Line]] = {}
    heading = None
    for line in captured[:_CAPTURED_LINES]:
        if is_captured_heading(line):
            heading = line
        elif heading and (line.level == "error" or _LOGGED_ERROR.match(line.text)):
            # A record is often captured twice, from the logger and from standard error.
            errors.setdefault(line.text[-_COMPARED_SUFFIX_CHARS:], (heading, line))
    last = list(errors.values())[-_LOGGED_SHOWN:]
    return in_log_order(*last)


def is_captured_heading(line: Line) -> bool:
    return line.text.startswith("-") and bool(_CAPTURED.match(line.text))


def is_error_line(text: str) -> bool:
    """Whether text is a line of an exception's message, which pytest prefixes with `E`."""
    return text == "E" or text.startswith("E ")


def _native_chain(body: Lines) -> list[RaisedException]:
    start = block_end(body, 0, lambda line: is_header(line.text) or FRAME.match(line.text))
    return read_traceback(body, start, len(body)).complete


def _styled_chain(body: Lines) -> list[RaisedException]:
    links = [index for index, line in enumerate(body) if line.text.startswith((CAUSE, CONTEXT))]
    chain = []
    for link, stop in zip([-1, *links], [*links, len(body)], strict=True):
        raised = _read_styled_exception(body[link + 1 : stop])
        if raised.message:
            chain.append(raised._replace(explicit=link >= 0 and body[link].text.startswith(CAUSE)))
    return chain


def _read_styled_exception(body: Lines) -> RaisedException:
    """Read one exception in pytest's long or short traceback style.

    In the long style a frame's location follows its source; in the short style it comes first.
    """
    frames: list[Frame] = []
    message: list[ExceptionLine] = []
    pointed: list[Line] = []
    function = None
    statement = ""
    for index, line in enumerate(body):
        text = line.text
        if is_error_line(text) and not text.startswith("E = "):
            message.append(ExceptionLine(line, text[1:].strip()))
        elif text.startswith("> ") and not message:
            pointed, statement = [line], text[1:].strip()
        elif text.startswith(("def ", "async def ")) and not pointed:
            if match := _DEFINITION.match(text):
                function = match[1]
        elif ":" in text and (match := _PLACE.match(text)):
            shown = [*pointed, line]
            if match[3]:
                following = body[index + 1 : index + 2]
                source = [below for below in following if not is_error_line(below.text)]
                shown = [line, *source]
                statement = source[0].text if source else ""
            elif not (pointed or match[4] or "." in match[1]):
                continue
            path = match[1]
            frames.append(Frame(path, int(match[2]), match[3] or function, shown, path[0] == "<"))
            pointed, function = [], None
    return _with_syntax_error(RaisedException(message, frames, statement))


def _with_syntax_error(raised: RaisedException) -> RaisedException:
    """Turn the location and source that open a syntax error's message into a frame."""
    message = raised.message
    match = FRAME.match(message[0].text) if message else None
    name_index = next(
        (index for index, part in enumerate(message[:8]) if _NAMES_EXCEPTION.match(part.text)), 0
    )
    if not match or not name_index:
        return raised
    frame = Frame(match[1], int(match[2]), None, [part.line for part in message[:name_index]])
    return raised._replace(message=message[name_index:], frames=[*raised.frames, frame])


def _doctest_block(body: Lines, role: Role, span: range) -> Block | None:
    last = next((line for line in reversed(body) if line.text), None)
    match = _PLACE.match(last.text) if last else None
    if not match or match[4] not in ("DocTestFailure", "UnexpectedException"):
        return None
    index = block_end(body, 0, lambda line: line.text.startswith(_DOCTEST))
    if index == len(body):
        return None
    has_raised = body[index].text.startswith("UNEXPECTED")
    shown = in_log_order([*body[max(index - 1, 0) : index + (1 if has_raised else 10)], *body[-2:]])
    frames = [Frame(match[1], int(match[2]))]
    identity = [line.text for line in body[index : index + 4]]
    return Block(role, body[index], span, shown, "test", "pytest", frames=frames, identity=identity)
