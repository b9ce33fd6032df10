"""Find the new name, or the new file, of a definition that the diff removed."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import islice, takewhile
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.removals import NameBinding
from bot.diagnosis.repository.code.outline import (
    SCANNED_CHARS,
    depth_of,
    head_of,
    is_code,
    words_of,
)
from bot.diagnosis.repository.code.parameters import parameters_at
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit
from bot.diagnosis.repository.sources import language_of, without_comment

MAX_ROWS_COMPARED = 200
MAX_BODY_LINES = 40
MAX_NEIGHBOURS = 20
MIN_SIMILARITY = 0.6
"""Two bodies that are at least this similar are taken for one body that was edited."""
MIN_SIMILARITY_IF_NAMES_DIFFER = 0.8
"""The similarity that two bodies need instead if their names are not similar."""

_TOKEN = Pattern(r"[\w$]+|\S")
_KEY_TOKEN = Pattern(r"[\w$-]+|\S")


class Successor(NamedTuple):
    """The added definition that takes the place of a removed one."""

    name: str
    edit: Edit
    row: DiffRow
    is_drop_in: bool
    """Whether a use can be fixed by replacing only the name."""


def successor_of(old: str, binding: NameBinding, files: Sequence[ChangedFile]) -> Successor | None:
    """Return the definition that replaces `old`, or None unless the diff shows one new name."""
    edit, row = binding.edit, binding.row
    file = next(file for file in files if file.path == edit.path)
    replaced_by = _replacements_of(old, files, row)
    removed = (removed_row for other in file.edits for removed_row in other.removed)
    removed_names = {head.name for removed_row in removed if (head := head_of(removed_row.text))}
    nearby = sorted(file.edits, key=lambda other: (other is not edit, abs(other.line - edit.line)))
    rows = ((other, added) for other in nearby for added in other.added if is_code(added.text))
    ranked: dict[tuple[bool, bool, bool], list[Successor]] = {}
    for other, added in islice(rows, MAX_ROWS_COMPARED):
        name_in_same_line = _word_replacing(old, row.text, added.text, edit.path)
        new = name_in_same_line or _name_of_same_kind(old, row, added)
        if not new or new in removed_names:
            continue
        if any(_is_same_line(new, added, removed_row) for removed_row in edit.removed):
            continue
        old_body, new_body = _body_of(edit, row), _body_of(other, added)
        in_place = other is edit and _is_counterpart(old, edit, row, added, new)
        if old_body or new_body:
            likeness = _similarity(old_body, [old if word == new else word for word in new_body])
            threshold = (
                MIN_SIMILARITY
                if _similarity(old.lower(), new.lower()) >= MIN_SIMILARITY
                else MIN_SIMILARITY_IF_NAMES_DIFFER
            )
            fits = likeness >= threshold and (in_place or len(old_body) > 3)
        else:
            # Replacing one import with another does not rename anything.
            is_other_import = binding.scope == "import" and f" as {new}" not in added.text
            fits = in_place and bool(name_in_same_line) and not is_other_import
        if fits or new in replaced_by:
            is_drop_in = _is_drop_in(old, new, (edit, row), (other, added), bool(name_in_same_line))
            rank = (new in replaced_by, fits, in_place)
            ranked.setdefault(rank, []).append(Successor(new, other, added, is_drop_in))
    best = ranked[max(ranked)] if ranked else []
    if len({successor.name for successor in best}) != 1:
        return None
    successor = best[0]
    # The diff may have fixed other uses with a different name, or by changing more than the name.
    is_split = not replaced_by <= {successor.name}
    needs_more_than_name = binding.scope == "function" and _has_rewritten_use(old, binding, file)
    if is_split or needs_more_than_name:
        return successor._replace(is_drop_in=False)
    return successor


def _has_rewritten_use(old: str, binding: NameBinding, file: ChangedFile) -> bool:
    """Return whether a use of the local name in the same hunk changed in more than the name."""
    return any(
        not any(_word_replacing(old, row.text, added.text, file.path) for added in edit.added[:20])
        for edit in file.edits
        if edit.rows is binding.edit.rows
        for row in edit.removed[:20]
        if old in words_of(row.text) and is_code(row.text)
    )


def moved_definition_of(
    name: str, edit: Edit, row: DiffRow, files: Sequence[ChangedFile]
) -> Successor | None:
    """Return the top-level definition's counterpart in another file, if there is exactly one."""
    head = head_of(row.text)
    if not head or head.name != name or depth_of(row.text):
        return None
    candidates = {
        other.path: (other, added)
        for file in files
        if file.path != edit.path and language_of(file.path) == language_of(edit.path)
        for other in file.edits
        for added in other.added
        if name in added.text and not depth_of(added.text) and head_of(added.text) == head
        if not any(
            name in removed.text and head_of(removed.text) == head for removed in other.removed
        )
    }
    if len(candidates) != 1:
        return None
    other, added = next(iter(candidates.values()))
    old_words = [*words_of(row.text), *_body_of(edit, row)]
    new_words = [*words_of(added.text), *_body_of(other, added)]
    if _similarity(old_words, new_words) < MIN_SIMILARITY:
        return None
    is_same = row.text.removeprefix("export ") == added.text.removeprefix("export ")
    lost_export = row.text.startswith("export ") and not added.text.startswith("export ")
    is_drop_in = _is_drop_in(name, name, (edit, row), (other, added), is_same) and not lost_export
    return Successor(name, other, added, is_drop_in)


def _side_from(edit: Edit, row: DiffRow) -> list[str]:
    """Return the row's text and the lines below it, on the row's side of the hunk."""
    start = next(i for i in range(edit.start, edit.end) if edit.rows[i] is row)
    below = (edit.rows[i] for i in range(start, len(edit.rows)))
    texts = (other.text for other in below if other.sign in (" ", row.sign))
    return list(islice(texts, MAX_BODY_LINES))


def _tokens(text: str, path: str) -> list[str]:
    pattern = _TOKEN if language_of(path) else _KEY_TOKEN
    code = without_comment(text[:SCANNED_CHARS], path).rstrip(" ,;")
    return [token[0] for token in pattern.finditer(code)]


def _word_replacing(old: str, before: str, after: str, path: str) -> str | None:
    """Return the word that replaces `old`, if the two lines differ in nothing else."""
    if len(words_of(before[:SCANNED_CHARS])) - len(words_of(after[:SCANNED_CHARS])) not in range(
        -3, 4
    ):
        return None
    first, second = _tokens(before, path), _tokens(after, path)
    if len(first) != len(second):
        return None
    changes = {pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]}
    if len(changes) != 1:
        return None
    replaced, new = changes.pop()
    if replaced == old and new.replace("-", "_").replace("$", "_").isidentifier():
        return new
    return None


def _name_of_same_kind(old: str, row: DiffRow, added: DiffRow) -> str | None:
    """Return the name that `added` defines, if its kind and indentation are those of `old`."""
    before, after = head_of(row.text), head_of(added.text)
    if not before or not after or (before.name, before.kind) != (old, after.kind):
        return None
    return after.name if after.name != old and depth_of(row.text) == depth_of(added.text) else None


def _is_same_line(new: str, added: DiffRow, removed: DiffRow) -> bool:
    """Return whether the added line is only the removed line, moved or realigned."""
    return new in removed.text and words_of(removed.text) == words_of(added.text)


def _is_counterpart(old: str, edit: Edit, row: DiffRow, added: DiffRow, new: str) -> bool:
    """Return whether the two rows have the same position among the edit's equally indented rows."""
    removed_siblings, added_siblings = (
        [
            other
            for other in rows[:MAX_ROWS_COMPARED]
            if is_code(other.text) and _is_sibling(other, row)
        ]
        for rows in (edit.removed, edit.added)
    )
    unchanged = {*map(_without_whitespace, removed_siblings)} & {
        *map(_without_whitespace, added_siblings)
    }
    before = [other for other in removed_siblings if _without_whitespace(other) not in unchanged]
    after = [other for other in added_siblings if _without_whitespace(other) not in unchanged]
    if row not in before or added not in after:
        return False
    if len(before) == len(after) == 1:
        return True
    # Renaming an item reorders a sorted list, so a more similar line outweighs the position.
    start = max(before.index(row) - MAX_NEIGHBOURS // 2, 0)
    if added not in (neighbours := after[start : start + MAX_NEIGHBOURS]):
        return False
    likeness = {other: _similarity(row.text[:80], other.text[:80]) for other in neighbours}
    if likeness[added] < max(likeness.values()):
        return False
    is_aligned = len(before) == len(after) and before.index(row) == after.index(added)
    return is_aligned or _similarity(old.lower(), new.lower()) >= MIN_SIMILARITY


def _similarity(first: Sequence[str], second: Sequence[str]) -> float:
    return SequenceMatcher(None, first, second).ratio()


def _is_sibling(row: DiffRow, other: DiffRow) -> bool:
    return depth_of(row.text) == depth_of(other.text) and bool(words_of(row.text))


def _without_whitespace(row: DiffRow) -> str:
    return "".join(row.text.split()).rstrip(",")


def _body_of(edit: Edit, row: DiffRow) -> list[str]:
    """Return the words of the block that this row opens."""
    depth = depth_of(row.text)
    below = filter(str.strip, _side_from(edit, row)[1:])
    block = takewhile(lambda text: depth_of(text) > depth or text.lstrip()[0] in "){", below)
    return [word for text in block for word in words_of(text[:SCANNED_CHARS])][:MAX_ROWS_COMPARED]


def _is_drop_in(
    old: str,
    new: str,
    before: tuple[Edit, DiffRow],
    after: tuple[Edit, DiffRow],
    is_same_line: bool,
) -> bool:
    """Return whether the uses of `old` stay correct if only the name is replaced by `new`."""
    (old_edit, old_row), (_, new_row) = before, after
    old_parameters = parameters_at(_side_from(*before), old)
    if old_parameters != parameters_at(_side_from(*after), new):
        return False
    if language_of(old_edit.path) == "go" and old[0].isupper() and not new[0].isupper():
        return False  # Go does not export the new name.
    if is_same_line:
        return True
    # A changed value may have another meaning too, as in `TIMEOUT = 5` and `TIMEOUT_MS = 5000`.
    is_function = old_parameters is not None and "=" not in new_row.text.split("(")[0]
    return is_function and old_row.text.partition(old)[0] == new_row.text.partition(new)[0]


def _replacements_of(old: str, files: Sequence[ChangedFile], definition: DiffRow) -> set[str]:
    """Return the names that replace `old` in changed lines other than its definition."""
    removed = (
        (edit, position, row)
        for file in files
        for edit in file.edits
        for position, row in enumerate(edit.removed)
        if old in row.text and row is not definition and is_code(row.text)
    )
    names = (
        _word_replacing(old, row.text, added.text, edit.path)
        for edit, position, row in islice(removed, MAX_ROWS_COMPARED)
        for added in edit.added[position : position + 1]
        if len(words_of(row.text)) > 1
    )
    return set(filter(None, names))
