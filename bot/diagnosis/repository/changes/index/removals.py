"""Index the changed lines that bind a name or set a key, to find those that the diff removed."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.definitions import Definitions
from bot.diagnosis.repository.code.code_text import is_own_code, pattern_with_name
from bot.diagnosis.repository.code.declarations import declaration_in, heads_around
from bot.diagnosis.repository.code.outline import (
    MAX_FUNCTION_LINES,
    SCANNED_CHARS,
    code_in,
    depth_of,
    head_of,
    is_code,
    lines_around,
    words_of,
)
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit, Suspects
from bot.diagnosis.repository.sources import language_of

MAX_LINES_WITH_NAME = 200

BindingScope = Literal["function", "import", "module", "member"]

_IMPORT = Pattern(r"\s*(?:(?:pub )?use|import|from|using|export (?:type )?\{)[ {]|.*\brequire\(")
_IMPORTED_NAME = (
    r"(?:\bimport|\bas|\btype|[{(,:.\\]|^|^\s*(?:const|let|var|use))\s*NAME\s*(?:$|[,;})=]|from\b)"
)
_EXPORTS = Pattern(r"\s*(?:module\.)?exports\b")
_LIST_OF_NAMES = Pattern(r"\b(?:enum|struct|interface|class|type|record)\b|^(?:const|var) \(")
_LISTED = (
    r"^\s*(?:(?:[\w<>\[\]*&?.@()]+,? +)*[*&$]*NAME[?!]?(?::[^:]| *=[^=]|[,;]?$)"
    r"|NAME(?:,| +[\w*\[]| *[({]))"
)
_ATTRIBUTE = r"^\s*(?:(?:self|this|cls)\.|\$this->|@)NAME *(?::[^=]+)?=[^=]"
_BOUND = (
    r"^\s*(?:\w+, )*\$?NAME(?:, \w+)* :?=[^=]|\bas NAME:|\bfor \(?(?:\w+,? )*NAME(?:, \w+)*"
    r" (?:in|of|:=)"
    r"|^\s*(?:export )?(?:const|let|var) (?:mut |[{\[(][^=]*\b)?NAME\b(?:[^=:]*=|;|: [^,}]*$)"
)
_CONDITION = Pattern(r"\s*(?:if|elif|while|for|case)\b")
_QUOTED_KEY = Pattern(r"""["']([\w-]+)["'](?: ?:| =>|\] =[^=])""")
_KEY = Pattern(r"""([\w-]+)["']?\]? ?(?::[^:]|:$|=>|=[^=])""")


class NameBinding(NamedTuple):
    """A changed line that defines, declares or imports a name."""

    edit: Edit
    row: DiffRow
    scope: BindingScope
    owner: str = ""
    """The type of a member, or the function of a local name, as far as the hunk shows it."""


class Removals:
    """Looks up the removed and added bindings of a name, and the removals of a key."""

    def __init__(self, files: Sequence[ChangedFile], definitions: Definitions) -> None:
        self._definitions = definitions
        self._files = [file for file in files if is_own_code(file.path)]
        self._cache: dict[tuple[str, str], list[NameBinding]] = {}

    def lost_bindings(self, name: str) -> list[NameBinding]:
        """Return the name's removed bindings, except those that the same scope binds again."""
        kept = set(map(_scope_of, self.added_bindings(name)))
        return [
            binding for binding in self.removed_bindings(name) if _scope_of(binding) not in kept
        ]

    def removed_bindings(self, name: str) -> list[NameBinding]:
        return self._bindings("-", name)

    def added_bindings(self, name: str) -> list[NameBinding]:
        return self._bindings("+", name)

    def edits_removing_key(self, key: str, paths: Sequence[str], tables: Iterable[str]) -> Suspects:
        """Return the edits that removed the key in the files `paths` or the dictionaries `tables`.

        Edits elsewhere are ignored, because many dictionaries have a key of the same name.
        """
        removed, added = (
            [(edit, row) for edit, row in self._lines_with(sign, key) if _has_key(edit, row, key)]
            for sign in "-+"
        )
        kept = {edit.path for edit, _ in added}
        used = {edit for table in tables for edit in self._definitions.edits_of(table)}
        return {
            edit: row
            for edit, row in reversed(removed)
            if edit.path not in kept and (edit.path in paths or edit in used)
        }

    def _bindings(self, sign: str, name: str) -> list[NameBinding]:
        if (sign, name) not in self._cache:
            bindings = (_binding_in(edit, row, name) for edit, row in self._lines_with(sign, name))
            self._cache[sign, name] = list(filter(None, bindings))
        return self._cache[sign, name]

    def _lines_with(self, sign: str, name: str) -> list[tuple[Edit, DiffRow]]:
        """Return the removed or added lines of code that contain the last word of the name."""
        word = "".join(words_of(name.replace("$", " "))[-1:])
        lines = (
            (edit, row)
            for text, edit in self._texts[sign]
            if word and word in text
            for row in (edit.added if sign == "+" else edit.removed)
            if word in row.text and is_code(row.text)
            if word in words_of(row.text[:SCANNED_CHARS].replace("$", " "))
        )
        return list(islice(lines, MAX_LINES_WITH_NAME))

    @cached_property
    def _texts(self) -> dict[str, list[tuple[str, Edit]]]:
        """Each side of each edit as one text, which is much quicker to search than its lines."""
        edits = [edit for file in self._files for edit in file.edits]
        return {
            "-": [("\n".join(row.text for row in edit.removed), edit) for edit in edits],
            "+": [("\n".join(row.text for row in edit.added), edit) for edit in edits],
        }


def _scope_of(binding: NameBinding) -> tuple[str, str, Edit | None]:
    """Return a key for the binding's scope. Unnamed functions are told apart by their edits."""
    is_nameless = binding.scope == "function" and not binding.owner
    return binding.edit.path, binding.owner, binding.edit if is_nameless else None


def _binding_in(edit: Edit, row: DiffRow, name: str) -> NameBinding | None:
    """Return the binding of `name` that the changed row makes, or None if it makes none."""
    if (language := language_of(edit.path)) is None:
        return None
    code = code_in(row.text, edit.path)
    lines = _side_down_to(edit, row)
    around = (lines[above] for above in lines_around(lines, len(lines) - 1))
    opener = next((line for line in around if line.strip() != "{"), "")
    if _IMPORT.match(code) or (_IMPORT.match(opener) and not opener.rstrip().endswith((")", ";"))):
        is_imported = pattern_with_name(name, _IMPORTED_NAME).search(code) or (
            language == "go" and f'{name}"' in row.text
        )
        return NameBinding(edit, row, "import") if is_imported else None
    if _EXPORTS.match(code) or _EXPORTS.match(opener):
        is_exported = pattern_with_name(name, r"(?:^|[{,.])\s*NAME\s*(?:$|[,:}=(])").search(code)
        return NameBinding(edit, row, "import") if is_exported else None
    heads = heads_around(lines, len(lines) - 1)
    owner = next((head.name for head in heads if head.kind == "type"), "")
    if pattern_with_name(name, _ATTRIBUTE).match(code):
        return NameBinding(edit, row, "member", owner)
    head = declaration_in(code, name, language)
    is_in_function = bool(heads) and heads[0].kind == "function"
    if not head and (line_head := head_of(code)) and line_head.kind == "function":
        is_parameter = name in words_of(code.partition("(")[2].rpartition(")")[0])
        return NameBinding(edit, row, "function", line_head.name) if is_parameter else None
    is_listed = _LIST_OF_NAMES.search(opener) and pattern_with_name(name, _LISTED).match(code)
    if not (
        head or pattern_with_name(name, _BOUND).search(code) or (is_listed and not is_in_function)
    ):
        return None
    is_variable = not head or head.kind == "value"
    is_top_level_or_member = not depth_of(code) or bool(_LIST_OF_NAMES.search(opener))
    if is_in_function or (is_variable and not is_top_level_or_member and "public" not in code):
        return NameBinding(edit, row, "function", heads[0].name if is_in_function else "")
    is_member = owner and not (language == "rs" and owner.islower())
    return (
        NameBinding(edit, row, "member", owner) if is_member else NameBinding(edit, row, "module")
    )


def _side_down_to(edit: Edit, row: DiffRow) -> list[str]:
    """Return the hunk's heading and its lines on the row's side, down to and including the row."""
    end = edit.rows.index(row, edit.start) + 1
    above = edit.rows[max(end - 2 * MAX_FUNCTION_LINES, 0) : end]
    return [edit.heading, *(other.text for other in above if other.sign in (" ", row.sign))]


def _has_key(edit: Edit, row: DiffRow, key: str) -> bool:
    text = row.text[:SCANNED_CHARS]
    keys = (_QUOTED_KEY if language_of(edit.path) else _KEY).finditer(text)
    return any(match[1] == key for match in keys) and not _CONDITION.match(text)
