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
    def __init__(self, source: str | bytes) -> None:
        self.pattern = source

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern), name)
        setattr(self, name, found)
        return found


def lazy_re(source: AnyStr) -> re.Pattern[AnyStr]:
    """A pattern of Python's own engine, compiled on first use. Its author must keep it linear."""
    return cast("re.Pattern[AnyStr]", _LazyRe(source))


_TOKEN = lazy_re(r"\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\(\?[\w-]+\)|[(|)]")
"""Matches escapes and classes too, so that a bracket or a bar inside them is passed over."""


class Match(Protocol):
    def __getitem__(self, group: int | str) -> Any: ...
    def groups(self) -> tuple[Any, ...]: ...
    def groupdict(self) -> dict[str, Any]: ...
    def start(self, group: int = 0) -> int: ...
    def end(self, group: int = 0) -> int: ...


def set_of(sources: Iterable[bytes], chosen: Any, *, anchored: bool = False) -> Any:
    """Its `Match` gives the positions of the patterns that occur, in no order, or None."""
    compiled = re2.Set.MatchSet(chosen) if anchored else re2.Set.SearchSet(chosen)
    for source in sources:
        compiled.Add(source)
    compiled.Compile()
    return compiled


def options(*, latin1: bool = False, max_mem: int = 8 << 20) -> Any:
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.max_mem = max_mem
    if latin1:
        chosen.encoding = re2.Options.Encoding.LATIN1
    return chosen


class Budget:
    """The CPU time that all of a repository's patterns may take on one log.

    RE2 is linear, but a valid pattern can be a thousand times slower than an ordinary one. Each
    search earns what an ordinary one needs, so only slow patterns use the budget up.
    """

    SECONDS = 1.0
    FOR_REDACTION = 0.5
    """Slow rules leave this much, so that they do not cost the report its text."""
    EARNED_BY_SEARCH, EARNED_BY_BYTE = 20e-6, 10e-9

    def __init__(self) -> None:
        self._left = self.SECONDS
        self._refused: set[bool] = set()

    def run(self, search: Callable[[], T], size: int, *, redacts: bool = False) -> T | None:
        """The result of searching `size` bytes, or None if there is no time left."""
        floor = 0 if redacts else self.FOR_REDACTION
        if self._left <= floor or redacts in self._refused:
            self._refused.add(redacts)
            return None
        start = thread_time()
        found = search()
        earned = self.EARNED_BY_SEARCH + size * self.EARNED_BY_BYTE
        self._left = max(floor, min(self._left + earned, self.SECONDS) - (thread_time() - start))
        return found

    def notes(self) -> Iterator[str]:
        slow = "The repository's patterns ran out of time"
        advice = "Wide counted repeats, such as `.{100}`, are the usual reason."
        if False in self._refused:
            yield f"{slow}, so `rules` and `ignore` were not applied to the whole log. {advice}"
        if True in self._refused:
            yield f"{slow}, so the lines that `redact` could not check are withheld. {advice}"


class Pattern:
    """A pattern over one line of text. Declaring it costs nothing."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def _compiled(self) -> Any:
        return re2.compile(self.source, options())

    def match(self, text: str) -> Match | None:
        found: Match | None = self._compiled.match(text)
        return found

    def search(self, text: str) -> Match | None:
        found: Match | None = self._compiled.search(text)
        return found

    def finditer(self, text: str) -> Iterator[Match]:
        found: Iterator[Match] = self._compiled.finditer(text)
        return found

    def sub(self, replacement: str | Callable[[Match], str], text: str) -> str:
        if isinstance(replacement, str) and not replacement.isascii():
            # The binding garbles such a template, so it is taken literally.
            literal = replacement
            return self.sub(lambda _: literal, text)
        replaced: str = self._compiled.sub(replacement, text)
        return replaced


pattern_of = lru_cache(maxsize=1536)(Pattern)
"""For patterns that are data, so that each is compiled once."""


class BytesPattern:
    """A pattern over a chunk of many lines. Offsets into bytes are free; into text they are not."""

    _text = False
    """With this, the pattern is UTF-8; without, it matches single bytes."""

    def __init__(self, source: bytes) -> None:
        self.source = source

    @cached_property
    def _compiled(self) -> Any:
        chosen = options(latin1=not self._text, max_mem=32 << 20)
        chosen.never_nl = True
        chosen.never_capture = True
        return re2.compile(self.source, chosen)

    def search(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        found: Match | None = self._compiled.search(data, start, end)
        return found

    def finditer(self, data: bytes, end: int, start: int = 0) -> Iterator[Match]:
        found: Iterator[Match] = self._compiled.finditer(data, start, end)
        return found


class OwnBytesPattern(BytesPattern):
    """A repository's. RE2 cannot be interrupted, so it is given a few lines at a time."""

    _text = True
    _AT_A_TIME = 4 << 10

    def __init__(self, source: str, budget: Budget) -> None:
        super().__init__(source.encode())
        self._budget = budget

    def search(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        end = len(data) if end is None else end
        while start < end:
            most = min(start + self._AT_A_TIME, end)
            stop = data.rfind(b"\n", start, most) + 1 or most
            if found := self._budget.run(partial(super().search, data, start, stop), stop - start):
                return found
            start = stop
        return None


class PatternSet:
    """Many patterns tried in one pass over a line. A repository's own come with their budget."""

    _SORTED_FROM_CHARS = 1_000

    def __init__(self, sources: Sequence[str], budget: Budget | None = None) -> None:
        self._sources, self._budget = sources, budget

    @cached_property
    def _parts(self) -> list[tuple[Any, list[int]]]:
        """RE2 builds its automaton as it reads, at a cost that grows with the patterns still in
        play. With their alternatives sorted by kind, they take a fraction of the time.
        """
        kinds: dict[str, list[tuple[int, str]]] = {}
        sort = sum(map(len, self._sources)) > self._SORTED_FROM_CHARS and not self._budget
        for at, source in enumerate(self._sources):
            for part in _alternatives(source) if sort else [source]:
                kinds.setdefault(_kind_of(part) if sort else "", []).append((at, part))
        parts = []
        for kind, members in kinds.items():
            sources = (source.encode() for _, source in members)
            compiled = set_of(sources, options(max_mem=32 << 20), anchored=kind == "anchored")
            parts.append((compiled, [at for at, _ in members]))
        return parts

    def matching(self, text: str) -> list[int]:
        """The positions of the patterns that occur in `text`, in order."""
        if not self._sources:
            return []
        data = text.encode(errors="replace")
        if self._budget:
            return self._budget.run(partial(self._matching, data), len(data)) or []
        return self._matching(data)

    def _matching(self, data: bytes) -> list[int]:
        found = {places[at] for part, places in self._parts for at in part.Match(data) or ()}
        return sorted(found)


def _alternatives(source: str) -> list[str]:
    """Patterns of which one matches where the source does."""
    flags = "(?i)" if source.startswith("(?i)") else ""
    found, start, depth = [], len(flags), 0
    for token in _TOKEN.finditer(source, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth and token[0].startswith("(?"):
            return [f"(?:{source})"]  # These flags hold in the later alternatives too.
        if not depth and token[0] == "|":
            found.append(flags + source[start : token.start()])
            start = token.end()
    return [*found, flags + source[start:]]


def _kind_of(alternative: str) -> str:
    if alternative.removeprefix("(?i)").startswith("^"):
        return "anchored"
    if ".*" in alternative or ".+" in alternative or r"\D*" in alternative:
        return "skips text"
    return "whole words" if r"\b" in alternative else "plain"
