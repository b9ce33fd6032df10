"""Which definitions a test is likely to have run. Calls are told by names alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count

from bot.diagnosis.locate.outline import Definition

CALL = 0.75
"""The chance that a name which stands in running code is a call of that definition."""
BRANCH = 0.6
"""The chance that a branch is taken."""
UNNAMED = 0.3
"""The chance that a type's operator or conversion runs, once the type is used."""
MEMBER = 0.03
"""For its other methods: a library, or a file that was not read, may call them."""
LEAST = 0.002
"""Calls are followed no further once their chance is this small."""

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "constructor", "initialize", "setUp")
_UNNAMED = ("fmt", "eq", "cmp", "partial_cmp", "from_str", "next", "String", "Error", "toString")
"""Like `__eq__`, these run without being named."""


class Calls:
    def __init__(self, definitions: Iterable[Definition]) -> None:
        self._named: dict[str, list[Definition]] = defaultdict(list)
        self._members: dict[Definition, list[Definition]] = defaultdict(list)
        for one in definitions:
            if one.parent:
                self._members[one.parent].append(one)
            if not one.parent or one.parent.sort == "type":
                self._named[_called(one)].append(one)

    def reached(
        self, running: Iterable[Definition], words: Iterable[str] = ()
    ) -> dict[Definition, float]:
        """The chance that each definition ran, by the likeliest way from those that did."""
        found: dict[Definition, float] = {}
        start = Definition("", "function", 0, 0, None, dict.fromkeys(words, 0))
        waiting = [(-1.0, at, one) for at, one in enumerate((*running, start))]
        order = count(len(waiting))
        said: dict[str, float] = {}  # For each name, the best chance that it was called.
        while waiting:
            minus, _, one = heappop(waiting)
            if one in found:
                continue
            found[one] = -minus
            for other, chance in self._next(one, found, said):
                if chance > LEAST and other not in found:
                    heappush(waiting, (-chance, next(order), other))
        return found

    def _next(
        self, one: Definition, found: Mapping[Definition, float], said: dict[str, float]
    ) -> Iterator[tuple[Definition, float]]:
        here = found[one]
        for word, branches in one.words.items():
            namesakes = self._named.get(word, ())
            chance = here * CALL * BRANCH**branches
            if not namesakes or word == _called(one) or chance <= said.get(word, 0):
                continue
            said[word] = chance
            for other in namesakes:
                # Of methods that share a name, it means the one whose type is in use.
                meant = not other.parent or other.parent in found
                yield other, chance / (1 if meant else len(namesakes))
        if one.parent:
            yield one.parent, here
        for member in self._members.get(one, ()):
            if not member.name or member.name.startswith("test"):
                continue  # Tests do not call each other.
            if one.sort != "type" or member.name in _CONSTRUCTORS:
                yield member, here * CALL
            else:
                special = member.name.endswith("__") or member.name in _UNNAMED
                least = here * (UNNAMED if special or member.sort == "value" else MEMBER)
                yield member, max(least, min(here, said.get(_called(member), 0)))


def _called(one: Definition) -> str:
    """How `names_in` gives it. A variable that shares a method's name does not call it."""
    return f".{one.name}" if one.parent and one.sort == "function" else one.name
