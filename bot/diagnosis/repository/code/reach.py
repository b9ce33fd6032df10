"""Follow the names in a failure's code through the repository, to the definitions they refer to.

A name leads to a definition in its own file, to one that the file imports, or to a member of a
type that was itself reached. No language needs a parser for that.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import basename, dirname
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.bodies import DefinitionBody, FileDefinitions
from bot.diagnosis.repository.code.code_text import CodeText
from bot.diagnosis.repository.code.imports import imports_in, module_path, resolve_module
from bot.diagnosis.repository.code.outline import depth_of, words_of
from bot.diagnosis.repository.sources import SCOPED_BY_FILE, language_of
from bot.diagnosis.repository.tree import Tree

MAX_REACHED = 2_000
MAX_NAMESAKES = 3
"""A name that more files define is followed only into one that the using file names."""

_IMPLICIT = Pattern(
    r"__\w+__$|(?:constructor|initialize|fmt|eq|cmp|partial_cmp|next|from|from_str|drop|deref"
    r"|default|String|Error|toString|equals|hashCode|compareTo|valueOf|toJSON|setUp\w*)$"
)
"""Matches the members that the language or a test runner calls implicitly."""
_ALIAS = Pattern(r"(?m)(?:^|[{,]|import) *(\w+) as (\w+) *(?:[,}]|$)")
_FIXTURE = Pattern(r"@(?:\w+\.)?fixture\b")


class ReachStart(NamedTuple):
    body: DefinitionBody
    names: list[str]
    """The names on those lines of the body that ran."""


class CallGraph:
    """The definitions in the files of one language, and the references between them."""

    def __init__(self, files: Iterable[FileDefinitions], tree: Tree) -> None:
        self.files, self._tree = {bodies.file.path: bodies for bodies in files}, tree
        self._named: dict[str, list[DefinitionBody]] = defaultdict(list)
        self._members: dict[str, list[DefinitionBody]] = defaultdict(list)
        self._fixtures: dict[str, list[DefinitionBody]] = defaultdict(list)
        self._aliases: dict[str, str] = {}
        for bodies in self.files.values():
            # Any file may re-export a name under another name, with or without importing it.
            self._aliases.update(
                (match[2], match[1]) for match in _ALIAS.finditer(bodies.file.text)
            )
            has_fixtures = bodies.file.language == "py" and _FIXTURE.search(bodies.file.text)
            for body in filter(lambda body: body.name, bodies.all):
                if has_fixtures and _FIXTURE.search(bodies.signature_of(body)):
                    self._fixtures[body.name].append(body)
                elif body.owner:
                    self._members[body.owner].append(body)
                else:
                    self._named[body.name].append(body)
        self._resolved: dict[tuple[str, str], list[DefinitionBody]] = {}

    def reached(self, starts: Sequence[ReachStart]) -> Iterator[tuple[DefinitionBody, int]]:
        """Yield each body that `starts` lead to, with its distance from them in calls."""
        names_of_start: dict[DefinitionBody, list[str]] = {}
        for body, names in starts:
            names_of_start.setdefault(body, []).extend(names)
        waiting, seen = deque((body, 0) for body in names_of_start), set(names_of_start)
        used_names: set[str] = set()
        types: set[str] = set()
        unused_members: dict[str, list[DefinitionBody]] = defaultdict(list)
        while waiting and len(seen) < MAX_REACHED:
            body, distance = waiting.popleft()
            yield body, distance
            names = names_of_start.get(body) or self.files[body.path].names_in(body)
            following = [target for name in names for target in self._resolve(name, body.path)]
            following += (member for name in names for member in unused_members.pop(name, ()))
            following += self._fixtures_of(body)
            used_names.update(names)
            if body.owner:
                following += self._resolve(body.owner, body.path)
            if (owner := body.owner or body.name) not in types:
                types.add(owner)
                for member in self._members.get(owner, ()):
                    if member.name in used_names or self._is_called_implicitly(member):
                        following.append(member)
                    else:
                        unused_members[member.name].append(member)
            for unseen in (other for other in following if other not in seen):
                seen.add(unseen)
                waiting.append((unseen, distance + 1))

    def _is_called_implicitly(self, member: DefinitionBody) -> bool:
        """Whether the language or a library calls the member.

        A private method that its own file never calls must override one of a library's class.
        """
        is_private = member.name[0] == "_" and member.kind == "function"
        is_override = is_private and f".{member.name}" not in self.files[member.path].file.text
        return is_override or bool(_IMPLICIT.match(member.name))

    def _fixtures_of(self, body: DefinitionBody) -> Iterator[DefinitionBody]:
        """Yield the fixtures that pytest runs for a test or a fixture: the nearest of each name."""
        is_test = body.name.startswith("test")
        if not self._fixtures or not (is_test or body in self._fixtures.get(body.name, ())):
            return
        automatic = self._automatic_fixtures if is_test else []
        for name in [*words_of(self.files[body.path].signature_of(body)), *automatic]:
            visible = (
                fixture
                for fixture in self._fixtures.get(name, ())
                if fixture != body and _can_use_fixture(body, fixture)
            )
            yield from sorted(
                visible, key=lambda fixture: (fixture.path == body.path, len(fixture.path))
            )[-1:]

    @cached_property
    def _automatic_fixtures(self) -> list[str]:
        fixtures = (fixture for namesakes in self._fixtures.values() for fixture in namesakes)
        return [
            fixture.name
            for fixture in fixtures
            if "autouse=True" in self.files[fixture.path].signature_of(fixture)
        ]

    def _resolve(self, name: str, path: str) -> list[DefinitionBody]:
        if (name, path) not in self._resolved:
            self._resolved[name, path] = self._look_up(name, self.files[path])
        return self._resolved[name, path]

    def _look_up(self, name: str, user: FileDefinitions) -> list[DefinitionBody]:
        file = user.file
        if exported := self._default_export(name, file):
            return exported
        bodies = self._named.get(name) or self._named.get(self._aliases.get(name, ""), [])
        in_same_file = [body for body in bodies if body.path == file.path]
        if not bodies or not all(body.kind == "value" for body in in_same_file):
            return in_same_file
        others = [body for body in bodies if body.path != file.path and self._is_shared(body)]
        if file.language in SCOPED_BY_FILE:
            if others and name not in user.outer_words and f".{name}" not in file.text:
                return in_same_file
        else:
            in_same_folder = [body for body in others if dirname(body.path) == dirname(file.path)]
            if in_same_folder:
                return in_same_file + in_same_folder
        in_named_modules = [body for body in others if _module_name(body.path) in user.outer_words]
        if in_named_modules:
            return in_same_file + in_named_modules
        if len({body.path for body in others}) <= MAX_NAMESAKES:
            return in_same_file + others
        return in_same_file

    def _default_export(self, name: str, file: CodeText) -> list[DefinitionBody]:
        """Return the default export that a JavaScript file imports under a name of its choice."""
        if file.language != "js":
            return []
        for imported in imports_in(file):
            if imported.alias == name:
                module = self.files.get(
                    resolve_module(file.path, imported.module, self._tree) or ""
                )
                return module.default_export if module else []
        return []

    def _is_shared(self, body: DefinitionBody) -> bool:
        """Whether other files can see the body, unlike a local value or the name of an import."""
        if body.kind != "value" or language_of(body.path) not in SCOPED_BY_FILE:
            return True
        line = self.files[body.path].file.lines[body.lines[0] - 1]
        return not depth_of(line) and ("require(" not in line or "exports" in line)


def _can_use_fixture(asker: DefinitionBody, fixture: DefinitionBody) -> bool:
    if basename(fixture.path) == "conftest.py":
        return asker.path.startswith(fixture.path.removesuffix("conftest.py"))
    return fixture.path == asker.path and fixture.owner in ("", asker.owner)


def _module_name(path: str) -> str:
    """Return the last word by which an import names the file."""
    module = dirname(path) if language_of(path) == "go" else module_path(path)
    return "".join(words_of(basename(module))[-1:])
