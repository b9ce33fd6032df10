"""A source file's lines with its comments and strings blanked, so that only code is searched."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from weakref import WeakKeyDictionary

import re2

from bot.diagnosis.patterns import Match, Pattern, pattern_of
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.sources import is_generated, is_prose, language_of

MAX_FILES_SEARCHED = 200
MAX_CHARS_SEARCHED = 3_000_000
MAX_LINE_CHARS = 1_000
"""A longer line is minified or generated, and is not searched."""
MAX_PLACES_IN_FILE = 200
MAX_PLACES = 2_000
"""No further file is searched once a word has been seen this often."""

# Every closing mark is optional, so that text which is never closed is read only once.
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\.)*"?', r"'(?:[^'\\\n]|\\.)*'?"
_TRIPLE = r'""".*?(?:"""|\z)' + r"|'''.*?(?:'''|\z)"
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][\w{}]*)'"
_SLASHES, _HASH = r"//[^\n]*|/\*.*?(?:\*/|\z)", r"#[^\n]*"
_SYNTAX = {
    "py": (_HASH, rf"(?:\b[rR]?[fF][rR]?)?(?:{_TRIPLE}|{_DOUBLE}|{_SINGLE})"),
    "js": (_SLASHES, rf"{_DOUBLE}|{_SINGLE}|`(?:[^`\\]|\\.)*`?"),
    "go": (_SLASHES, rf"{_DOUBLE}|{_CHARACTER}|`[^`]*`?"),
    "rs": (_SLASHES, rf'\br#+".*?(?:"#|\z)|"(?:[^"\\]|\\.)*"?|{_CHARACTER}'),
    **dict.fromkeys(("c", "java", "cs", "zig"), (_SLASHES, f"{_TRIPLE}|{_DOUBLE}|{_CHARACTER}")),
    **dict.fromkeys(("dart", "php", "sol"), (_SLASHES, f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}")),
}
_OTHER_SYNTAX = (r"\B#(?:[^\n{]|$)[^\n]*", f"{_DOUBLE}|{_SINGLE}")
_PYTHON_FIELD, _TEMPLATE_FIELD = Pattern(r"\{\{|\{([^{}]*)"), Pattern(r"\$\{([^{}]*)")
_THIRD_PARTY_OR_ARTIFACT = Pattern(
    r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|site-packages|\.yarn|__snapshots__|changelog\.d)/"
    r"|\.(?:lock|snap|patch|diff|log)$|-lock\.\w+$"
)


class CodeText:
    """A source file in several forms, all of which have the same lines and columns."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.language, self.text = path, language_of(path), text
        self.lines = text.split("\n")

    @cached_property
    def bare(self) -> list[str]:
        """The lines without comments and string contents. Interpolated expressions stay."""
        return self._tokens.sub(_bare_token, self.text).split("\n")

    @cached_property
    def uncommented(self) -> list[str]:
        """The lines without comments and docstrings."""
        return self._tokens.sub(_uncommented_token, self.text).split("\n")

    def places_of(self, word: str, *, in_strings: bool = False) -> Iterator[tuple[int, int]]:
        """Return the line index and the column of each occurrence of `word` as a whole word."""
        lines = self.uncommented if in_strings else self.bare
        places = (
            (index, column)
            for index, line in enumerate(lines)
            if word in line and len(line) <= MAX_LINE_CHARS
            for column in columns_of(word, line)
        )
        return islice(places, MAX_PLACES_IN_FILE)

    @property
    def _tokens(self) -> Pattern:
        comment, string = _SYNTAX.get(self.language or "", _OTHER_SYNTAX)
        return pattern_of(f"(?s)({comment})|{string}")


_TEXTS: WeakKeyDictionary[Snapshot, dict[str, CodeText | None]] = WeakKeyDictionary()


def code_text_of(path: str, snapshot: Snapshot) -> CodeText | None:
    """Return the file, or None if it is missing or empty. It is cached for the snapshot."""
    texts = _TEXTS.setdefault(snapshot, {})
    if path not in texts:
        text = snapshot.text(path)
        texts[path] = CodeText(path, text) if text else None
    return texts[path]


class Codebase:
    """The project's own files, as far as the limits on one search allow."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.tree = snapshot, snapshot.tree
        self._files: dict[str, CodeText | None] = {}
        self._chars_left = MAX_CHARS_SEARCHED
        self.saw_everything = True
        """Whether no search has been refused or cut short."""

    def file(self, path: str) -> CodeText | None:
        if path not in self._files:
            file = None
            if self._chars_left > 0:
                file = code_text_of(path, self.snapshot)
            else:
                self.saw_everything = False
            if file:
                self._chars_left -= len(file.text)
            self._files[path] = file
        return self._files[path]

    def files_with(self, word: str, first: list[str], language: str | None) -> list[CodeText]:
        """Return the files in `first`, then any others that a search for `word` finds."""
        search_results = self.snapshot.files_with(word)
        paths = [
            path
            for path in dict.fromkeys([*first, *(search_results or ())])
            if language in (None, language_of(path)) and (path in first or is_own_code(path))
        ]
        self.snapshot.need(paths[:MAX_FILES_SEARCHED])
        files, places_left = [], MAX_PLACES
        for path in paths[:MAX_FILES_SEARCHED]:
            if places_left > 0 and (file := self.file(path)):
                files.append(file)
                places_left -= sum(1 for _ in file.places_of(word))
        if search_results is None or len(files) != len(paths):
            self.saw_everything = False
        return files


def is_own_code(path: str) -> bool:
    """Whether the file is not prose, a vendored copy, a bundle or a lock file."""
    return not (is_prose(path) or is_generated(path) or _THIRD_PARTY_OR_ARTIFACT.search(path))


def columns_of(word: str, line: str) -> Iterator[int]:
    column = line.find(word) if word else -1
    while column >= 0:
        end = column + len(word)
        if not _is_in_name(line[column - 1 : column]) and not _is_in_name(line[end : end + 1]):
            yield column
        column = line.find(word, end)


def pattern_with_name(name: str, source: str) -> Pattern:
    """Compile the pattern `source` with `name` in place of each `NAME`."""
    return pattern_of(source.replace("NAME", re2.escape(name)))


def _is_in_name(character: str) -> bool:
    return character.isalnum() or character in ("_", "$")


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _uncommented_token(token: Match) -> str:
    text: str = token[0]
    return _blank(text) if token[1] or text.startswith(('"""', "'''")) else text


def _bare_token(token: Match) -> str:
    text: str = token[0]
    blank = _blank(text)
    if token[1]:
        return blank
    kept = ['"', *blank[1:]]
    if text[0] in "`fFrR" and not text.startswith("r#") and "{" in text:
        for field in (_TEMPLATE_FIELD if text[0] == "`" else _PYTHON_FIELD).finditer(text):
            if field[1] and not set(field[1]) & set("'\"`"):
                kept[field.start(1) : field.end(1)] = field[1]
    return "".join(kept)
