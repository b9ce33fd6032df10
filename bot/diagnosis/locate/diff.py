"""A pull request's diff, as the runs of lines that it changed."""

import codecs
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from bot.diagnosis.errors import DiffError
from bot.diagnosis.locate.outline import quoted_in, strings_in, without_strings, words_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import Redactor

if TYPE_CHECKING:
    from unidiff.patch import Hunk, PatchedFile

MAX_FILES = 3_000
"""GitHub lists no more of a pull request."""
MAX_HUNK_LINES = 12
MAX_LINE_CHARS = 200
CONTEXT = 2
REDACTED_AROUND = 100
"""Lines read around those shown, since a secret's name or first line may stand there."""

_SENTENCE = Pattern(r"""[( ]f?["'`]([A-Za-z]+ [\w()]+ \w+)""")
_LAST_COMMA = Pattern(r",\n([)\]}])")
_ALIAS = Pattern(r"\w+ = (?:\w+\.)?(?:TypeVar\(|(?:Union|Optional|Callable|Literal)\[)")


class Row(NamedTuple):
    sign: str
    text: str
    line: int
    """In the new file. For a removed line, that of the line which took its place."""


class Edit:
    """Adjacent changed lines: `rows[start:end]` of a hunk."""

    def __init__(self, path: str, rows: list[Row], start: int, end: int, heading: str = "") -> None:
        self.path, self.rows, self.start, self.end, self.heading = path, rows, start, end, heading
        self.added = [row for row in rows[start:end] if row.sign == "+"]
        self.removed = [row for row in rows[start:end] if row.sign == "-"]
        self.line = rows[start].line if rows else 1

    @cached_property
    def words(self) -> tuple[set[str], set[str]]:
        """Those that it took out, and those that it put in."""
        sides = (self.removed, self.added)
        old, new = ({word for row in rows for word in words_of(row.text)} for rows in sides)
        return old - new, new - old

    @cached_property
    def strings(self) -> tuple[set[str], set[str]]:
        """Those that it took out, and those that it put in."""
        sides = (self.removed[:20], self.added[:20])
        old, new = ({one for row in rows for one in strings_in(row.text)} for rows in sides)
        return old - new, new - old

    @cached_property
    def messages(self) -> list[str]:
        """If it only changes lines that make messages, the first words of each."""
        found = [_SENTENCE.search(row.text) for row in (*self.removed, *self.added)]
        whole = self.removed and self.added and all(found)
        return [one[1] for one in found if one and whole]

    @cached_property
    def is_of_strings(self) -> bool:
        """Only text in quotes has changed, and none of it is a pattern."""
        old, new = (
            [without_strings(row.text) for row in rows] for rows in (self.removed, self.added)
        )
        return old == new and not any("[" in text for side in self.strings for text in side)

    @cached_property
    def is_of_layout(self) -> bool:
        """Only spaces, line breaks and comments at the ends of lines have changed."""
        sides = [[row.text for row in rows] for rows in (self.removed, self.added)]
        lined_up = len(self.removed) == len(self.added)
        mark = " #" if self.path.endswith((".py", ".rb")) else " // "
        old, new = (
            (
                [len(text) - len(text.lstrip()) for text in (texts if lined_up else texts[:1])],
                [string for text in texts for string in quoted_in(text)],
                _squeezed(without_strings(text).partition(mark)[0] for text in texts),
            )
            for texts in sides
        )
        return old == new

    @cached_property
    def is_of_types(self) -> bool:
        """Only what Python's type checkers read has changed, so a test runs as before."""
        old, new = (
            [row.text.partition(") -> ")[0] for row in rows if not _ALIAS.match(row.text)]
            for rows in (self.removed, self.added)
        )
        return old == new and self.path.endswith(".py")

    def shown(self, focus: Row | None, redactor: Redactor) -> tuple[str, ...]:
        """The redacted lines to show. Of a long edit, those around `focus`."""
        first, last = max(self.start - CONTEXT, 0), self.end + CONTEXT
        if focus and last - first > MAX_HUNK_LINES:
            first = max(self.rows.index(focus) - MAX_HUNK_LINES // 2, first)
        last = min(last, first + MAX_HUNK_LINES)
        above = max(first - REDACTED_AROUND, 0)
        around = "\n".join(row.text for row in self.rows[above : last + REDACTED_AROUND])
        texts = redactor.redact(around).split("\n")[first - above :]
        lines = (row.sign + text for row, text in zip(self.rows[first:last], texts, strict=False))
        return tuple(line[:MAX_LINE_CHARS] + "…" * (len(line) > MAX_LINE_CHARS) for line in lines)


class ChangedFile(NamedTuple):
    path: str
    gone: str | None
    """The path that no longer exists, if the file was removed or renamed."""
    edits: list[Edit]


class Diff(NamedTuple):
    """What a pull request changed. Its text is not redacted: never store or print it."""

    files: tuple[ChangedFile, ...] = ()
    partial: bool = False
    """Files, or their lines, are missing."""

    def shows(self, path: str, line: int) -> bool:
        """Whether this line of the new file is in a hunk, changed or as context."""
        edits = (edit for file in self.files if file.path == path for edit in file.edits)
        return any(edit.rows[0].line <= line <= edit.rows[-1].line for edit in edits)

    def __repr__(self) -> str:
        return f"<Diff of {len(self.files)} files>"


def _squeezed(lines: Iterable[str]) -> str:
    """Without spaces, nor the comma that a formatter puts before a bracket on the next line."""
    text = "\n".join("".join(line.split()) for line in lines)
    return _LAST_COMMA.sub(r"\1", text).replace("\n", "")


def parse_diff(text: str) -> Diff:
    """Read what `git diff` prints. Raises DiffError."""
    patched = _parsed(text)
    if not patched and text.strip():
        raise DiffError("not a diff: it has no 'diff --git' or '+++' line")
    return Diff(tuple(map(_changed_file, patched)))


def diff_of_files(entries: Iterable[Mapping[str, Any]], *, partial: bool = False) -> Diff:
    """Read the entries of GitHub's list of a pull request's files."""
    files = []
    for entry in entries:
        path, patch = entry["filename"], entry.get("patch") or ""
        try:
            hunks = _parsed(f"--- a\n+++ b\n{patch}")[0]
        except DiffError:
            hunks = []
        # A binary file, or one that was only renamed, has no patch and no changed lines.
        partial |= not hunks and bool(patch or entry.get("changes"))
        gone = {"removed": path, "renamed": entry.get("previous_filename")}
        files.append(ChangedFile(path, gone.get(entry.get("status", "")), [*_edits(path, hunks)]))
    return Diff(tuple(files), partial or len(files) >= MAX_FILES)


def _parsed(text: str) -> list[Any]:
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    text = text.encode(errors="replace").decode("utf-8-sig").replace("\r\n", "\n")
    try:
        return PatchSet(text.removesuffix("\n") + "\n")
    except (UnidiffParseError, ValueError):
        # The library's message quotes the diff, which may hold a secret.
        raise DiffError("the diff is damaged or cut short") from None


def _changed_file(file: "PatchedFile") -> ChangedFile:
    old, new = _path(file.source_file), _path(file.target_file)
    copied = any(line.startswith("copy from ") for line in file.patch_info or ())
    gone = old if old != new and not copied else None
    return ChangedFile(new or old, gone or None, [*_edits(new or old, file)])


def _path(printed: str) -> str:
    if printed.startswith('"'):  # git writes unusual bytes as C does.
        raw = codecs.escape_decode(printed.strip('"').removesuffix("\\"), "ignore")[0]
        printed = raw.decode(errors="replace")
    prefixed = printed[:2] in ("a/", "b/", "c/", "i/", "w/")
    return "" if printed == "/dev/null" else printed[2:] if prefixed else printed


def _edits(path: str, hunks: Iterable["Hunk"]) -> Iterator[Edit]:
    for hunk in hunks:
        # With no new lines, the header counts the line above.
        rows, number = [], hunk.target_start + (hunk.target_length == 0)
        for line in hunk:
            if line.line_type in ("+", "-", " "):
                rows.append(Row(line.line_type, line.value.rstrip("\r\n"), number))
                number += line.line_type != "-"
        start = 0
        for changed, run in groupby(rows, lambda row: row.sign != " "):
            end = start + len(list(run))
            if changed:
                yield Edit(path, rows, start, end, hunk.section_header)
            start = end
