"""What compilers print around a diagnostic: include chains, source and carets, notes."""

from typing import NamedTuple

from bot.diagnosis.parse.blocks import Frame, block_end
from bot.diagnosis.parse.spans import text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MAX_LINES = 400
_MAX_CONTEXT = 60
_SHOWN_NOTES = 2
_SYSTEM = ("/usr/include/", "/usr/lib/", "/usr/local/include/", "/Applications/", "/Library/")

_PLACE = Pattern(
    r"(?:\d+>)?(?:In file included from |from |inlined from .* at )?"
    r"((?:[A-Za-z]:)?[^:(]+)[:(](\d{1,9})"
)
_CONTEXT = Pattern(
    r"In file included from |from \S+:\d+(?::\d+)?[,:]$|inlined from .*[,:]$"
    r"|In (?:static |member |lambda )*(?:function|constructor|destructor) .*,$"
    r"|\S.*: (?:In (?:\w+ )*(?:function|constructor|destructor|instantiation|substitution)\b"
    r"|At (?:top level|global scope):$)"
    r"|\S+:\d+:\d+: +(?:recursively )?(?:required (?:from|by|for)|in .constexpr. expansion"
    r"|\[ skipping )"
)
_NOTE = Pattern(r"(?:\S.*?(?::\d+|\(\d+(?:,\d+)?\) ?): (?:note|message) ?|note): ")
_LEADS_HERE = Pattern(r"requested here|in expansion of macro|see reference to|required from")
_GUTTER = Pattern(r"(?:\d+|\+\+\+)? *\|(?: |$|\+|\t)")
_DETAIL = Pattern(
    r"(?:symbol|location|required|found|reason|inferred|(?:lower|upper) bounds?) *: "
    r"|(?:have|want) [(\w].*\)$|where \w+(?:,\w+)* (?:is a|are) .*type-variables?:"
    r"|(?:method|constructor) .* is not applicable$|\((?:argument mismatch|actual and formal|see )"
    r"|Did you mean |compilation terminated\.$"
)
_QUOTED = Pattern(
    r"(?:[>➜❯%] *)?(?:\d+ *){0,2}[|│┃╷╵·▕┆:](?:\s|$|[-+^_])|(?:> )?\d+ *[|│▕┆]|\d+ +[-+~](?: |$)"
    r"|[\^~ ]+$"
    r"|\^[\^~-]* |[╰└`][─╴-]{2}[─-]*$|┏━|Line \|$|\.\.\.$|= (?:note|help)"
)
_ANOTHER = Pattern(r"\S+(?::\d+:|:\[\d+|\(\d+[,)])")


class Surroundings(NamedTuple):
    span: range
    shown: list[Line]
    frames: list[Frame]
    """The places that led to the diagnostic: instantiations, macro uses, includes."""
    details: list[str]


def place(path: str, line: int | None) -> Frame:
    """A diagnostic's place. The toolchain's own headers and targets are never the user's."""
    return Frame(path, line, library=path.startswith(_SYSTEM) or "Program Files" in path)


def is_caret(text: str) -> bool:
    return bool(text) and not text.strip("^~ \t") and ("^" in text or "~" in text)


def is_quoted(text: str) -> bool:
    """Whether this is source behind a gutter, or a line that points into it."""
    return bool(_QUOTED.match(text))


def is_ruler(text: str) -> bool:
    return len(text) > 5 and not text.strip("-=_─━═⎯*.~ ")


def quoted_end(lines: Lines, at: int) -> int:
    """The position after the source that is quoted at `at`, or one blank line below it."""
    start = at + (not text_at(lines, at))
    end = block_end(lines, start, lambda line: not is_quoted(line.text), _MAX_LINES)
    # Some tools put no gutter before a row's number, or before the source.
    while end - at < _MAX_LINES and (caret := caret_end(lines, end, 2)):
        end = block_end(lines, caret, lambda line: not is_quoted(line.text), _MAX_LINES)
    return end if end > start else at


def caret_end(lines: Lines, at: int, reach: int) -> int | None:
    """The position after a caret that comes within `reach` lines, before any other diagnostic."""
    for ahead in range(at, min(len(lines), at + reach)):
        if is_caret(lines[ahead].text):
            between = lines[at:ahead]
            return None if any(_ANOTHER.match(line.text) for line in between) else ahead + 1
    return None


def surroundings(lines: Lines, at: int, reach: int = 2) -> Surroundings:
    """Everything that belongs to the diagnostic at `at`, whose caret is within `reach` lines."""
    start = _context_start(lines, at)
    leading = [line for line in reversed(lines[start:at]) if not _GUTTER.match(line.text)]
    frames = [frame for line in leading if (frame := _frame(line))]
    above = [line for line in leading if "required from here" in line.text]
    above += [line for line in leading[:1] if ": In " in line.text and len(line.text) < 160]

    end = _snippet_end(lines, at + 1, reach)
    shown = [*above[:1], *lines[at:end]]
    details = [line.text for line in lines[at + 1 : end] if line.text.startswith("symbol")]
    notes, uses = 0, []
    while end - at < _MAX_LINES and (note := _next_note(lines, end)) is not None:
        end = _snippet_end(lines, note + 1, 2)
        notes += 1
        if notes <= _SHOWN_NOTES:
            shown.append(lines[note])
        if _LEADS_HERE.search(lines[note].text) and (frame := _frame(lines[note])):
            uses.append(frame)
    return Surroundings(range(start, end), shown, [*uses, *frames], details)


def _context_start(lines: Lines, at: int) -> int:
    start = at
    for above in range(at - 1, max(at - _MAX_CONTEXT, 0) - 1, -1):
        text = lines[above].text
        if _CONTEXT.match(text):
            start = above
        elif start - above > 2 or not _GUTTER.match(text):  # GCC 14 quotes "required from" places
            break
    return start


def _snippet_end(lines: Lines, at: int, reach: int) -> int:
    stop = min(len(lines), at + _MAX_CONTEXT)
    if not _GUTTER.match(text_at(lines, at)):
        at = caret_end(lines, at, reach) or at
    while at < stop and (_GUTTER.match(lines[at].text) or _DETAIL.match(lines[at].text)):
        at += 1
    return at


def _next_note(lines: Lines, at: int) -> int | None:
    """A note may have an include chain of its own."""
    for ahead in range(at, min(len(lines), at + _MAX_CONTEXT)):
        text = lines[ahead].text
        if ("note" in text or "message" in text) and _NOTE.match(text):
            return ahead
        if not text.startswith(("In file included from ", "from ")):
            break
    return None


def _frame(line: Line) -> Frame | None:
    found = _PLACE.match(line.text)
    return place(found[1], int(found[2])) if found and " In " not in found[1] else None
