"""RE2 patterns for log text: linear in the input, and compiled on first use.

RE2 has no lookaround and no backreferences. A wide counted repeat such as `.{0,80}` makes its
automaton explode, so keep those out of anything that is combined with other patterns.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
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


_QUOTED = lazy_re(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]")
_INNER_GROUP = lazy_re(r"\([^()]*\)")


class Match(Protocol):
    def __getitem__(self, group: int | str) -> Any: ...
    def groups(self) -> tuple[Any, ...]: ...
    def groupdict(self) -> dict[str, Any]: ...
    def start(self, group: int = 0) -> int: ...
    def end(self, group: int = 0) -> int: ...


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

    def __init__(self, sources: Sequence[str], budget: Budget | None = None) -> None:
        self._sources, self._budget = sources, budget

    @cached_property
    def _parts(self) -> list[tuple[Any, list[int]]]:
        """RE2 builds its automaton as it reads, at a cost that grows with the patterns still in
        play. Sorted by whether they are anchored and skip text, they take a third of the time.
        """
        parts: dict[tuple[bool, bool], tuple[Any, list[int]]] = {}
        sort = len(self._sources) > 20 and not self._budget
        for at, source in enumerate(self._sources):
            kind = sort and _is_anchored(source), sort and (".*" in source or ".+" in source)
            if kind not in parts:
                make = re2.Set.MatchSet if kind[0] else re2.Set.SearchSet
                parts[kind] = make(options(max_mem=32 << 20)), []
            parts[kind][0].Add(source)
            parts[kind][1].append(at)
        for compiled, _ in parts.values():
            compiled.Compile()
        return list(parts.values())

    def matching(self, text: str) -> list[int]:
        """The positions of the patterns that occur in `text`, in order."""
        if not self._sources:
            return []
        data = text.encode(errors="replace")
        if self._budget:
            return self._budget.run(partial(self._matching, data), len(data)) or []
        return self._matching(data)

    def _matching(self, data: bytes) -> list[int]:
        return sorted([places[at] for one, places in self._parts for at in one.Match(data) or ()])


class CuedSet:
    """Gives what a PatternSet does, and compiles only the patterns that some line may match.

    Compiling hundreds of patterns, and building their automaton, takes as long as a small log's
    whole diagnosis. A set of plain words costs a fraction of that.
    """

    _SHORTEST_CUE_BYTES = 4
    """Most lines hold a shorter cue, so its pattern is tried on all."""

    def __init__(self, sources: Sequence[str], cues: Iterable[Sequence[str]]) -> None:
        """A pattern's cues are case-folded words, of which each line that it matches holds one."""
        self._sources, self._cues = sources, cues

    @cached_property
    def _parts(self) -> tuple[Any, list[int], PatternSet, list[int]]:
        """The set of cues and the set of the other patterns, each with its patterns' positions."""
        chosen = options(latin1=True, max_mem=32 << 20)
        chosen.literal = True
        words, cued, others = re2.Set.SearchSet(chosen), [], []
        for at, cues in enumerate(self._cues):
            encoded = [cue.encode() for cue in cues]
            if min(map(len, encoded)) < self._SHORTEST_CUE_BYTES:
                others.append(at)
                continue
            for cue in encoded:
                words.Add(cue)
                cued.append(at)
        words.Compile()
        return words, cued, PatternSet([self._sources[at] for at in others]), others

    def matching(self, text: str) -> list[int]:
        """The positions of the patterns that occur in `text`, in order."""
        words, cued, other_patterns, others = self._parts
        found = [others[at] for at in other_patterns.matching(text)]
        if cues := words.Match(text.casefold().encode(errors="replace")):
            data = text.encode(errors="replace")
            possible = {cued[at] for at in cues}
            found += [at for at in possible if _alone(self._sources[at]).Match(data)]
        return sorted(found)


@cache
def _alone(source: str) -> Any:
    """A set of one only says whether it matches, which is quicker than finding where."""
    compiled = re2.Set.SearchSet(options())
    compiled.Add(source)
    compiled.Compile()
    return compiled


def _is_anchored(source: str) -> bool:
    """Whether each of its alternatives begins with `^`."""
    rest, groups = _QUOTED.sub("x", source.removeprefix("(?i)")), "|" in source
    while groups:
        rest, count = _INNER_GROUP.subn("x", rest)
        groups = count > 0
    return all(one.startswith("^") for one in rest.split("|"))
