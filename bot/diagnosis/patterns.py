"""RE2 patterns for log text: linear in the input, and compiled on first use.

RE2 has no lookaround and no backreferences. A wide counted repeat such as `.{0,80}` makes its
automaton explode, so keep those out of anything that is combined with other patterns.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from time import thread_time
from typing import Any, AnyStr, Protocol, TypeVar, cast

import re2

T = TypeVar("T")


class _LazyRe:
    """A proxy for an `re.Pattern` that is compiled when one of its attributes is first used."""

    def __init__(self, source: str | bytes) -> None:
        self.pattern = source

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern), name)
        setattr(self, name, attribute)
        return attribute


def lazy_re(source: AnyStr) -> re.Pattern[AnyStr]:
    """Return an `re` pattern that is compiled on first use. The caller must keep it linear."""
    return cast("re.Pattern[AnyStr]", _LazyRe(source))


_REGEX_TOKEN = lazy_re(r"\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\(\?[\w-]+\)|[(|)]")
"""Matches the parentheses, bars and flags of a pattern. It matches escapes and character classes
too, so that a parenthesis or a bar inside one is skipped."""


class Match(Protocol):
    """The part of RE2's match object that whyred uses."""

    def __getitem__(self, group: int | str) -> Any: ...
    def groups(self) -> tuple[Any, ...]: ...
    def groupdict(self) -> dict[str, Any]: ...
    def start(self, group: int = 0) -> int: ...
    def end(self, group: int = 0) -> int: ...


def compile_set(sources: Iterable[bytes], settings: Any, *, anchored: bool = False) -> Any:
    """Compile the patterns into one RE2 set.

    The set's `Match` method returns the indexes of the matching patterns in no order, or None.
    """
    compiled = re2.Set.MatchSet(settings) if anchored else re2.Set.SearchSet(settings)
    for source in sources:
        compiled.Add(source)
    compiled.Compile()
    return compiled


def re2_options(*, latin1: bool = False, max_mem: int = 8 << 20) -> Any:
    settings = re2.Options()
    settings.log_errors = False
    settings.max_mem = max_mem
    if latin1:
        settings.encoding = re2.Options.Encoding.LATIN1
    return settings


class PatternBudget:
    """The CPU time that all of a repository's patterns may take on one log.

    RE2 is linear, but a valid pattern can be a thousand times slower than an ordinary one. Each
    search is credited the time that an ordinary one needs, so only slow patterns use the budget up.
    """

    SECONDS = 1.0
    FOR_REDACTION = 0.5
    """The seconds reserved for redaction, so that slow rules do not cost the report its text."""
    EARNED_BY_SEARCH, EARNED_BY_BYTE = 20e-6, 10e-9

    def __init__(self) -> None:
        self._seconds_left = self.SECONDS
        self._rules_ran_out = False
        self._redaction_ran_out = False

    def run(self, search: Callable[[], T], size: int, *, redacts: bool = False) -> T | None:
        """Run a search of `size` bytes and return its result, or None if there is no time left."""
        reserve = 0 if redacts else self.FOR_REDACTION
        ran_out = self._redaction_ran_out if redacts else self._rules_ran_out
        if self._seconds_left <= reserve or ran_out:
            if redacts:
                self._redaction_ran_out = True
            else:
                self._rules_ran_out = True
            return None
        start = thread_time()
        result = search()
        earned = self.EARNED_BY_SEARCH + size * self.EARNED_BY_BYTE
        available = min(self._seconds_left + earned, self.SECONDS)
        self._seconds_left = max(reserve, available - (thread_time() - start))
        return result

    def notes(self) -> Iterator[str]:
        """Yield a note for the user on each kind of pattern that ran out of time."""
        slow = "The repository's patterns ran out of time"
        advice = "Wide counted repeats, such as `.{100}`, are the usual reason."
        if self._rules_ran_out:
            yield f"{slow}, so `rules` and `ignore` were not applied to the whole log. {advice}"
        if self._redaction_ran_out:
            yield f"{slow}, so the lines that `redact` could not check are withheld. {advice}"


class Pattern:
    """An RE2 pattern for one line of text. It is compiled on first use, so declaring it is free."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def _compiled(self) -> Any:
        return re2.compile(self.source, re2_options())

    def match(self, text: str) -> Match | None:
        match: Match | None = self._compiled.match(text)
        return match

    def search(self, text: str) -> Match | None:
        match: Match | None = self._compiled.search(text)
        return match

    def finditer(self, text: str) -> Iterator[Match]:
        matches: Iterator[Match] = self._compiled.finditer(text)
        return matches

    def sub(self, replacement: str | Callable[[Match], str], text: str) -> str:
        if isinstance(replacement, str) and not replacement.isascii():
            # RE2's binding garbles a template that is not ASCII, so it is inserted literally.
            literal = replacement
            return self.sub(lambda _: literal, text)
        replaced: str = self._compiled.sub(replacement, text)
        return replaced


pattern_of = lru_cache(maxsize=1536)(Pattern)
"""Return the cached Pattern for a source that comes from data, so that it is compiled only once."""


class BytesPattern:
    """An RE2 pattern for a chunk of many lines.

    It searches bytes, because RE2 reports byte offsets and converting them for a `str` is costly.
    """

    _is_utf8 = False
    """Whether the pattern matches UTF-8 characters. Otherwise it matches single bytes."""

    def __init__(self, source: bytes) -> None:
        self.source = source

    @cached_property
    def _compiled(self) -> Any:
        settings = re2_options(latin1=not self._is_utf8, max_mem=32 << 20)
        settings.never_nl = True
        settings.never_capture = True
        return re2.compile(self.source, settings)

    def search(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        match: Match | None = self._compiled.search(data, start, end)
        return match

    def finditer(self, data: bytes, end: int, start: int = 0) -> Iterator[Match]:
        matches: Iterator[Match] = self._compiled.finditer(data, start, end)
        return matches


class ProjectBytesPattern(BytesPattern):
    """A repository's own pattern, which runs within a time budget.

    RE2 cannot be interrupted, so it is given a few lines at a time.
    """

    _is_utf8 = True
    _BYTES_PER_SEARCH = 4 << 10

    def __init__(self, source: str, budget: PatternBudget) -> None:
        super().__init__(source.encode())
        self._budget = budget

    def search(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        end = len(data) if end is None else end
        while start < end:
            limit = min(start + self._BYTES_PER_SEARCH, end)
            last_newline = data.rfind(b"\n", start, limit)
            stop = last_newline + 1 if last_newline >= 0 else limit
            if match := self._budget.run(partial(super().search, data, start, stop), stop - start):
                return match
            start = stop
        return None


class PatternSet:
    """Many patterns that are tried in one pass over a line.

    A repository's own patterns must be given a `budget`.
    """

    _SPLIT_ABOVE_CHARS = 1_000

    def __init__(self, sources: Sequence[str], budget: PatternBudget | None = None) -> None:
        self._sources, self._budget = sources, budget

    @cached_property
    def _compiled_sets(self) -> list[tuple[Any, list[int]]]:
        """The RE2 sets, each with the index in `_sources` of each of its members.

        RE2 builds its automaton as it reads, at a cost that grows with the patterns that can still
        match. A large set takes a fraction of the time if its alternatives are grouped by kind.
        """
        members_by_kind: dict[str, list[tuple[int, str]]] = {}
        should_split = sum(map(len, self._sources)) > self._SPLIT_ABOVE_CHARS and not self._budget
        for index, source in enumerate(self._sources):
            if should_split:
                for part in _top_level_alternatives(source):
                    members_by_kind.setdefault(_kind_of(part), []).append((index, part))
            else:
                members_by_kind.setdefault("", []).append((index, source))
        compiled_sets = []
        for kind, members in members_by_kind.items():
            sources = (source.encode() for _, source in members)
            compiled = compile_set(
                sources, re2_options(max_mem=32 << 20), anchored=kind == "anchored"
            )
            compiled_sets.append((compiled, [index for index, _ in members]))
        return compiled_sets

    def matching(self, text: str) -> list[int]:
        """Return the sorted indexes of the patterns that occur in `text`."""
        if not self._sources:
            return []
        data = text.encode(errors="replace")
        if self._budget:
            return self._budget.run(partial(self._matching, data), len(data)) or []
        return self._matching(data)

    def _matching(self, data: bytes) -> list[int]:
        matched = {
            source_indexes[member]
            for compiled, source_indexes in self._compiled_sets
            for member in compiled.Match(data) or ()
        }
        return sorted(matched)


def _top_level_alternatives(source: str) -> list[str]:
    """Split a pattern at each `|` outside a group. Together the parts match what it matches."""
    flags = "(?i)" if source.startswith("(?i)") else ""
    alternatives, start, depth = [], len(flags), 0
    for token in _REGEX_TOKEN.finditer(source, start):
        if token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth -= 1
        if not depth and token[0].startswith("(?"):
            # These flags apply to the later alternatives too, so the pattern cannot be split.
            return [f"(?:{source})"]
        if not depth and token[0] == "|":
            alternatives.append(flags + source[start : token.start()])
            start = token.end()
    return [*alternatives, flags + source[start:]]


def _kind_of(alternative: str) -> str:
    if alternative.removeprefix("(?i)").startswith("^"):
        return "anchored"
    if ".*" in alternative or ".+" in alternative or r"\D*" in alternative:
        return "skips text"
    return "whole words" if r"\b" in alternative else "plain"
