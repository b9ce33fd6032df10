"""Narrow down which of many patterns may match a line, by the literal words (cues) in the line."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any

from bot.diagnosis.patterns import PatternSet, compile_set, re2_options


class WordSet:
    """Finds which of many literal words occur in a line."""

    _PREFIX_BYTES = 6
    """RE2 searches only for a prefix of each word, which compiles in under half the time."""

    def __init__(self, words: Sequence[bytes]) -> None:
        self._words = words
        indexes_by_prefix: dict[bytes, list[int]] = {}
        for index, word in enumerate(words):
            indexes_by_prefix.setdefault(word[: self._PREFIX_BYTES], []).append(index)
        settings = re2_options(latin1=True, max_mem=32 << 20)
        settings.literal = True
        self._prefixes = compile_set(indexes_by_prefix, settings)
        self._word_indexes = list(indexes_by_prefix.values())

    def indexes_found_in(self, data: bytes) -> list[int]:
        """Return the indexes of the words that occur in `data`, in no order."""
        words, word_indexes = self._words, self._word_indexes
        prefixes = self._prefixes.Match(data) or ()
        return [i for prefix in prefixes for i in word_indexes[prefix] if words[i] in data]


class CuedSet:
    """Gives the same results as a PatternSet, but compiles a pattern only once a line has its cue.

    Compiling hundreds of patterns, and building their automaton, takes as long as a small log's
    whole diagnosis. A set of plain words costs a fraction of that.
    """

    _SHORTEST_CUE_BYTES = 4
    """Most lines contain a cue that is shorter than this, so its pattern is tried on every line."""

    def __init__(self, sources: Sequence[str], cues: Iterable[Sequence[str]]) -> None:
        """`cues` has case-folded words for each pattern. A matching line contains one of them."""
        self._sources, self._cues = sources, cues

    @cached_property
    def _parts(self) -> tuple[WordSet, list[int], PatternSet, list[int]]:
        """The cues, the pattern index of each cue, the patterns without cues, and their indexes."""
        words, pattern_of_cue, uncued_indexes = [], [], []
        for index, cues in enumerate(self._cues):
            encoded = [cue.encode() for cue in cues]
            if min(map(len, encoded)) < self._SHORTEST_CUE_BYTES:
                uncued_indexes.append(index)
            else:
                words += encoded
                pattern_of_cue += [index] * len(encoded)
        uncued_sources = [self._sources[index] for index in uncued_indexes]
        return WordSet(words), pattern_of_cue, PatternSet(uncued_sources), uncued_indexes

    def matching(self, text: str) -> list[int]:
        """Return the sorted indexes of the patterns that occur in `text`."""
        words, pattern_of_cue, uncued_patterns, uncued_indexes = self._parts
        matched = [uncued_indexes[i] for i in uncued_patterns.matching(text)]
        if cues := words.indexes_found_in(text.casefold().encode(errors="replace")):
            data = text.encode(errors="replace")
            possible = {pattern_of_cue[cue] for cue in cues}
            matched += [i for i in possible if _single_pattern_set(self._sources[i]).Match(data)]
        return sorted(matched)


@cache
def _single_pattern_set(source: str) -> Any:
    """Compile a pattern as a set, which is quicker since it does not find where the match is."""
    return compile_set([source.encode()], re2_options())
