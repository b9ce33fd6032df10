"""RE2 patterns for log text: linear in the input, and compiled on first use.

RE2 has no lookaround and no backreferences. A wide counted repeat such as `.{0,80}` makes its
automaton explode, so keep those out of anything that is combined with other patterns.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

import re2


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


class BytesPattern:
    """A pattern over a chunk of many lines. Offsets into bytes are free; into text they are not."""

    def __init__(self, source: bytes, *, text: bool = False) -> None:
        """With `text`, the pattern is UTF-8; without, it matches single bytes."""
        self.source = source
        self._text = text

    @cached_property
    def _compiled(self) -> Any:
        chosen = options(latin1=not self._text, max_mem=32 << 20)
        chosen.never_nl = True
        chosen.never_capture = True
        return re2.compile(self.source, chosen)

    def search(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        found: Match | None = self._compiled.search(data, start, end)
        return found

    def finditer(self, data: bytes, end: int) -> Iterator[Match]:
        found: Iterator[Match] = self._compiled.finditer(data, 0, end)
        return found


class PatternSet:
    """Many patterns tried in one pass over a line."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._sources = sources

    @cached_property
    def _compiled(self) -> Any:
        compiled = re2.Set.SearchSet(options(max_mem=32 << 20))
        for source in self._sources:
            compiled.Add(source)
        compiled.Compile()
        return compiled

    def matching(self, text: str) -> list[int]:
        """The positions of the patterns that occur in `text`, in order."""
        found = self._sources and self._compiled.Match(text.encode(errors="replace"))
        return sorted(found) if found else []
