"""Tell the edits that change what code does from those that change only how it is written."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.outline import (
    depth_of,
    is_code,
    quoted_in,
    without_strings,
    words_of,
)
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit
from bot.diagnosis.repository.sources import language_of, without_comment

MAX_LINE_CHARS = 2_000
"""A longer line is taken to be generated, and is compared without being normalised."""
MAX_PAIRED_LINES = 20
"""In a longer edit, a line is not compared with every line that it may have replaced."""

_ANNOTATION = Pattern(r"^(\s*(?:(?:const|let|va[rl]|mut) +)*[\w.]+) ?: [^=]+ = ")
_RETURN_TYPE = Pattern(r"\) -> [^:{]+(:| \{)$")
_PARAMETER_TYPE = Pattern(r"(\w): [\w.| ]+(?:\[[^=()]*\])?")
_ASSIGNED = Pattern(r"\s*(?:\w+ +)*(\w+)(?::[^=]+)? :?= ")


class Restyling:
    """Recognises the edits and lines of a diff that only reformat or move code."""

    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._files = {file.path: file for file in files}
        self._restyled_edits: dict[Edit, bool] = {}
        self._removed: dict[str, dict[str, list[DiffRow]]] = {}
        self._assigned: dict[str, tuple[set[str], set[str]]] = {}

    def is_edit_only_restyled(self, edit: Edit) -> bool:
        """Return whether only whitespace, quotes, comments and type annotations changed."""
        if edit not in self._restyled_edits:
            old, new = _code_among(edit.removed), _code_among(edit.added)
            self._restyled_edits[edit] = (
                bool(old) == bool(new)
                and _depths_agree(edit.path, old, new)
                and _normalised_text(edit.path, old) == _normalised_text(edit.path, new)
            )
        return self._restyled_edits[edit]

    def is_row_only_restyled(self, edit: Edit, row: DiffRow) -> bool:
        """Return whether the old file had this line, maybe elsewhere or with a renamed variable."""
        if self.is_edit_only_restyled(edit):
            return True
        normalised = _normalised_text(edit.path, [row])
        alike = self._removed_from(edit.path).get(_first_words(edit.path, row), [])
        if any(
            _normalised_text(edit.path, [old]) == normalised for old in alike[:MAX_PAIRED_LINES]
        ):
            return True
        if len(edit.removed) > MAX_PAIRED_LINES:
            return False
        return _is_rewrapped(edit, row) or any(
            _normalised_text(edit.path, [old]) == normalised
            or self._only_renames(edit.path, old, row)
            for old in edit.removed
        )

    def was_moved(self, row: DiffRow) -> bool:
        """Return whether the diff removed an identical line from any file."""
        return row.text.strip() in self._all_removed

    @cached_property
    def _all_removed(self) -> set[str]:
        edits = (edit for file in self._files.values() for edit in file.edits)
        return {row.text.strip() for edit in edits for row in edit.removed}

    def _removed_from(self, path: str) -> dict[str, list[DiffRow]]:
        """Return the file's removed rows by their first words, which are cheap to compare."""
        if path not in self._removed:
            self._removed[path] = defaultdict(list)
            for row in (row for edit in self._files[path].edits for row in edit.removed):
                self._removed[path][_first_words(path, row)].append(row)
        return self._removed[path]

    def _only_renames(self, path: str, old: DiffRow, new: DiffRow) -> bool:
        """Return whether the lines differ only in a variable whose assignment was renamed too."""
        before, after = words_of(old.text), words_of(new.text)
        pairs = {pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]}
        if len(before) != len(after) or len(pairs) != 1:
            return False
        [(old_name, new_name)] = pairs
        if old.text.replace(old_name, new_name) != new.text.replace(old_name, new_name):
            return False
        if path not in self._assigned:
            removed, added = zip(*map(_sides, self._files[path].edits), strict=True)
            self._assigned[path] = _names_assigned(removed), _names_assigned(added)
        were_assigned, are_assigned = self._assigned[path]
        return old_name in were_assigned - are_assigned and new_name in are_assigned


def _sides(edit: Edit) -> tuple[list[DiffRow], list[DiffRow]]:
    return edit.removed, edit.added


def _code_among(rows: list[DiffRow]) -> list[DiffRow]:
    return [row for row in rows if is_code(row.text)]


def _first_words(path: str, row: DiffRow) -> str:
    return " ".join(words_of(without_comment(row.text, path))[:5])


def _names_assigned(sides: Iterable[list[DiffRow]]) -> set[str]:
    matches = (_ASSIGNED.match(row.text) for rows in sides for row in rows)
    return {match[1] for match in matches if match}


def _depths_agree(path: str, old: list[DiffRow], new: list[DiffRow]) -> bool:
    """Return whether the indentation is unchanged where it has a meaning, as in Python and YAML."""
    if language_of(path) not in ("py", None):
        return True
    count = len(old) if len(old) == len(new) else 1
    before, after = ([depth_of(row.text) for row in rows[:count]] for rows in (old, new))
    return before == after


def _is_rewrapped(edit: Edit, row: DiffRow) -> bool:
    """Return whether the row only results from splitting an old line or from joining old lines."""
    if len(edit.added) > MAX_PAIRED_LINES:
        return False
    line, old_text = _normalised_text(edit.path, [row]), _normalised_text(edit.path, edit.removed)
    if len(edit.added) < len(edit.removed):
        pieces = [_normalised_text(edit.path, [old]) for old in edit.removed]
        return (
            line in old_text
            and any(map(line.endswith, pieces))
            and any(map(line.startswith, pieces))
        )
    new_text = _normalised_text(edit.path, edit.added)
    old_lines = (_normalised_text(edit.path, [old]) for old in edit.removed)
    return any(line in old_line and old_line in new_text for old_line in old_lines)


def _normalised_text(path: str, rows: Sequence[DiffRow]) -> str:
    """Return the rows as one text, without what matters only to a formatter or a type checker."""
    code = "".join(_normalised_line(path, row.text) for row in rows)
    for closing in ")]}":
        code = code.replace(f",{closing}", closing)
    return code.rstrip(",")


def _normalised_line(path: str, text: str) -> str:
    if len(text) > MAX_LINE_CHARS:
        return text
    code = without_comment(without_strings(text), path).rstrip()
    if ":" in code or "->" in code:
        code = _RETURN_TYPE.sub(r")\1", _ANNOTATION.sub(r"\1 = ", code))
        if code.lstrip().startswith(("def ", "async def ")):
            code = _PARAMETER_TYPE.sub(r"\1", code)
    first, *rest = "".join(code.split()).removesuffix(";").split('""')
    strings = (string.replace("\\'", "'").replace('\\"', '"') for string in quoted_in(text))
    return first + "".join(
        f'"{string}"{after}' for string, after in zip(strings, rest, strict=False)
    )
