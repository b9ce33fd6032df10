"""The functions, types and shared values of a source file, each with the lines that it spans."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.code_text import CodeText
from bot.diagnosis.repository.code.declarations import receiver_in
from bot.diagnosis.repository.code.outline import (
    SCANNED_CHARS,
    DefinitionKind,
    depth_of,
    head_at,
    is_code,
    is_within,
    words_of,
)
from bot.diagnosis.repository.code.statements import MAX_STATEMENT_LINES
from bot.diagnosis.repository.sources import language_of

MAX_NESTED_TYPES = 10

_ASSIGNED = Pattern(r"\s+(?:(?:const|let|va[rl]|mut) +)*(\w+) :?= (.*)")
_DEFAULT_EXPORT = Pattern(
    r"(?m)^\s*(?:module\.exports *=|export default) *(?:async |function\*? |class )*([\w$]*)"
)


class DefinitionBody(NamedTuple):
    path: str
    kind: DefinitionKind
    name: str
    """The name is empty for a test with a title, and for a call outside any function."""
    owner: str
    """The type that the definition is a member of, if any."""
    lines: range
    """The line numbers, counted from 1. They include decorators, and a type's members."""


class FileDefinitions:
    """The definitions of one file, in order. What is defined inside a function is part of it."""

    def __init__(self, file: CodeText) -> None:
        self.file, self.all = file, list(_bodies_in(file.path, file.lines))
        self._names: dict[DefinitionBody, list[str]] = {}

    def at(self, line: int) -> DefinitionBody | None:
        """Return the innermost definition that holds this line."""
        return self._innermost.get(line)

    def names_in(self, body: DefinitionBody) -> list[str]:
        """Return the non-local names that a body uses. For a type, its members' are left out."""
        if body not in self._names:
            lines = (line for line in body.lines if body.kind != "type" or self.at(line) is body)
            self._names[body] = self.free_names_in(body, lines)
        return self._names[body]

    def lines_run(self, body: DefinitionBody, line: int) -> range:
        """Return the lines of a body that had run when the statement on `line` failed."""
        depth, end = depth_of(self.file.lines[line - 1]), line
        while end + 1 in body.lines and is_within(self.file.lines[end], depth):
            end += 1
        return range(body.lines[0], end + 1)

    def free_names_in(self, body: DefinitionBody, lines: Iterable[int]) -> list[str]:
        """Return the names on `lines`, except the function's local variables, which hide others."""
        texts = self.file.lines[body.lines[0] - 1 : body.lines[-1]]
        below = texts[1:] if body.kind == "function" else ()
        assigned = (_ASSIGNED.match(text[:SCANNED_CHARS]) for text in below if "= " in text)
        local_names = {
            match[1] for match in assigned if match and match[1] not in words_of(match[2])
        }
        whole = " ".join(texts) if local_names else ""
        code = " ".join(self.file.uncommented[line - 1][:SCANNED_CHARS] for line in lines)
        return [
            name
            for name in dict.fromkeys(words_of(code))
            if name not in local_names or f".{name}" in whole
        ]

    def signature_of(self, body: DefinitionBody) -> str:
        """Return a Python function's decorators and parameters as one text."""
        lines = self.file.lines[body.lines[0] - 1 : body.lines[-1]][:MAX_STATEMENT_LINES]
        end = next((index for index, line in enumerate(lines) if line.rstrip().endswith(":")), 0)
        return " ".join(lines[: end + 1])

    @cached_property
    def outer_words(self) -> set[str]:
        """The words outside the file's functions and types, and those of its imports anywhere."""
        inside = {line for body in self.all if body.kind != "value" for line in body.lines}
        texts = (
            text
            for line, text in enumerate(self.file.lines, 1)
            if line not in inside or "import " in text or "require(" in text
        )
        return set(words_of(" ".join(texts)))

    @cached_property
    def default_export(self) -> list[DefinitionBody]:
        if (match := _DEFAULT_EXPORT.search(self.file.text)) is None:
            return []
        line = self.file.text.count("\n", 0, match.end()) + 1
        named = (body for body in self.all if body.name == match[1] and not body.owner)
        inline = (body for body in self.all if line in body.lines and body.kind != "value")
        return [*named, *inline][:1]

    @cached_property
    def _innermost(self) -> dict[int, DefinitionBody]:
        return {line: body for body in self.all for line in body.lines}


def _bodies_in(path: str, lines: Sequence[str]) -> Iterator[DefinitionBody]:
    types: list[DefinitionBody] = []
    index = 0
    while index < len(lines):
        head = head_at(lines, index) if is_code(lines[index]) else None
        if head is None:
            index += 1
            continue
        while types and index + 1 not in types[-1].lines:
            types.pop()
        end = _end_of(lines, index)
        receiver = receiver_in(lines[index]) if head.kind == "function" else ""
        owner = types[-1].name if types else receiver
        is_call = head.kind == "value" and lines[index].lstrip().startswith(f"{head.name}(")
        name = "" if is_call and not owner and language_of(path) != "c" else head.name
        body = DefinitionBody(
            path, head.kind, name, owner, range(_start_of(lines, index) + 1, end + 1)
        )
        yield body
        has_members = head.kind == "type" and len(types) < MAX_NESTED_TYPES
        if has_members:
            types.append(body)
        index = index + 1 if has_members else end


def _start_of(lines: Sequence[str], index: int) -> int:
    while index and lines[index - 1].lstrip().startswith(("@", "#[")):
        index -= 1
    return index


def _end_of(lines: Sequence[str], index: int) -> int:
    """Return the index after the last line of the block that this line opens."""
    depth, end = depth_of(lines[index]), index + 1
    for below in range(index + 1, len(lines)):
        if is_code(lines[below]):
            if not is_within(lines[below], depth):
                break
            end = below + 1
    return end
