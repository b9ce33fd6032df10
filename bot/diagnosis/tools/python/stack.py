"""The state machine that reads what Python's `traceback` module prints."""

from typing import NamedTuple

from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Frame, block_end
from bot.diagnosis.parse.spans import non_blank_lines
from bot.diagnosis.patterns import Match, Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.python.exceptions import CAUSE, CONTEXT, ExceptionLine, RaisedException

HEADER = "Traceback (most recent call last)"
FRAME = Pattern(r'^File "([^"]+)", line (\d{1,9})(?:,? in ?(\S*))?')

_EXCEPTION = Pattern(r"^(?:[A-Za-z_][\w.<>]*\.)?_?[A-Za-z]\w*(?:\(\w+\))?(?::(?: |$)|$)")
_CERTAIN_EXCEPTION = Pattern(
    r"^(?:[\w.<>]*(?:Error|Exception|Warning|Exit|Interrupt|Failure|Failed|Timeout|NotFound"
    r"|Denied|Expired|Group|Traceback|Iteration|\.error)(?:\(\w+\))?(?:: |:?$)"
    r"|(?:[A-Za-z_][\w<>]*\.)+_?[A-Z][a-z]\w*: |(?:[A-Z][a-z]+){2,}: )"
)
# Python does not mark the end of a message, so a line that another program printed ends it.
_OTHER_PROGRAM = Pattern(
    r"^(?:\++ |\$ |make(?:\[\d+\])?: |(?:ERROR|[Ee]rror|FAILED|WARNING|INFO|note)\b|\[end of"
    r"|The command |Process completed|-{20}|={20}|\[?\d{4}-\d\d-\d\d)"
)
_SENTENCE = Pattern(r"[A-Z][a-z]* [a-z]+ .*\.$")
_BANNER = Pattern(r"^(?:={3,} .* ={3,}|_{3,} .* _{3,})$")
REASON_LABELS = ("Reason: ", "Cause: ", "Detail: ", "Details: ", "DETAIL: ")
_GROUP_RULERS = ("+-+--", "+----")
_SOURCE_LINES = 12
_MESSAGE_LINES = 30
_LINK_DISTANCE = 60


class PythonTraceback(NamedTuple):
    chain: list[RaisedException]
    """The exceptions, root cause first. Only the last can lack a message, in a truncated log."""
    end: int

    @property
    def complete(self) -> list[RaisedException]:
        """The exceptions of the chain that have a message."""
        return [raised for raised in self.chain if raised.message]


def is_header(text: str) -> bool:
    return HEADER in text and text.endswith((":", ")"))


def read_traceback(
    lines: Lines, index: int, stop: int | None = None, groups: bool = True
) -> PythonTraceback:
    """Read the chain that begins at a header or a frame.

    A test runner's report knows where the last message ends, and says so with `stop`.
    """
    limit = min(len(lines), index + MAX_BLOCK_LINES) if stop is None else stop
    chain: list[RaisedException] = []
    explicit = False
    quoted_by: int | None = None
    while index < limit:
        if groups and lines[index].text.startswith("+ Exception Group"):
            raised, index = _read_group(lines, index, limit)
        else:
            raised, index = _read_exception(lines, index, limit, bounded=stop is not None)
        raised = raised._replace(explicit=explicit)
        if quoted_by is not None and raised.message:
            chain[quoted_by] = chain[quoted_by]._replace(explicit=True)
            chain.insert(quoted_by, raised)
        else:
            chain.append(raised)
        if not raised.message:
            break
        if (quoted := _quoted_traceback(lines, index, limit, raised)) is not None:
            quoted_by, index = len(chain) - 1, quoted
            continue
        quoted_by = None
        link = _find_chain_link(lines, index, limit)
        if link is None:
            break
        explicit = lines[link].text.startswith(CAUSE)
        index = min(limit, block_end(lines, link + 1, lambda line: line.text, 3))
    return PythonTraceback(chain, index)


def _read_exception(
    lines: Lines, index: int, limit: int, bounded: bool
) -> tuple[RaisedException, int]:
    """Read a header, frames and a message, any of which may be missing, and return their end."""
    if is_header(lines[index].text):
        index += 1
    frames: list[Frame] = []
    statement = ""
    while index < limit:
        if not lines[index].text and index + 1 < limit and FRAME.match(lines[index + 1].text):
            index += 1
        first = index
        match, index = _frame_at(lines, index, limit)
        if not match:
            break
        end = _source_end(lines, index, limit)
        source = [line for line in lines[index + 1 : end] if line.text.strip("^~ ")]
        statement = source[0].text if source else ""
        repeats = [line for line in source[1:] if line.text.startswith("[Previous line")]
        shown = [*lines[first : index + 1], *source[:1], *repeats]
        frames.append(Frame(match[1], int(match[2]), match[3], shown, match[1].startswith("<")))
        index = end
    if index >= limit or not _EXCEPTION.match(lines[index].text):
        return RaisedException((), frames, statement), index
    end = _message_end(lines, index, limit, bounded)
    message = [ExceptionLine(line, line.text) for line in lines[index:end]]
    continuation = () if bounded else _continuation_lines(lines, end, limit)
    return RaisedException(message, frames, statement, continuation=continuation), end


def _frame_at(lines: Lines, index: int, limit: int) -> tuple[Match | None, int]:
    """Return a frame's match and its last line's index. uv wraps a frame over up to three lines."""
    text = lines[index].text
    if text.startswith("File"):
        for last in range(index, min(limit, index + 3)):
            if match := FRAME.match(" ".join(line.text for line in lines[index : last + 1])):
                return match, last
    return None, index


def _source_end(lines: Lines, frame: int, limit: int) -> int:
    """Return the index at which a frame's source ends: at the next frame, or at the exception."""
    indent = lines[frame].indent
    stop = min(limit, frame + 1 + _SOURCE_LINES)
    possible_exception = None
    for index in range(frame + 1, stop):
        line = lines[index]
        if line.text == "File" or line.text.startswith('File "'):
            return index
        if line.indent > indent or not line.text:
            continue
        if HEADER in line.text:
            break
        if _CERTAIN_EXCEPTION.match(line.text):
            return index
        outdented = line.indent < indent
        if (outdented or index > frame + 1) and _EXCEPTION.match(line.text):
            if outdented:
                return index
            possible_exception = possible_exception or index
    if possible_exception:
        return possible_exception
    # Only the first line after a frame is known to be its source.
    has_source = frame + 1 < stop and lines[frame + 1].indent >= indent
    if has_source and HEADER not in lines[frame + 1].text:
        return frame + 2
    return frame + 1


def _message_end(lines: Lines, first: int, limit: int, bounded: bool) -> int:
    promises_more = lines[first].text.endswith(":")
    stop = limit if bounded else min(limit, first + _MESSAGE_LINES)
    for index in range(first + 1, stop):
        line = lines[index]
        if line.text.startswith((CAUSE, CONTEXT, '"""')) or HEADER in line.text:
            return index
        if bounded or (promises_more and index == first + 1 and not line.text):
            continue
        belongs = line.text and (promises_more or line.indent > lines[first].indent)
        # A message that has gone on with indented details may close with sentences.
        closes = not belongs and index > first + 1 and _SENTENCE.match(line.text)
        belongs = belongs or line.text.startswith(REASON_LABELS)
        if not (belongs or closes) or line.marked or line.text.startswith('File "'):
            return index
        if _OTHER_PROGRAM.match(line.text):
            return index
    return stop


def _continuation_lines(lines: Lines, start: int, limit: int) -> Lines:
    """Return the lines after a message, if a clear end such as another program's output is near."""
    stop = min(limit, start + _LINK_DISTANCE)
    for index in range(start, stop):
        line = lines[index]
        announced = lines[index - 1].text.endswith(":") and line.text.startswith(("Error ", "---"))
        foreign = line.text and not announced and _OTHER_PROGRAM.match(line.text)
        if foreign or line.marked or HEADER in line.text or line.text.startswith((CAUSE, CONTEXT)):
            return non_blank_lines(lines, start, index)
    return non_blank_lines(lines, start, stop) if stop == len(lines) else ()


def _quoted_traceback(lines: Lines, index: int, limit: int, raised: RaisedException) -> int | None:
    """Return the start of a worker's or a child's traceback that the message quotes, if any."""
    if raised.is_wrapper and index < limit and FRAME.match(lines[index].text):
        return index
    for header in range(index, min(limit, index + 3)):
        text = lines[header].text
        if is_header(text):
            last = next((part.text for part in reversed(raised.message) if part.text), "")
            quotes = text.startswith("Original") or last.endswith((":", " below."))
            return header if quotes or "Failed to import test module" in last else None
        if text.strip('"'):
            break
    return None


def _find_chain_link(lines: Lines, start: int, limit: int) -> int | None:
    """Return the index of the sentence that joins this exception to the next of its chain."""
    for index in range(start, min(limit, start + _LINK_DISTANCE)):
        text = lines[index].text
        if text.startswith((CAUSE, CONTEXT)):
            return index
        if HEADER in text or text.startswith('File "') or _BANNER.match(text):
            break
    return None


def _read_group(lines: Lines, index: int, limit: int) -> tuple[RaisedException, int]:
    """Read an exception group, and return its first member that is not itself a group."""
    inside = ("|", "+ Exception Group", *_GROUP_RULERS)
    end = block_end(
        lines, index + 1, lambda line: not line.text.startswith(inside), limit - index - 1
    )
    rulers = [i for i in range(index, end) if lines[i].text.startswith(_GROUP_RULERS)]
    chosen = RaisedException((), ())
    outer_frames: list[Frame] = []
    for start, stop in zip([index - 1, *rulers], [*rulers, end], strict=True):
        part = without_gutter(lines[start + 1 : stop], len("|"))
        member = read_traceback(part, 0, len(part), groups=False).complete
        if member:
            chosen = member[-1]._replace(frames=[*outer_frames, *member[-1].frames])
            if not chosen.name.endswith("ExceptionGroup"):
                break
            outer_frames = list(chosen.frames)
    return chosen, end


def without_gutter(lines: Lines, width: int) -> list[Line]:
    """Return the lines without the `width` characters that a tool drew down their left side."""
    bare = []
    for line in lines:
        rest = line.text[width:]
        text = rest.lstrip()
        bare.append(Line(line.number, text, len(rest) - len(text), line.level, line.marked))
    return bare
