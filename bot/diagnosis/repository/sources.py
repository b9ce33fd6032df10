"""Source files: what their paths say of them, and where a diff's edits lie in the tested text."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property, lru_cache
from posixpath import splitext
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.diff import CONTEXT, ChangedFile, DiffRow, Edit

MAX_DRIFT = 300
"""The merge with the base may have moved an edit by up to this many lines."""
ANCHOR_LINES = 8

_FAMILIES = (
    "py pyi pyx,js jsx mjs cjs ts tsx mts cts vue svelte,c h cc cpp cxx hh hpp cu m mm swift,go,rs"
    ",java kt kts scala groovy clj,cs fs vb,ex exs erl,sh bash bats,pl pm t,rb,php,dart,lua,r,jl,hs"
    ",ml,zig,sol,ps1"
)
_LANGUAGES = {
    f".{ending}": family.split()[0] for family in _FAMILIES.split(",") for ending in family.split()
}
SCOPED_BY_FILE = ("py", "js")
"""The languages in which a file sees only the names that it defines or imports."""
_HASH_COMMENTS = ("py", "rb", "sh", "pl", "r", "ex", "jl", "ps1", None)
_PROSE = Pattern(
    r"(?i)\.(?:md|rst|adoc|png|jpe?g|gif|svg)$|(?:^|/)(?:licen[cs]e|change(?:s|log)|authors|readme"
    r"|news|codeowners|\.gitignore)(?:\.txt)?$"
)
_GENERATED = Pattern(r"(?:^|/)(?:dist|vendor|node_modules)/|\.min\.(?:js|css)$|\.map$")
_TESTS = Pattern(
    r"(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$|(?:[_.-](?:test|spec)s?|Tests?|Spec)\.\w+$"
    r"|(?:^|/)(?:tests?|spec|__tests__|e2e)/"
)


@lru_cache(maxsize=1024)
def language_of(path: str) -> str | None:
    """Return a file's language. Those that call each other share a name: TypeScript is `js`."""
    return _LANGUAGES.get(splitext(path)[1].lower())


def without_comment(code: str, path: str) -> str:
    """Remove the comment at the end of a line of code."""
    return code.partition(" #" if language_of(path) in _HASH_COMMENTS else " //")[0]


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def is_generated(path: str) -> bool:
    """Whether the file was built from the sources, or copied from elsewhere, and committed."""
    return bool(_GENERATED.search(path))


def is_test_file(path: str) -> bool:
    return bool(_TESTS.search(path))


class Passage(NamedTuple):
    """Adjacent lines of a file: all of it, or those of one hunk below the hunk's heading."""

    lines: list[str]
    first_line: int


def passage_of(edit: Edit) -> Passage:
    lines = [row.text for row in edit.rows if row.sign != "-"]
    return Passage([edit.heading, *lines], edit.rows[0].line - 1)


class SourceFile:
    """A changed file as it was tested, which may be the pull request's merge with its base.

    Lines are counted as the log counts them. Without the file's text, only its hunks are known.
    """

    def __init__(self, file: ChangedFile, text: str | None) -> None:
        self.path = file.path
        self._edits = file.edits
        self._lines = None if text is None else text.split("\n")
        self.added: dict[int, tuple[Edit, DiffRow]] = {}
        self.removed: dict[int, Edit] = {}
        """The edits that removed lines, keyed by the line that follows the removed ones."""
        drift = 0
        for edit in file.edits:
            if (edit_drift := self._drift_of(edit, drift)) is not None:
                drift = edit_drift
                self.added.update((row.line + drift, (edit, row)) for row in edit.added)
                if edit.removed:
                    self.removed[edit.line + drift] = edit

    def passage_at(self, line: int) -> Passage | None:
        if self._lines is not None:
            return Passage(self._lines, 1) if 0 < line <= len(self._lines) else None
        after = bisect_left(self._hunks, line, key=lambda hunk: hunk.first_line)
        hunk = self._hunks[after - 1] if after else None
        return hunk if hunk and line < hunk.first_line + len(hunk.lines) else None

    @cached_property
    def _hunks(self) -> list[Passage]:
        edit_of_each_hunk = {id(edit.rows): edit for edit in self._edits}
        return [passage_of(edit) for edit in edit_of_each_hunk.values()]

    def _drift_of(self, edit: Edit, previous: int) -> int | None:
        """Return by how many lines the edit has moved, or None if the text does not contain it."""
        if self._lines is None:
            return 0
        around = edit.rows[max(edit.start - CONTEXT, 0) : edit.end + CONTEXT]
        # The base may have changed the lines beside the edit too.
        for rows in ([row for row in around if row.sign != "-"], edit.added):
            if rows and (drift := self._find_rows(rows[:ANCHOR_LINES], previous)) is not None:
                return drift
        return None if edit.added or len(around) > len(edit.removed) else previous

    def _find_rows(self, rows: list[DiffRow], previous: int) -> int | None:
        """Return the drift, nearest to the `previous` one, at which the text has these rows."""
        texts, start = [_comparable(row.text) for row in rows], rows[0].line - 1

        def is_at(drift: int) -> bool:
            first = start + drift
            return first >= 0 and self._comparable_lines[first : first + len(texts)] == texts

        if is_at(previous):
            return previous
        rarest = min(range(len(texts)), key=lambda index: len(self._indexes.get(texts[index], ())))
        indexes, expected = self._indexes.get(texts[rarest], []), start + rarest
        first = bisect_left(indexes, expected - MAX_DRIFT)
        last = bisect_right(indexes, expected + MAX_DRIFT)
        drifts = (index - expected for index in indexes[first:last])
        return min(filter(is_at, drifts), key=lambda drift: abs(drift - previous), default=None)

    @cached_property
    def _comparable_lines(self) -> list[str]:
        return [_comparable(line) for line in self._lines or ()]

    @cached_property
    def _indexes(self) -> dict[str, list[int]]:
        indexes = defaultdict(list)
        for index, line in enumerate(self._comparable_lines):
            indexes[line].append(index)
        return indexes


def _comparable(line: str) -> str:
    """Keep what a diff and a file still agree on after `git diff -w` or a shell's recoding."""
    return line.encode("ascii", "ignore").decode().strip()
