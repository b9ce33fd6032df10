"""How much each edit is suspected of one failure: the chance that it ran, times the signs in it."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from keyword import iskeyword
from math import prod
from posixpath import basename, splitext
from typing import NamedTuple

from bot.diagnosis.locate.calls import CALL
from bot.diagnosis.locate.diff import Edit, Row
from bot.diagnosis.locate.outline import Definition, names_in, words_of
from bot.diagnosis.locate.sources import TEST_FILE, Part, Sources, last_title, places_of
from bot.diagnosis.model import ChangeReason, Finding, StackFrame
from bot.diagnosis.patterns import Pattern

# Where an edit is. One in the failed test itself weighs 1, and one in a callee its chance to run.
ON_A_FRAME = 100
"""A line of the stack."""
WHERE_IT_FAILED = 10
"""In the function of the deepest frame, or in the one that holds the error's words."""
IN_THE_STACK = 3
UNTRACED = 0.3
"""A statement outside any definition, or data that the code or the tests read."""
BY_NAME = 0.03
"""The test is named after the function, though no call is seen to lead to it."""
UNSEEN = 0.01
"""No call is seen to lead to it, but calls by value and through unread files are not seen."""

# What a sign multiplies the weight by.
SLIGHT = 1.5
CLEAR = 3
UNSHOWN = 0.05
"""For text that neither the test nor its output holds."""

_STATEMENT = Pattern(r"\s*[\w.]+(?:\[.*\])?(?:\(| = )")
_IMPORT = Pattern(r"\s*(?:import|from|use|using) ")
_TEST_DATA = Pattern(r"(?:^|/)(?:tests?|spec|testdata|fixtures|__snapshots__)/")
_NOTHING = Pattern(r"\bNone|undefined")
_SYLLABLE = Pattern(r"[A-Z]?[a-z]+|[A-Z]+|\d+")


class Suspicion(NamedTuple):
    weight: float
    reason: ChangeReason | None = None
    """With none, the edit is a rival of the others, but is never named."""
    row: Row | None = None


class Scene:
    """What is known of one failure: its stack, its test, and the words of both."""

    def __init__(self, finding: Finding, files: Sources) -> None:
        self._finding, self._files = finding, files
        found = [files.find(frame) for frame in places_of(finding)]
        self.deepest = next(iter(found), None)
        self.places = [place for place in found if place]
        self._paths = {place.path for place in self.places}
        self.said = "\n".join([finding.message, *(line.text for line in finding.excerpt)])
        self._title = (finding.test or "").partition("[")[0]
        self._running = [*self.places, *files.tests_called(self._title)]
        title = self._title.rpartition(".py::")[2]
        self._subject = _stems(title.partition(" > ")[2] or title)
        names = " ".join([self._title, *(basename(place.path) for place in self.places[-1:])])
        self._topics = {*_stems(names)} - {*_stems("test index init")}
        spoken = words_of(f"{finding.message} {finding.test or ''}".lower())
        self._spoken = {word for word in spoken if word[1:] and not iskeyword(word)}

    def is_test(self, place: StackFrame) -> bool:
        """Whether a frame is in the failed test, rather than in the code that it tests."""
        one = self._files.at(place.path, place.line or 0)
        own = one and one.name in ("", *words_of(self._title)[-1:])
        return bool(self._title and (own or TEST_FILE.search(place.path)))

    def suspects(self) -> dict[Edit, Suspicion]:
        found = {edit: self._of(edit) for edit in self._files.edits}
        # Where a test and the code that it calls both changed, either may be the wrong one.
        called = max((one.weight for one in found.values() if one.reason == "test"), default=1)
        for place in reversed(self.places):
            weight = called if self.is_test(place) else ON_A_FRAME
            for edit, row in self._files.edits_on(place).items():
                found[edit] = Suspicion(weight, "line" if place is self.deepest else "frame", row)
        return {edit: one for edit, one in found.items() if one.weight}

    def _of(self, edit: Edit) -> Suspicion:
        if edit not in self._files.parts:
            is_input = _TEST_DATA.search(edit.path) or basename(edit.path) in self._files.opened
            return Suspicion(UNTRACED if is_input else UNSEEN)
        if edit.is_of_types:
            return Suspicion(0)
        if edit.is_of_layout:
            return Suspicion(UNSEEN)
        return max(map(self._of_part, self._files.parts[edit]), key=lambda one: one.weight)

    def _of_part(self, part: Part) -> Suspicion:
        weight, reason = self._in_stack(part) or self._beyond_stack(part)
        return Suspicion(weight * prod(self._signs(part)), reason, part.row)

    def _in_stack(self, part: Part) -> tuple[float, ChangeReason | None] | None:
        if not (frames := [place for place in self.places if self._files.holds(part, place)]):
            return None
        ran = any(part.line <= (place.line or part.line) for place in frames)
        if self.is_test(frames[0]):
            return (1, "frame") if ran else (0, None)
        # An edit below the frame's line may have run in an earlier call.
        return WHERE_IT_FAILED if ran and frames[0] is self.deepest else IN_THE_STACK, "frame"

    def _beyond_stack(self, part: Part) -> tuple[float, ChangeReason | None]:
        edit, home, files = part.edit, part.home, self._files
        chance = self._reach.get(home, 0) if home else 0
        if not chance and part.is_in_tests and edit.path not in self._paths:
            return 0, None  # A change to one test file does not break the tests of another.
        if not home:
            text = part.row.text if part.row else ""
            grew = _IMPORT.match(text) and not edit.words[0]
            runs = not grew and (edit.removed or _STATEMENT.match(text))
            shown = edit.strings[0] & {*words_of(self._finding.message)}
            return UNTRACED if runs else UNSEEN, "symbol" if shown else None
        if any(text in self._finding.message for text in files.sentences.get(home, ())):
            return WHERE_IT_FAILED, "test"
        if edit.path not in files.lines and home.name in self._seen_words:
            chance = CALL
        named = 0 if part.is_in_tests else _named_after(self._subject, home)
        chance = max(chance, BY_NAME * named)
        return (chance + UNSEEN) * SLIGHT**named, "test" if chance else None

    def _signs(self, part: Part) -> Iterator[float]:
        edit = part.edit
        if edit.messages and not any(opening in self._seen for opening in edit.messages):
            yield UNSHOWN
        elif any(one in self._seen for side in edit.strings for one in side):
            yield CLEAR
        elif edit.is_of_strings and not any(side & self._seen_words for side in edit.words):
            yield UNSHOWN
        if part.steers:
            yield SLIGHT
        if (part.words & self._spoken) - self._files.common_words:
            yield CLEAR
        if "return" in edit.words[0] and _NOTHING.search(self._finding.message):
            yield CLEAR
        stems = _stems(splitext(basename(edit.path))[0])
        if self._topics.intersection(stems) and not part.is_in_tests:
            yield CLEAR

    @cached_property
    def _seen(self) -> str:
        """The output, and the test's source."""
        tests = (self._files.text(place) for place in self._running if self.is_test(place))
        return "\n".join([self.said, *self._finding.tests, *tests])

    @cached_property
    def _seen_words(self) -> set[str]:
        return {*words_of(self._seen)}

    @cached_property
    def _reach(self) -> dict[Definition, float]:
        files = self._files
        running = [*filter(None, (files.at(one.path, one.line or 0) for one in self._running))]
        words = [word for word in words_of(self._finding.message) if "_" in word]
        if " " not in self._title:  # A class may inherit its tests, and only set them up.
            words += words_of(self._title)[-2:]
        shown = [line for line in self.said.split("\n") if last_title(self._title) not in line]
        lines = map(files.line_at, self.places) if running else shown
        names = [*words, *(f".{word}" for word in words)]
        return files.calls.reached(running, [*names, *(x for one in lines for x in names_in(one))])


@lru_cache(maxsize=20_000)
def _stems(name: str) -> list[str]:
    """`parseRanges` and `parse_range` alike give `pars` and `rang`."""
    return [part[0].lower().removesuffix("s")[:4] for part in _SYLLABLE.finditer(name)]


def _named_after(subject: list[str], home: Definition | None) -> float:
    """The share of a function's name, or of an enclosing one's, that a test's name has."""
    if not home or home.sort == "value":
        return 0
    parts = _stems(home.name)
    share = sum(part in subject for part in parts) / (len(parts) or 1)
    return max(
        share if share >= 0.5 else 0,
        _named_after(subject, home.parent)
        / (2 if home.parent and home.parent.sort == "type" else 1),
    )
