"""All that the tools' folders know, from the index that `make index` writes."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property
from importlib import import_module
from typing import Literal, NamedTuple

from bot.diagnosis.index import tool_index
from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Parser, Role
from bot.diagnosis.parse.shapes import (
    diagnostics,
    diffs,
    pointers,
    sections,
    stacks,
    tables,
    totals,
)
from bot.diagnosis.patterns import PatternSet

SHAPES = (diagnostics.diagnostic, pointers.pointed, tables.table, stacks.stack, diffs.unified_diff)
_TOOLS = "bot.diagnosis.tools"


class KnownMessage(NamedTuple):
    """An entry of a `rules.toml`. docs/extending.md describes the keys."""

    id: str
    pattern: str
    role: Role = Role.ERROR
    kind: Kind | None = None
    tool: str | None = None
    hint: str | None = None
    when: str | None = None
    folder: str = ""


class Format(NamedTuple):
    """A `[[format]]` of a `rules.toml`. docs/extending.md describes the keys."""

    folder: str
    pattern: str
    tool: str | None = None
    role: Role | None = None
    kind: Kind | None = None
    when: str = ""
    unless: str = ""
    holds: str = ""
    level: str = ""
    yields: bool = False
    above: str = ""
    since: str = ""
    until: str = ""
    through: str = ""
    details: str = ""
    indented: bool = False
    skips: str = ""
    headline: Sequence[str] = ()
    last: bool = False
    heading: str = ""
    path: str = "{path}"
    test: str = "{test}"
    finds: Sequence[str] = ()
    stack_first: bool = False
    library: str = ""
    shows: str = ""
    hides: str = ""
    reproduce: Sequence[str] = ()

    @property
    def has_extent(self) -> bool:
        return any((self.above, self.since, self.until, self.through, self.details))


Effect = Literal["check", "write"]
"""To check is to build, check or test. To write is to format or generate the repository's files."""


class KnownCommand(NamedTuple):
    """A `[[command]]` of a `rules.toml`. docs/extending.md describes the keys."""

    folder: str
    calls: Sequence[str]
    does: Effect | Literal["task", "tasks", "launch", "script"] = "check"
    flags: Sequence[str] = ()
    values: Sequence[str] = ()
    checks: Sequence[str] = ()
    writes: Sequence[str] = ()
    refuses: Sequence[str] = ()
    outputs: Sequence[str] = ()
    parts: Sequence[str] = ()
    selects: Sequence[str] = ()
    drops: Sequence[str] = ()
    names: Sequence[str] = ()
    default: Sequence[str] = ()
    beside: Sequence[str] = ()
    reports_as: Sequence[str] = ()
    tasks: str = ""
    guard: str = ""
    by_name: bool = False
    forwards: bool = False
    unknown_last: bool = False
    projects: bool = False
    fetches: bool = False
    in_environment: bool = False
    narrows_session: bool = False
    by_module: bool = False
    may_edit: bool = False


class Hits(NamedTuple):
    """Who wants to read a line."""

    shaped: bool = False
    banner: bool = False
    totals: bool = False
    parsers: Sequence[int] = ()
    formats: Sequence[Format] = ()
    labels: Sequence[Format] = ()


class Catalogue:
    def __init__(self, without: Collection[str] = ()) -> None:
        """`without` names folders to leave out, to measure what the shapes achieve alone."""
        index = tool_index()
        self.rules = [
            KnownMessage(**rule | {"role": Role(rule.get("role", "error"))})
            for rule in index["rules"]
            if rule["folder"] not in without
        ]
        self.parsers = [entry for entry in index["parsers"] if entry[0] not in without]
        self._commands = index["commands"]
        self._words: list[str] = index["gate"]
        self.patterns = PatternSet([rule.pattern for rule in self.rules])
        self.formats = [
            Format(**entry | {"role": Role(entry["role"]) if "role" in entry else None})
            for entry in index["formats"]
            if entry["folder"] not in without
        ]
        shapes = ["|".join(shape.trigger for shape in SHAPES), sections.TRIGGER, totals.TRIGGER]
        tools = [*(entry[3] for entry in self.parsers), *(one.pattern for one in self.formats)]
        self._triggers = PatternSet([*tools, *shapes])

    def hits(self, text: str) -> Hits:
        if not (found := self._triggers.matching(text)):
            return _NOBODY
        start, end = len(self.parsers), len(self.parsers) + len(self.formats)
        formats = [self.formats[at - start] for at in found if start <= at < end]
        return Hits(
            end in found,
            end + 1 in found,
            end + 2 in found,
            [at for at in found if at < start],
            [one for one in formats if one.has_extent],
            [one for one in formats if not one.has_extent],
        )

    @cached_property
    def commands(self) -> dict[str, list[tuple[tuple[str, ...], KnownCommand]]]:
        """By program: each subcommand, the longest first, with what is known of it."""
        programs: dict[str, list[tuple[tuple[str, ...], KnownCommand]]] = {}
        for command in (KnownCommand(**entry) for entry in self._commands):
            for program, *subcommand in map(str.split, command.calls):
                programs.setdefault(program, []).append((tuple(subcommand), command))
        for known in programs.values():
            known.sort(key=lambda pair: -len(pair[0]))
        return programs

    @cached_property
    def line_gate(self) -> PatternSet:
        """Finds the lines in which a rule or a parser may see a cause. A set compiles soonest."""
        return PatternSet(["|".join(rf"\Q{word}\E" for word in self._words)])

    def parser(self, at: int) -> Parser:
        """Its module is imported when its trigger is first seen."""
        folder, module, name, _ = self.parsers[at]
        found: Parser = getattr(import_module(f"{_TOOLS}.{folder}.{module}"), name)
        return found


_NOBODY = Hits()


@cache
def catalogue() -> Catalogue:
    return Catalogue()
