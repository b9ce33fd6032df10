"""The rules, formats, commands and parsers of the tools' folders, loaded from the tool index."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property
from importlib import import_module
from typing import Literal, NamedTuple

from bot.diagnosis.cues import CuedSet, WordSet
from bot.diagnosis.index import LazyList, tool_index
from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Parser, Role
from bot.diagnosis.parse.shapes import (
    advisories,
    diagnostics,
    diffs,
    pointers,
    records,
    sections,
    stacks,
    tables,
    totals,
    unformatted,
)
from bot.diagnosis.patterns import PatternSet

SHAPES = (
    *(diagnostics.diagnostic, pointers.pointed, tables.table, stacks.stack, diffs.unified_diff),
    *(records.record, advisories.advisory_rows, unformatted.unformatted),
)
_TOOLS = "bot.diagnosis.tools"
_MATCHES_NOTHING = r"[^\s\S]"


class Unless(NamedTuple):
    """A `[[rule.unless]]`: what rules a hint out, and the hint that then takes its place."""

    near: str = ""
    step: str = ""
    ran: str = ""
    job: str = ""
    hint: str | None = None


class KnownMessage(NamedTuple):
    """A `[[rule]]` of a `rules.toml`. docs/extending.md describes the keys."""

    id: str
    pattern: str
    role: Role = Role.ERROR
    kind: Kind | None = None
    tool: str | None = None
    hint: str | None = None
    when: str | None = None
    unless: Sequence[Unless] = ()
    transient: bool = False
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
        """Whether the format says where its block begins or ends. Otherwise it labels a block."""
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


class TriggerHits(NamedTuple):
    """The shapes, parsers and formats whose triggers occur in a line."""

    may_be_shape: bool = False
    may_be_banner: bool = False
    may_be_totals: bool = False
    parsers: Sequence[int] = ()
    """Indexes into `Catalogue.parsers`."""
    formats: Sequence[Format] = ()
    """The formats that have an extent, and so read a block of their own."""
    labels: Sequence[Format] = ()
    """The formats without an extent, which label the block that a shape reads."""


class Catalogue:
    """All that the tools' folders define. Each entry is parsed or compiled when first needed."""

    def __init__(self, without: Collection[str] = ()) -> None:
        """`without` names folders to leave out, to measure what the shapes achieve alone."""
        index = tool_index()
        self._without = without
        self.rules = LazyList(len(index["rules"]), _rule_at)
        self.formats = LazyList(len(index["formats"]), _format_at)
        self.parsers = index["parsers"]
        self.patterns = CuedSet(LazyList(len(self.rules), self._rule_pattern), index["rule cues"])
        triggers = LazyList(len(self.parsers) + len(self.formats), self._trigger)
        self._triggers = CuedSet(triggers, index["trigger cues"])
        shapes = ["|".join(shape.trigger for shape in SHAPES), sections.TRIGGER, totals.TRIGGER]
        self._shapes = PatternSet(shapes)

    def _rule_pattern(self, index: int) -> str:
        rule: KnownMessage = self.rules[index]
        return _MATCHES_NOTHING if rule.folder in self._without else rule.pattern

    def _trigger(self, index: int) -> str:
        """Return the trigger at an index. The parsers' triggers come before the formats'."""
        if index < len(self.parsers):
            folder, _, _, trigger = self.parsers[index]
        else:
            format_ = self.formats[index - len(self.parsers)]
            folder, trigger = format_.folder, format_.pattern
        return _MATCHES_NOTHING if folder in self._without else str(trigger)

    def hits(self, text: str) -> TriggerHits:
        """Return the shapes, parsers and formats that may be able to read a line."""
        triggers, shapes = self._triggers.matching(text), self._shapes.matching(text)
        if not triggers and not shapes:
            return _NO_HITS
        parser_count = len(self.parsers)
        formats = [self.formats[i - parser_count] for i in triggers if i >= parser_count]
        return TriggerHits(
            may_be_shape=0 in shapes,
            may_be_banner=1 in shapes,
            may_be_totals=2 in shapes,
            parsers=[i for i in triggers if i < parser_count],
            formats=[format_ for format_ in formats if format_.has_extent],
            labels=[format_ for format_ in formats if not format_.has_extent],
        )

    @cached_property
    def commands(self) -> dict[str, list[tuple[tuple[str, ...], KnownCommand]]]:
        """Each program's subcommands, longest first, each with its `[[command]]` entry."""
        programs: dict[str, list[tuple[tuple[str, ...], KnownCommand]]] = {}
        for command in (KnownCommand(**entry) for entry in tool_index()["commands"]):
            for program, *subcommand in map(str.split, command.calls):
                programs.setdefault(program, []).append((tuple(subcommand), command))
        for subcommands in programs.values():
            subcommands.sort(key=lambda pair: -len(pair[0]))
        return programs

    @cached_property
    def line_gate(self) -> WordSet:
        """A quick filter for the lines in which a rule or a parser may see a cause."""
        return WordSet([word.encode() for word in tool_index()["gate"]])

    def parser(self, index: int) -> Parser:
        """Return the parser at an index, importing its module if this is its first use."""
        folder, module, name, _ = self.parsers[index]
        parser: Parser = getattr(import_module(f"{_TOOLS}.{folder}.{module}"), name)
        return parser


_NO_HITS = TriggerHits()


def _rule_at(index: int) -> KnownMessage:
    entry = tool_index()["rules"][index]
    unless = tuple(Unless(**case) for case in entry.get("unless", ()))
    return KnownMessage(**entry | {"role": Role(entry.get("role", "error")), "unless": unless})


def _format_at(index: int) -> Format:
    entry = tool_index()["formats"][index]
    return Format(**entry | {"role": Role(entry["role"]) if "role" in entry else None})


@cache
def catalogue() -> Catalogue:
    return Catalogue()
