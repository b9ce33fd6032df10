"""Find which of many patterns a line may match by the plain words that it holds."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any

from bot.diagnosis.patterns import PatternSet, options, set_of


class WordSet:
    """Says which of many plain words a line holds.

    RE2 is the quicker for each line, but compiling a thousand words takes as long as looking
    hundreds of lines up in a table. So the table serves until that many have been seen.
    """

    TABLE_BYTES = 25_000

    def __init__(self, words: Sequence[bytes]) -> None:
        self._words = words
        self._seen_bytes = 0

    def held_by(self, data: bytes) -> list[int]:
        """The words' positions, in no order."""
        self._seen_bytes += len(data)
        if self._seen_bytes > self.TABLE_BYTES:
            possible = self._compiled.Match(data)
        else:
            table = self._by_opening
            openings = table.keys() & zip(data, data[1:], data[2:], data[3:], strict=False)
            possible = [at for opening in (*openings, ()) for at in table[opening]]
        return [at for at in possible if self._words[at] in data]

    @cached_property
    def _by_opening(self) -> dict[tuple[int, ...], list[int]]:
        """By their first four bytes. Shorter words are under the empty opening."""
        table: dict[tuple[int, ...], list[int]] = {(): []}
        for at, word in enumerate(self._words):
            table.setdefault(tuple(word[:4]) if len(word) >= 4 else (), []).append(at)
        return table

    @cached_property
    def _compiled(self) -> Any:
        chosen = options(latin1=True, max_mem=32 << 20)
        chosen.literal = True
        # Longer words would take longer to compile, and spare few comparisons.
        return set_of((word[:8] for word in self._words), chosen)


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
    def _parts(self) -> tuple[WordSet, list[int], PatternSet, list[int]]:
        """The set of cues and the set of the other patterns, each with its patterns' positions."""
        words, cued, others = [], [], []
        for at, cues in enumerate(self._cues):
            encoded = [cue.encode() for cue in cues]
            if min(map(len, encoded)) < self._SHORTEST_CUE_BYTES:
                others.append(at)
            else:
                words += encoded
                cued += [at] * len(encoded)
        return WordSet(words), cued, PatternSet([self._sources[at] for at in others]), others

    def matching(self, text: str) -> list[int]:
        """The positions of the patterns that occur in `text`, in order."""
        words, cued, other_patterns, others = self._parts
        found = [others[at] for at in other_patterns.matching(text)]
        if cues := words.held_by(text.casefold().encode(errors="replace")):
            data = text.encode(errors="replace")
            possible = {cued[at] for at in cues}
            found += [at for at in possible if _alone(self._sources[at]).Match(data)]
        return sorted(found)


@cache
def _alone(source: str) -> Any:
    """A set of one only says whether it matches, which is quicker than finding where."""
    return set_of([source.encode()], options())
