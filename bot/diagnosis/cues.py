"""Find which of many patterns a line may match by the plain words that it holds."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any

from bot.diagnosis.patterns import PatternSet, options, set_of


class WordSet:
    """Says which of many plain words a line holds."""

    _OPENING_BYTES = 6
    """RE2 finds only so much of each word, which compiles in under half the time of the whole."""

    def __init__(self, words: Sequence[bytes]) -> None:
        self._words = words
        by_opening: dict[bytes, list[int]] = {}
        for at, word in enumerate(words):
            by_opening.setdefault(word[: self._OPENING_BYTES], []).append(at)
        chosen = options(latin1=True, max_mem=32 << 20)
        chosen.literal = True
        self._openings, self._places = set_of(by_opening, chosen), list(by_opening.values())

    def held_by(self, data: bytes) -> list[int]:
        """The words' positions, in no order."""
        words, places = self._words, self._places
        openings = self._openings.Match(data) or ()
        return [at for key in openings for at in places[key] if words[at] in data]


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
