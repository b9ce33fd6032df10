"""Find the edit that took away what a failed test expects: a text, a number or a call."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, permutations
from typing import NamedTuple

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.ties import Tie, tie_to_adjacent_edits
from bot.diagnosis.repository.code.outline import SCANNED_CHARS, difference_of, is_code, quoted_in
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit, Suspects

MIN_CHARS = 3
"""Shorter strings are ignored, because they occur in too many texts."""
MIN_TEXT_CHARS = 6
"""The minimum length of a text that was removed without a known replacement."""
MAX_VALUES = 12
MAX_ALIKE = 500
"""At most this many replacements that make the same difference are tried."""

_NUMBER = Pattern(r"\b\d+(?:\.\d+)*\b")
_EXPECTED_CALL = Pattern(r"Expected '(\w+)' to (?:have been|be) (?:called|awaited)")
_EXPECTED_TEXT = Pattern(
    r"""assert ['"](.+?)['"] in |['"](.+?)['"] not found in |Expected substring: +"(.+?)"(?: |$)"""
    r"""|to (?:contain|include) ['"](.+?)['"]|Unable to find .*?text(?: of)?: (.+?)(?:\. This|$)"""
    r"""|getBy(?:Text|Label|Placeholder|TestId)\('(.+?)'|name: ['"](.+?)['"] \}\)"""
    r"""|with text "(.+?)"|Regex: ['"](.+?)['"]"""
)
"""Captures a text that a test looked for and did not find."""


class _Replacement(NamedTuple):
    old: str
    new: str
    edit: Edit
    row: DiffRow


class Replacements:
    """The values that a diff replaced or removed. `files` are the changed files except tests."""

    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._edits = [edit for file in files for edit in file.edits]

    def tie(self, finding: Finding) -> Tie | None:
        if not finding.test:
            return None
        replaced = list(self._replaced_texts(finding)) or self._replaced_numbers(finding)
        if replaced:
            suspects: Suspects = {
                replacement.edit: replacement.row for replacement in reversed(replaced)
            }
            tie = tie_to_adjacent_edits("symbol", "text", suspects)
            return tie and tie._replace(before=replaced[0].old, after=replaced[0].new)
        if call := _EXPECTED_CALL.search(finding.message):
            tie = tie_to_adjacent_edits("symbol", "call", self._edits_removing(f"{call[1]}("))
            return tie and tie._replace(subject=call[1])
        sought = _EXPECTED_TEXT.search(finding.message)
        text = next(filter(None, sought.groups())) if sought else ""
        if len(text) < MIN_TEXT_CHARS or self._is_added(text):
            return None
        tie = tie_to_adjacent_edits("symbol", "text", self._edits_removing(text))
        return tie and tie._replace(subject=text)

    def _replaced_texts(self, finding: Finding) -> Iterator[_Replacement]:
        """Yield the replacements that turn one quoted text of the failure into another."""
        texts = [finding.message, *(line.text for line in finding.excerpt)]
        values = dict.fromkeys(value for text in texts for value in quoted_in(text))
        for before, after in permutations(islice(values, MAX_VALUES), 2):
            for replacement in self._strings.get(difference_of(before, after), ()):
                if before.replace(replacement.old, replacement.new) == after:
                    yield replacement

    def _replaced_numbers(self, finding: Finding) -> list[_Replacement]:
        """Return the replacements of one of an assertion's two numbers by the other.

        Single digits occur everywhere, so at least one of the numbers must be longer.
        """
        numbers = list(dict.fromkeys(_numbers_in(finding.message)))
        if not finding.assertion or len(numbers) != 2:
            return []
        if all(len(number) == 1 for number in numbers):
            return []
        return [
            replacement
            for pair in permutations(numbers)
            for replacement in self._numbers.get(pair, ())
        ]

    def _edits_removing(self, text: str) -> Suspects:
        return {
            edit: row
            for edit in self._edits
            for row in edit.removed
            if text in row.text and is_code(row.text)
            if not any(text in added.text for added in edit.added)
        }

    def _is_added(self, text: str) -> bool:
        return any(text in row.text for edit in self._edits for row in edit.added)

    @cached_property
    def _strings(self) -> dict[tuple[str, str], list[_Replacement]]:
        """The replaced strings, by the parts in which the old and the new string differ."""
        by_difference: dict[tuple[str, str], list[_Replacement]] = defaultdict(list)
        for replacement in self._replacements_of(quoted_in):
            alike = by_difference[difference_of(replacement.old, replacement.new)]
            is_long_enough = min(len(replacement.old), len(replacement.new)) >= MIN_CHARS
            if is_long_enough and len(alike) < MAX_ALIKE:
                alike.append(replacement)
        return by_difference

    @cached_property
    def _numbers(self) -> dict[tuple[str, ...], list[_Replacement]]:
        by_values: dict[tuple[str, ...], list[_Replacement]] = defaultdict(list)
        for replacement in self._replacements_of(_numbers_in):
            by_values[replacement.old, replacement.new].append(replacement)
        return by_values

    def _replacements_of(self, values_in: Callable[[str], list[str]]) -> Iterator[_Replacement]:
        """Pair the values that each edit removed with those that it added, in order."""
        for edit in (edit for edit in self._edits if edit.removed and edit.added):
            old_values, new_values = (
                {value: row for row in rows for value in values_in(row.text[:SCANNED_CHARS])}
                for rows in (edit.removed, edit.added)
            )
            taken_out = [old for old in old_values if old not in new_values]
            put_in = [new for new in new_values if new not in old_values]
            for old, new in zip(taken_out, put_in, strict=False):
                yield _Replacement(old, new, edit, new_values[new])


def _numbers_in(text: str) -> list[str]:
    return [match[0] for match in _NUMBER.finditer(text)] if is_code(text) else []
