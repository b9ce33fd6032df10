"""The state machine that reads what Python's `traceback` module prints."""

from typing import NamedTuple

from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Frame, block_end
from bot.diagnosis.parse.spans import filled
from bot.diagnosis.patterns import Match, Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.python.exceptions import CAUSE, CONTEXT, Raised, Said

HEADER = "Traceback (most recent call last)"
FRAME = Pattern(r'^File "([^"]+)", line (\d{1,9})(?:,? in ?(\S*))?')

_EXCEPTION = Pattern(r"^(?:[A-Za-z_][\w.<>]*\.)?_?[A-Za-z]\w*(?:\(\w+\))?(?::(?: |$)|$)")
_SURE_EXCEPTION = Pattern(
    r"^(?:[\w.<>]*(?:Error|Exception|Warning|Exit|Interrupt|Failure|Failed|Timeout|NotFound"
    r"|Denied|Expired|Group|Traceback|Iteration|\.error)(?:\(\w+\))?(?:: |:?$)"
    r"|(?:[A-Za-z_][\w<>]*\.)+_?[A-Z][a-z]\w*: |(?:[A-Z][a-z]+){2,}: )"
)
# What other programs print after a message that has no end marker of its own.
_FOREIGN = Pattern(
    r"^(?:\++ |\$ |make(?:\[\d+\])?: |(?:ERROR|[Ee]rror|FAILED|WARNING|INFO|note)\b|\[end of"
    r"|The command |Process completed|-{20}|={20}|\[?\d{4}-\d\d-\d\d)"
)
_SENTENCE = Pattern(r"[A-Z][a-z]* [a-z]+ .*\.$")
_BANNER = Pattern(r"^(?:={3,} .* ={3,}|_{3,} .* _{3,})$")
REASON_LABELS = ("Reason: ", "Cause: ", "Detail: ", "Details: ", "DETAIL: ")
_GROUP_RULES = ("+-+--", "+----")
_SOURCE_LINES = 12
_MESSAGE_LINES = 30
_LINK_DISTANCE = 60


class Traceback(NamedTuple):
    chain: list[Raised]
    """Root cause first. Only the last can lack a message, where the log was cut."""
    end: int

    @property
    def complete(self) -> list[Raised]:
        return [raised for raised in self.chain if raised.message]


def is_header(text: str) -> bool:
    return HEADER in text and text.endswith((":", ")"))


def read_traceback(
    lines: Lines, at: int, stop: int | None = None, groups: bool = True
) -> Traceback:
    """Read the chain that begins at a header or a frame.

    A test runner's report knows where the last message ends, and says so with `stop`.
    """
    limit = min(len(lines), at + MAX_BLOCK_LINES) if stop is None else stop
    chain: list[Raised] = []
    explicit = False
    quoted_by: int | None = None
    while at < limit:
        if groups and lines[at].text.startswith("+ Exception Group"):
            raised, at = _group(lines, at, limit)
        else:
            raised, at = _exception(lines, at, limit, bounded=stop is not None)
        raised = raised._replace(explicit=explicit)
        if quoted_by is not None and raised.message:
            chain[quoted_by] = chain[quoted_by]._replace(explicit=True)
            chain.insert(quoted_by, raised)
        else:
            chain.append(raised)
        if not raised.message:
            break
        if (quoted := _quoted_traceback(lines, at, limit, raised)) is not None:
            quoted_by, at = len(chain) - 1, quoted
            continue
        quoted_by = None
        link = _link(lines, at, limit)
        if link is None:
            break
        explicit = lines[link].text.startswith(CAUSE)
        at = min(limit, block_end(lines, link + 1, lambda line: line.text, 3))
    return Traceback(chain, at)


def _exception(lines: Lines, at: int, limit: int, bounded: bool) -> tuple[Raised, int]:
    """A header, frames and a message, any of which may be missing."""
    if is_header(lines[at].text):
        at += 1
    frames: list[Frame] = []
    statement = ""
    while at < limit:
        if not lines[at].text and at + 1 < limit and FRAME.match(lines[at + 1].text):
            at += 1
        first = at
        found, at = _frame_at(lines, at, limit)
        if not found:
            break
        end = _source_end(lines, at, limit)
        source = [line for line in lines[at + 1 : end] if line.text.strip("^~ ")]
        statement = source[0].text if source else ""
        repeats = [line for line in source[1:] if line.text.startswith("[Previous line")]
        shown = [*lines[first : at + 1], *source[:1], *repeats]
        frames.append(Frame(found[1], int(found[2]), found[3], shown, found[1].startswith("<")))
        at = end
    if at >= limit or not _EXCEPTION.match(lines[at].text):
        return Raised((), frames, statement), at
    end = _message_end(lines, at, limit, bounded)
    message = [Said(line, line.text) for line in lines[at:end]]
    later = () if bounded else _later_lines(lines, end, limit)
    return Raised(message, frames, statement, later=later), end


def _frame_at(lines: Lines, at: int, limit: int) -> tuple[Match | None, int]:
    """A frame, and its last line: uv wraps a long one over as many as three."""
    text = lines[at].text
    if text.startswith("File"):
        for last in range(at, min(limit, at + 3)):
            if found := FRAME.match(" ".join(line.text for line in lines[at : last + 1])):
                return found, last
    return None, at


def _source_end(lines: Lines, frame: int, limit: int) -> int:
    """Where a frame's source ends: at the next frame, or at the exception."""
    indent = lines[frame].indent
    stop = min(limit, frame + 1 + _SOURCE_LINES)
    plain = None
    for at in range(frame + 1, stop):
        line = lines[at]
        if line.text == "File" or line.text.startswith('File "'):
            return at
        if line.indent > indent or not line.text:
            continue
        if HEADER in line.text:
            break
        if _SURE_EXCEPTION.match(line.text):
            return at
        outdented = line.indent < indent
        if (outdented or at > frame + 1) and _EXCEPTION.match(line.text):
            if outdented:
                return at
            plain = plain or at
    # Only the first line after a frame is known to be its source.
    has_source = frame + 1 < stop and lines[frame + 1].indent >= indent
    return plain or frame + 1 + (has_source and HEADER not in lines[frame + 1].text)


def _message_end(lines: Lines, first: int, limit: int, bounded: bool) -> int:
    promises_more = lines[first].text.endswith(":")
    stop = limit if bounded else min(limit, first + _MESSAGE_LINES)
    for at in range(first + 1, stop):
        line = lines[at]
        if line.text.startswith((CAUSE, CONTEXT, '"""')) or HEADER in line.text:
            return at
        if bounded or (promises_more and at == first + 1 and not line.text):
            continue
        belongs = line.text and (promises_more or line.indent > lines[first].indent)
        # A message that has gone on with indented details may close with sentences.
        closes = not belongs and at > first + 1 and _SENTENCE.match(line.text)
        belongs = belongs or line.text.startswith(REASON_LABELS)
        if not (belongs or closes) or line.marked or line.text.startswith('File "'):
            return at
        if _FOREIGN.match(line.text):
            return at
    return stop


def _later_lines(lines: Lines, start: int, limit: int) -> Lines:
    """What stands between a message and a near end, such as another program's first line."""
    stop = min(limit, start + _LINK_DISTANCE)
    for at in range(start, stop):
        line = lines[at]
        announced = lines[at - 1].text.endswith(":") and line.text.startswith(("Error ", "---"))
        foreign = line.text and not announced and _FOREIGN.match(line.text)
        if foreign or line.marked or HEADER in line.text or line.text.startswith((CAUSE, CONTEXT)):
            return filled(lines, start, at)
    return filled(lines, start, stop) if stop == len(lines) else ()


def _quoted_traceback(lines: Lines, at: int, limit: int, raised: Raised) -> int | None:
    """Where the traceback of a worker or a child begins, if the message goes on to quote one."""
    if raised.only_reports and at < limit and FRAME.match(lines[at].text):
        return at
    for header in range(at, min(limit, at + 3)):
        text = lines[header].text
        if is_header(text):
            last = next((said.text for said in reversed(raised.message) if said.text), "")
            quotes = text.startswith("Original") or last.endswith((":", " below."))
            return header if quotes or "Failed to import test module" in last else None
        if text.strip('"'):
            break
    return None


def _link(lines: Lines, start: int, limit: int) -> int | None:
    """The sentence that joins this exception to the next of its chain."""
    for at in range(start, min(limit, start + _LINK_DISTANCE)):
        text = lines[at].text
        if text.startswith((CAUSE, CONTEXT)):
            return at
        if HEADER in text or text.startswith('File "') or _BANNER.match(text):
            break
    return None


def _group(lines: Lines, at: int, limit: int) -> tuple[Raised, int]:
    """An exception group, as its first member that is no group itself."""
    inside = ("|", "+ Exception Group", *_GROUP_RULES)
    end = block_end(lines, at + 1, lambda line: not line.text.startswith(inside), limit - at - 1)
    rules = [n for n in range(at, end) if lines[n].text.startswith(_GROUP_RULES)]
    found = Raised((), ())
    outer: list[Frame] = []
    for start, stop in zip([at - 1, *rules], [*rules, end], strict=True):
        part = without_gutter(lines[start + 1 : stop], len("|"))
        member = read_traceback(part, 0, len(part), groups=False).complete
        if member:
            found = member[-1]._replace(frames=[*outer, *member[-1].frames])
            if not found.name.endswith("ExceptionGroup"):
                break
            outer = list(found.frames)
    return found, end


def without_gutter(lines: Lines, width: int) -> list[Line]:
    """The lines without the first `width` characters, which a tool drew down their left side."""
    bare = []
    for line in lines:
        rest = line.text[width:]
        text = rest.lstrip()
        bare.append(Line(line.number, text, len(rest) - len(text), line.level, line.marked))
    return bare
