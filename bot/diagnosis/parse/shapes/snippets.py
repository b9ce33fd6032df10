"""Read what compilers print around a diagnostic: include chains, source with carets, and notes."""

from typing import NamedTuple

from bot.diagnosis.parse.blocks import Frame, block_end
from bot.diagnosis.parse.spans import text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MAX_LINES = 400
_MAX_CONTEXT_LINES = 60
_SHOWN_NOTES = 2
_SYSTEM_FOLDERS = (
    "/usr/include/",
    "/usr/lib/",
    "/usr/local/include/",
    "/Applications/",
    "/Library/",
)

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
_OTHER_DIAGNOSTIC = Pattern(r"\S+(?::\d+:|:\[\d+|\(\d+[,)])")


class DiagnosticContext(NamedTuple):
    """The lines around a diagnostic that belong to it."""

    span: range
    shown: list[Line]
    frames: list[Frame]
    """The places that led to the diagnostic: instantiations, macro uses, includes."""
    details: list[str]
    """The `symbol: …` lines, which tell apart diagnostics that have the same message."""


def diagnostic_frame(path: str, line: int | None) -> Frame:
    """Return the frame for a diagnostic's place. A toolchain's own files count as a library."""
    return Frame(path, line, library=path.startswith(_SYSTEM_FOLDERS) or "Program Files" in path)


def is_caret(text: str) -> bool:
    return bool(text) and not text.strip("^~ \t") and ("^" in text or "~" in text)


def is_quoted(text: str) -> bool:
    """Return whether a line is source behind a gutter, or a line that points into source."""
    return bool(_QUOTED.match(text))


def is_ruler(text: str) -> bool:
    return len(text) > 5 and not text.strip("-=_─━═⎯*.~ ")


def quoted_end(lines: Lines, index: int) -> int:
    """Return the index after the quoted source that begins at `index`.

    One blank line may come first. If no source is quoted, return `index`.
    """
    start = index if text_at(lines, index) else index + 1
    end = block_end(lines, start, lambda line: not is_quoted(line.text), _MAX_LINES)
    # Some tools put no gutter before a row's number, or before the source.
    while end - index < _MAX_LINES and (caret := caret_end(lines, end, 2)):
        end = block_end(lines, caret, lambda line: not is_quoted(line.text), _MAX_LINES)
    return end if end > start else index


def caret_end(lines: Lines, index: int, max_lines: int) -> int | None:
    """Return the index after a caret within `max_lines`, unless a diagnostic comes before it."""
    for ahead in range(index, min(len(lines), index + max_lines)):
        if is_caret(lines[ahead].text):
            if any(_OTHER_DIAGNOSTIC.match(line.text) for line in lines[index:ahead]):
                return None
            return ahead + 1
    return None


def diagnostic_context(lines: Lines, index: int, caret_within: int = 2) -> DiagnosticContext:
    """Return all that belongs to the diagnostic at `index`, given how far off its caret may be."""
    start = _context_start(lines, index)
    leading = [line for line in reversed(lines[start:index]) if not _GUTTER.match(line.text)]
    frames = [frame for line in leading if (frame := _frame_named_in(line))]
    origins = [line for line in leading if "required from here" in line.text]
    origins += [line for line in leading[:1] if ": In " in line.text and len(line.text) < 160]

    end = _snippet_end(lines, index + 1, caret_within)
    shown = [*origins[:1], *lines[index:end]]
    details = [line.text for line in lines[index + 1 : end] if line.text.startswith("symbol")]
    note_count, note_frames = 0, []
    while end - index < _MAX_LINES and (note_index := _next_note(lines, end)) is not None:
        note = lines[note_index]
        end = _snippet_end(lines, note_index + 1, 2)
        note_count += 1
        if note_count <= _SHOWN_NOTES:
            shown.append(note)
        if _LEADS_HERE.search(note.text) and (frame := _frame_named_in(note)):
            note_frames.append(frame)
    return DiagnosticContext(range(start, end), shown, [*note_frames, *frames], details)


def _context_start(lines: Lines, index: int) -> int:
    """Return the index at which the context above a diagnostic begins, such as an include chain."""
    start = index
    for above in range(index - 1, max(index - _MAX_CONTEXT_LINES, 0) - 1, -1):
        text = lines[above].text
        if _CONTEXT.match(text):
            start = above
        # GCC 14 quotes the source of "required from" places, so a few such lines are passed over.
        elif start - above > 2 or not _GUTTER.match(text):
            break
    return start


def _snippet_end(lines: Lines, index: int, caret_within: int) -> int:
    """Return the index after the quoted source and the details that begin at `index`."""
    stop = min(len(lines), index + _MAX_CONTEXT_LINES)
    if not _GUTTER.match(text_at(lines, index)):
        index = caret_end(lines, index, caret_within) or index
    while index < stop and (_GUTTER.match(lines[index].text) or _DETAIL.match(lines[index].text)):
        index += 1
    return index


def _next_note(lines: Lines, index: int) -> int | None:
    """Return the index of the note that follows, which may come after its own include chain."""
    for ahead in range(index, min(len(lines), index + _MAX_CONTEXT_LINES)):
        text = lines[ahead].text
        if ("note" in text or "message" in text) and _NOTE.match(text):
            return ahead
        if not text.startswith(("In file included from ", "from ")):
            break
    return None


def _frame_named_in(line: Line) -> Frame | None:
    match = _PLACE.match(line.text)
    return diagnostic_frame(match[1], int(match[2])) if match and " In " not in match[1] else None
