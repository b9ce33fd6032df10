"""The few files that it takes to tie failures to a diff: which they are, and what is where."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname, join, normpath, splitext

from bot.diagnosis.locate.calls import Calls
from bot.diagnosis.locate.diff import Diff, Edit, Row
from bot.diagnosis.locate.manifests import packages_in
from bot.diagnosis.locate.outline import (
    Definition,
    definitions_in,
    documentation_in,
    is_branch,
    is_code,
    strings_in,
    words_of,
)
from bot.diagnosis.model import Diagnosis, Finding, StackFrame
from bot.diagnosis.patterns import Pattern

MAX_WANTED = 20
MAX_SOURCE_BYTES = 500_000
MAX_DRIFT = 300
COMMON = 0.2
"""A word that more than this share of the definitions hold says nothing of a line."""

_FAMILIES = (
    "py pyi pyx,js jsx mjs cjs ts tsx mts cts vue svelte,c h cc cpp cxx hh hpp cu m mm swift,go,rs"
    ",java kt kts scala groovy clj,cs fs vb,ex exs erl,sh bash bats,pl pm t,rb,php,dart,lua,r,jl,hs"
    ",ml,zig,sol,ps1"
)
_LANGUAGES = {f".{ending}": one for one in _FAMILIES.split(",") for ending in one.split()}
_PROSE = Pattern(
    r"(?i)\.(?:md|rst|adoc|png|jpe?g|gif|svg)$|(?:^|/)(?:licen[cs]e|change(?:s|log)|authors|readme"
    r"|news|codeowners|\.gitignore)(?:\.txt)?$"
)
TEST_FILE = Pattern(r"(?:^|/)test_[^/]*$|(?:[_.-](?:test|spec)s?|Tests?|Spec)\.\w+$")
_TESTED = Pattern(r"(?:^|/)(?:test_)?([^/]+?)(?:[_.-](?:test|spec)s?|Tests?|Spec)?\.\w+$")
_ENTRIES = {".py": "__init__", ".rs": "lib"}
_LOOP = Pattern(r"\s*(?:for|while)\b")
_CD = Pattern(r"(?m)^\s*\(?cd +([\w./-]+)")


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(splitext(path)[1].lower())


def is_sure(finding: Finding) -> bool:
    return finding.fatal and finding.confidence != "low"


def last_title(test: str) -> str:
    """A test's own title, without those of its file and suites."""
    return test.rpartition(" › ")[2].rpartition(" > ")[2]


def places_of(finding: Finding) -> list[StackFrame]:
    """Where it failed, then the way there, then its test's file."""
    places = list(finding.frames)
    if (at := finding.location) and all((at.path, at.line) != (f.path, f.line) for f in places):
        places.insert(0, StackFrame(at.path, at.line))
    file = (finding.test or "").partition("::")[0].partition(" ")[0]
    if language_of(file) and not any(place.path.endswith(file) for place in places):
        places.append(StackFrame(file))
    return places


def files_wanted(diagnosis: Diagnosis, diff: Diff) -> list[str]:
    """The paths to read for `with_changes`, the most useful first. Some may not exist."""
    files = Sources(diagnosis, diff, {})
    failures = list(filter(is_sure, diagnosis.findings))
    printed = dict.fromkeys(place.path for one in failures for place in places_of(one))
    meant = [path for one in printed if language_of(one) for path in files.meanings(one)]
    changed = dict.fromkeys(edit.path for edit in files.code if edit.line)
    first = [path for path in meant if path in changed]
    tested = changed if any(one.test for one in failures) else {}
    # What a test file is named after lies between it and the change. Go does not say which file
    # holds a test that failed in a helper.
    stems = [one[1] for path in meant if TEST_FILE.search(path) for one in _TESTED.finditer(path)]
    between = (
        f"{path[:-3]}_test.go" if path.endswith(".go") else join(dirname(path), stem + ending)
        for path in tested
        for ending in splitext(path)[1:]
        for stem in (*stems[:2], _ENTRIES.get(ending, "index"))
        if not TEST_FILE.search(path)
    )
    wanted = dict.fromkeys((*first, *meant[: MAX_WANTED // 2], *tested, *meant, *between))
    return list(wanted)[:MAX_WANTED] if changed else []


@dataclass
class Part:
    """What an edit changed in one definition, or outside any."""

    edit: Edit
    home: Definition | None
    row: Row | None
    """Its first new line of code."""
    line: int
    """In the tested source."""

    @cached_property
    def words(self) -> set[str]:
        """In lower case: those of that line, and of the first old ones."""
        rows = filter(None, (self.row, *self.edit.removed[:3]))
        return {word for row in rows for word in words_of(row.text.lower())}

    @cached_property
    def is_in_tests(self) -> bool:
        return bool(TEST_FILE.search(self.edit.path))

    @cached_property
    def steers(self) -> bool:
        """It is the condition of a branch or a loop."""
        return bool(self.row and (is_branch(self.row.text) or _LOOP.match(self.row.text)))


class Sources:
    """A diff, and those files of the tested source that were read."""

    def __init__(self, diagnosis: Diagnosis, diff: Diff, texts: Mapping[str, str]) -> None:
        self.diff = diff
        self._edits = {file.path: file.edits for file in diff.files}
        self.files = [file for file in diff.files if not _PROSE.search(file.path)]
        self.lines = {
            path: text.encode(errors="replace").decode("utf-8-sig").replace("\r", "").split("\n")
            for path, text in texts.items()
        }
        self._outlines = {path: [*definitions_in(lines)] for path, lines in self.lines.items()}
        self.definitions = [one for outline in self._outlines.values() for one in outline]
        self.calls = Calls(self.definitions)
        self._innermost = {
            path: {line: one for one in outline for line in range(one.start, one.end + 1)}
            for path, outline in self._outlines.items()
        }
        self._drift = {
            edit: self._drift_of(edit) for path in texts for edit in self._edits.get(path, ())
        }
        self._documentation = {path: documentation_in(lines) for path, lines in self.lines.items()}
        self.edits = [edit for file in self.files for edit in file.edits if self._matters(edit)]
        self.code = [edit for edit in self.edits if language_of(edit.path)]
        self.parts = {edit: self._parts_of(edit) for edit in self.code}
        self.homes = {edit: parts[0].home for edit, parts in self.parts.items()}
        """The definition that each edit of code begins in."""
        moves = (_CD.search(step.command or "") for step in diagnosis.steps)
        self._folder = next((f"{normpath(move[1])}/" for move in moves if move), "")

    def meanings(self, printed: str) -> list[str]:
        """The repository's paths that a printed one may mean. Tools print them from any folder."""
        if printed.startswith("/") or printed[1:2] == ":":
            return [path for path in self._edits if "/" in path and printed.endswith(f"/{path}")]
        paths = [printed] if printed.startswith(self._folder) else [self._folder + printed, printed]
        paths += (path for path in self._edits if path.endswith(f"/{printed}"))
        if "/" not in printed:  # Go prints a test's file so, and keeps it beside the code.
            paths += (f"./{dirname(edit.path)}/{printed}" for edit in self.code[:3])
        return [
            one for one in dict.fromkeys(map(normpath, paths)) if not one.startswith(("/", ".."))
        ]

    def find(self, frame: StackFrame) -> StackFrame | None:
        """The frame with the repository's path, if that file was read or changed."""
        known = [
            one for one in self.meanings(frame.path) if one in self.lines or one in self._edits
        ]
        exact = [path for path in known if path in (self._folder + frame.path, frame.path)]
        paths = exact[:1] or [
            one for one in known if one.startswith(self._folder.removeprefix("./"))
        ]
        return StackFrame(paths[0], frame.line, frame.function) if len(paths) == 1 else None

    def at(self, path: str, line: int) -> Definition | None:
        """The innermost definition that holds the line."""
        return self._innermost.get(path, {}).get(line)

    def tests_called(self, title: str) -> list[StackFrame]:
        """Where the function begins that has this test's name or title, if just one has."""
        name, last = title.partition("/")[0], last_title(title)
        found = [
            StackFrame(path, one.start)
            for path, outline in self._outlines.items()
            for one in (outline if title else ())
            if one.name == name or (not one.name and last in self.lines[path][one.start - 1])
        ]
        return found if len(found) == 1 else []

    def text(self, place: StackFrame) -> str:
        """That of the frame's function, or else of its line."""
        one = self.at(place.path, line := place.line or 0)
        start, end = (one.start, one.end) if one and one.sort != "type" else (line, line)
        return "\n".join(self.lines.get(place.path, [])[max(start - 1, 0) : end])

    @cached_property
    def packages(self) -> list[tuple[str, Edit, Row]]:
        return packages_in(self.edits)

    @cached_property
    def sentences(self) -> dict[Definition, list[str]]:
        """The strings of three words or more in each changed function."""
        homes = {one.home: edit.path for edit in self.code for one in self.parts[edit] if one.home}
        texts = {one: self.text(StackFrame(path, one.start)) for one, path in homes.items()}
        return {one: [x for x in strings_in(texts[one]) if x.split()[2:]] for one in texts}

    def edits_on(self, place: StackFrame) -> dict[Edit, Row | None]:
        edits = self._edits.get(place.path, ())
        rows = ((edit, row) for edit in edits for row in edit.added)
        return {edit: row for edit, row in rows if self.line_of(edit, row) == place.line}

    def holds(self, part: Part, place: StackFrame) -> bool:
        """Whether a frame is in the function that was changed."""
        if part.edit.path != place.path or not part.home or part.home.sort == "type":
            return False
        if place.path in self.lines:
            return self.at(place.path, place.line or 0) is part.home
        return [part.home.name] == words_of(place.function or "")[-1:]

    def line_at(self, place: StackFrame) -> str:
        line = place.line or 0
        return "".join(self.lines.get(place.path, [])[max(line - 1, 0) : line])

    @cached_property
    def opened(self) -> set[str]:
        """The last part of each string in the source, as of a file that it opens."""
        texts = ("\n".join(lines) for lines in self.lines.values())
        return {basename(one) for text in texts for one in strings_in(text)}

    @cached_property
    def common_words(self) -> set[str]:
        """In lower case: the names of functions and types, and what many definitions hold."""
        counts = Counter(word for one in self.definitions for word in {*map(str.lower, one.words)})
        names = {one.name.lower() for one in self.definitions if one.sort != "value"}
        return names | {word for word in counts if counts[word] > COMMON * len(self.definitions)}

    def line_of(self, edit: Edit, row: Row | None = None) -> int:
        """In the tested source, which may be the pull request's merge with its base."""
        return (row.line if row else edit.line) + self._drift.get(edit, 0)

    def _drift_of(self, edit: Edit) -> int:
        rows = [row for row in edit.rows[max(edit.start - 2, 0) : edit.end + 2] if row.sign != "-"]
        lines, texts = self.lines[edit.path], [row.text for row in rows[:8]]
        for by in sorted(range(-MAX_DRIFT, MAX_DRIFT), key=abs) if rows else ():
            if (at := rows[0].line - 1 + by) >= 0 and lines[at : at + len(texts)] == texts:
                return by
        return 0

    def _parts_of(self, edit: Edit) -> list[Part]:
        rows = self._new_code(edit)
        homes: dict[Definition | None, Row | None] = {}
        if edit.path not in self.lines:
            homes[_home_in_hunk(edit, *rows[:1])] = next(iter(rows), None)
        else:
            for new in rows:
                homes.setdefault(self.at(edit.path, self.line_of(edit, new)), new)
        homes = homes or {self.at(edit.path, self.line_of(edit) - 1): None}
        return [Part(edit, home, row, self.line_of(edit, row)) for home, row in homes.items()]

    def _new_code(self, edit: Edit) -> list[Row]:
        prose = self._documentation.get(edit.path, ())
        rows = (row for row in edit.added if is_code(row.text))
        return [row for row in rows if self.line_of(edit, row) not in prose]

    def _matters(self, edit: Edit) -> bool:
        """More than comments, docstrings and blank lines changed."""
        prose, first = self._documentation.get(edit.path, ()), self.line_of(edit)
        if first - 1 in prose and first + len(edit.added) in prose:
            return bool(self._new_code(edit))
        texts = [row.text for row in edit.removed]
        gone = documentation_in(texts) if sum(one.count('"""') for one in texts) == 2 else ()
        old = [text for at, text in enumerate(texts, 1) if is_code(text) and at not in gone]
        return old != [row.text for row in self._new_code(edit)]


def _home_in_hunk(edit: Edit, row: Row | None = None) -> Definition | None:
    """Without the file, the hunk and its heading may still show the function."""
    rows = [one.text for one in edit.rows[: edit.start] if one.sign != "-"][-100:]
    lines = [edit.heading, *rows, (row or edit.rows[edit.start]).text]
    inside = [one for one in [*definitions_in(lines)] if one.end == len(lines)]
    return inside[-1] if inside else None
