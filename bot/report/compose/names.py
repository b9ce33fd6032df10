"""How tests, places and jobs are named, wherever they are listed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from bot.diagnosis.model import Location
from bot.diagnosis.patterns import Pattern
from bot.report.grouping import Cause, Sighting
from bot.report.matrix import compact
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState
from bot.report.text import counted, cut, cut_middle
from bot.report.view import Names, Piece

LABEL_WIDTH = 160
TEST_WIDTH = 100
MAX_NAMES = 300
SHORT_PATH = 30

_FILE_THEN_TITLE = Pattern(r"^\S+\.\S+ [›>] ")
_SEPARATOR = Pattern(r"::|[/#]")
_DOTTED = Pattern(r"^[\w.$]+$")


class Namer:
    def __init__(self, head: CommitState, scrub: Scrubber, causes: Iterable[Cause] = ()) -> None:
        self._head, self._scrub = head, scrub
        tests = {scrub.line(test) for cause in causes for test in cause.tests[:MAX_NAMES]}
        self._endings = {test: _endings(test) for test in tests}
        self._uses = Counter(end for endings in self._endings.values() for end in endings)

    def affected(self, cause: Cause) -> Names:
        tests = tuple(map(self._scrub.line, cause.tests[:MAX_NAMES]))
        short = [Piece(cut_middle(self._short(test), TEST_WIDTH), code=True) for test in tests]
        places = () if tests else cause.places[:MAX_NAMES]
        return Names(_count(cause), (*short, *self._listed(places)), tests, cause.count)

    def _listed(self, places: Sequence[Location]) -> Iterator[Piece]:
        """A long path is said once for all its lines that follow each other."""
        for before, place in pairwise([Location(""), *places]):
            piece = self.place(place)
            is_repeated = place.line and place.path == before.path
            if is_repeated and len(place.path) > SHORT_PATH and "/" in piece.text:
                piece = piece._replace(text=f"…/{piece.text.rpartition('/')[2]}")
            yield piece

    def in_tree(self, place: Location) -> Location | None:
        """The place in the repository, unless it is unknown or its path is itself a secret."""
        found = self._head.places.get(place)
        return found if found and self._scrub.leaves_alone(found.path) else None

    def place(self, logged: Location) -> Piece:
        found = self.in_tree(logged)
        return self._place(found if found and found.line else logged, found)

    def in_head(self, place: Location) -> Piece:
        """For a place that was found in the diff or the files, and is the head's own."""
        return self._place(place, place if self._scrub.leaves_alone(place.path) else None)

    def commit(self, sha: str) -> Piece:
        url = self._head.repository_url and f"{self._head.repository_url}/commit/{_quoted(sha)}"
        return Piece(self._scrub.line(sha[:7]), url, code=True)

    def job(self, seen: Sighting) -> str:
        names = [self._workflow(seen), self._scrub.name(seen.job.name) if seen.job else ""]
        return " / ".join(filter(None, names))

    def jobs(self, sightings: Sequence[Sighting]) -> tuple[str, ...]:
        """Such as `CI / test (3.11, 3.12 × ubuntu, windows)` and `Docs / build`."""
        jobs: dict[str, list[str]] = {}
        for seen in sightings:
            names = jobs.setdefault(self._workflow(seen), [])
            names += [self._scrub.line(seen.job.name)] if seen.job else []
        labels: list[str] = []
        for flow, names in sorted(jobs.items()):
            before = flow and f"{flow} / "
            labels += [before + cut(job, LABEL_WIDTH) for job in compact(names)] or [flow]
        return tuple(labels)

    def _workflow(self, seen: Sighting) -> str:
        """A saved log is a job of no workflow."""
        return "" if seen.job and not seen.run.workflow else self._scrub.name(seen.run.workflow)

    def _short(self, test: str) -> str:
        return next((end for end in self._endings.get(test, ()) if self._uses[end] == 1), test)

    def _place(self, label: Location, found: Location | None) -> Piece:
        head, url = self._head, ""
        if found and head.repository_url:
            # Without `plain`, GitHub renders Markdown and the like, and ignores the line.
            plain = "?plain=1" if found.path.endswith((".md", ".rst", ".mdx", ".adoc")) else ""
            line = f"{plain}#L{found.line}" if found.line else ""
            url = f"{head.repository_url}/blob/{head.sha}/{_quoted(found.path)}{line}"
        return Piece(str(Location(self._scrub.line(label.path), label.line)), url, code=True)


def _endings(test: str) -> list[str]:
    """The shorter names of a test, shortest first. A title's own words are never dropped."""
    name = test.partition("[")[0].partition("(")[0]
    if found := _FILE_THEN_TITLE.match(test):
        starts = [found.end()]
    elif _DOTTED.match(name):
        # A method's name alone, such as `test` or `lifecycle`, often says nothing.
        starts = [at + 1 for at, char in enumerate(name) if char == "."][:-1]
    else:
        starts = [found.end() for found in _SEPARATOR.finditer(name)] if "::" in name else []
    return [*(test[at:] for at in reversed(starts) if test[at:]), test]


def _count(cause: Cause) -> str:
    if cause.count < 2:
        return ""
    if not cause.tests and not cause.places:
        return f"{cause.count:,} times"
    lists = {finding.tests or finding.places for finding in cause.findings}
    partial = any(found.count > len(found.tests or found.places) > 0 for found in cause.findings)
    floor = "at least " if partial and len(lists) > 1 else ""
    return floor + counted(cause.count, "test" if cause.tests else "place")


def _quoted(text: str) -> str:
    from urllib.parse import quote  # It loads slowly, and a saved log's report has no links.

    return quote(text)
