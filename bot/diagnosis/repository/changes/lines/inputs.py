"""Find what a line of a function depends on, and the edits that changed those inputs."""

from keyword import iskeyword
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.restyling import Restyling
from bot.diagnosis.repository.code.outline import (
    SCANNED_CHARS,
    function_around,
    is_code,
    lines_around,
    without_strings,
    words_of,
)
from bot.diagnosis.repository.diff import Edit, Suspects
from bot.diagnosis.repository.sources import SourceFile, without_comment

_CONDITION = Pattern(r"\s*(?:\} *)?(?:else )?(?:if|elif|elsif|unless|while|for|case|when|with)\b")
_ASSIGNMENT = Pattern(r"\s*([^=(]*[^=(!<>]|\([^=]*\) )=[^=>]")
_METHOD_CALL = Pattern(r"\s*(?:await |del )?([\w.$]+)(?:\.\w+\(|\[|\+\+|--)")
_IGNORED_NAMES = frozenset(
    {"self", "this", "cls", "const", "let", "var", "val", "mut", "new", "nil", "null", "err", "_"}
)


class LineInputs(NamedTuple):
    """What one line of a function depends on, as far as the lines above it show."""

    function: str | None
    lines: range
    """The line numbers from the start of the function to the line in question."""
    names: set[str]
    """The names in the line and in the lines that it depends on."""
    edits: Suspects
    """The edits of lines that set a name which the line uses, or that decide whether it runs."""


def inputs_of(file: SourceFile | None, line: int | None, restyling: Restyling) -> LineInputs:
    if not file or not line or (passage := file.passage_at(line)) is None:
        return LineInputs(None, range(0), set(), {})
    texts, first_line = passage
    index = line - first_line
    function, start = function_around(texts, index) or (None, index)
    blocks = set(lines_around(texts, index))
    names, edits = _names_in(texts[index], file.path), Suspects()
    for above in range(index - 1, start - 1, -1):
        # A removal is indexed by the line that follows it, so this one was just below `above`.
        removal = file.removed.get(first_line + above + 1)
        if (
            removal
            and _removed_an_input(removal, names)
            and not restyling.is_edit_only_restyled(removal)
        ):
            edits.setdefault(removal, None)
        text = texts[above][:SCANNED_CHARS]
        if above == start or not is_code(text):
            continue
        is_condition = above in blocks and bool(_CONDITION.match(text))
        if not is_condition and not _sets_any_name(text, names):
            continue
        names |= _names_in(text, file.path)
        edit, row = file.added.get(first_line + above, (None, None))
        if not edit or not row or restyling.is_row_only_restyled(edit, row):
            continue
        # A new condition only makes the line run less often, so only a changed one counts.
        if not is_condition or any(_CONDITION.match(old.text) for old in edit.removed):
            edits[edit] = edits.get(edit) or row
    return LineInputs(function, range(first_line + start, line + 1), names, edits)


def _removed_an_input(edit: Edit, names: set[str]) -> bool:
    """Return whether the edit removed a line that set or checked one of the names."""
    still_there = {"".join(row.text.split()) for row in edit.added}
    texts = (row.text[:SCANNED_CHARS] for row in edit.removed if is_code(row.text))
    return any(
        _sets_any_name(text, names)
        or (_CONDITION.match(text) and names & _names_in(text, edit.path))
        for text in texts
        if "".join(text.split()) not in still_there
    )


def _sets_any_name(text: str, names: set[str]) -> bool:
    if names.isdisjoint(words_of(text)):
        return False
    code = without_strings(text)
    target = _ASSIGNMENT.match(code) or _METHOD_CALL.match(code)
    if not target or _CONDITION.match(code):
        return False
    # In `order.items[0]` and `count: int`, only `items` and `count` are assigned.
    parts = target[1].partition("[")[0].partition(": ")[0].split(",")
    return any(names.intersection(words_of(part)[-1:]) for part in parts)


def _names_in(text: str, path: str) -> set[str]:
    """Return the identifiers in a line, including those inside strings.

    Strings count because a template can use variables, and a data file is opened by its name.
    """
    words = words_of(without_comment(text[:SCANNED_CHARS], path))
    return {word for word in words if word.isidentifier() and not iskeyword(word)} - _IGNORED_NAMES
