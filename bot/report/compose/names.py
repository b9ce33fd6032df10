"""How tests, places and jobs are named, wherever they are listed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from bot.diagnosis.model import Location
from bot.diagnosis.patterns import Pattern
from bot.report.grouping import CommitCause, JobSighting
from bot.report.matrix import compact_job_names
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState
from bot.report.text import counted, cut, cut_middle
from bot.report.view import NameList, TextPiece

LABEL_WIDTH = 160
TEST_WIDTH = 100
MAX_NAMES = 300
SHORT_PATH = 30

# The file before a test's title, as in `cart.spec.ts › adds an item`.
_FILE_THEN_TITLE = Pattern(r"^\S+\.\S+ [›>] ")
_SEPARATOR = Pattern(r"::|[/#]")
_DOTTED = Pattern(r"^[\w.$]+$")


class Namer:
    """Names and links tests, places and jobs. Tests get the shortest name unique in `causes`."""

    def __init__(
        self, head: CommitState, scrub: Scrubber, causes: Iterable[CommitCause] = ()
    ) -> None:
        self._head, self._scrub = head, scrub
        tests = {scrub.line(test) for cause in causes for test in cause.tests[:MAX_NAMES]}
        self._endings = {test: _endings(test) for test in tests}
        self._ending_counts = Counter(end for endings in self._endings.values() for end in endings)

    def affected(self, cause: CommitCause) -> NameList:
        tests = tuple(map(self._scrub.line, cause.tests[:MAX_NAMES]))
        short = [TextPiece(cut_middle(self._short(test), TEST_WIDTH), code=True) for test in tests]
        places = () if tests else cause.places[:MAX_NAMES]
        return NameList(
            _count_label(cause), (*short, *self._place_list(places)), tests, cause.count
        )

    def _place_list(self, places: Sequence[Location]) -> Iterator[TextPiece]:
        """Yield the places. A long path that repeats the previous one is cut to its file name."""
        for previous, place in pairwise([Location(""), *places]):
            piece = self.place(place)
            is_repeated = place.line and place.path == previous.path
            if is_repeated and len(place.path) > SHORT_PATH and "/" in piece.text:
                piece = piece._replace(text=f"…/{piece.text.rpartition('/')[2]}")
            yield piece

    def in_tree(self, place: Location) -> Location | None:
        """Return the place in the repository, unless it is unknown or its path holds a secret."""
        resolved = self._head.places.get(place)
        return resolved if resolved and self._scrub.leaves_alone(resolved.path) else None

    def place(self, logged: Location) -> TextPiece:
        resolved = self.in_tree(logged)
        return self._place(resolved if resolved and resolved.line else logged, resolved)

    def in_head(self, place: Location) -> TextPiece:
        """Link a place that needs no resolving, because it came from the diff or the files."""
        return self._place(place, place if self._scrub.leaves_alone(place.path) else None)

    def commit(self, sha: str) -> TextPiece:
        url = self._head.repository_url and f"{self._head.repository_url}/commit/{_url_quoted(sha)}"
        return TextPiece(self._scrub.line(sha[:7]), url, code=True)

    def job(self, sighting: JobSighting) -> str:
        names = [
            self._workflow(sighting),
            self._scrub.name(sighting.job.name) if sighting.job else "",
        ]
        return " / ".join(filter(None, names))

    def jobs(self, sightings: Sequence[JobSighting]) -> tuple[str, ...]:
        """Return labels such as `CI / test (3.11, 3.12 × ubuntu, windows)` and `Docs / build`."""
        jobs_by_workflow: dict[str, list[str]] = {}
        for sighting in sightings:
            names = jobs_by_workflow.setdefault(self._workflow(sighting), [])
            if sighting.job:
                names.append(self._scrub.line(sighting.job.name))
        labels: list[str] = []
        for workflow, names in sorted(jobs_by_workflow.items()):
            if names:
                prefix = f"{workflow} / " if workflow else ""
                labels += [prefix + cut(job, LABEL_WIDTH) for job in compact_job_names(names)]
            else:
                labels.append(workflow)
        return tuple(labels)

    def _workflow(self, sighting: JobSighting) -> str:
        """Return the workflow's name. It is empty for a saved log, which has no workflow."""
        return (
            ""
            if sighting.job and not sighting.run.workflow
            else self._scrub.name(sighting.run.workflow)
        )

    def _short(self, test: str) -> str:
        endings = self._endings.get(test, ())
        return next((end for end in endings if self._ending_counts[end] == 1), test)

    def _place(self, label: Location, target: Location | None) -> TextPiece:
        head, url = self._head, ""
        if target and head.repository_url:
            # Without `plain`, GitHub renders Markdown and the like, and ignores the line.
            plain = "?plain=1" if target.path.endswith((".md", ".rst", ".mdx", ".adoc")) else ""
            line = f"{plain}#L{target.line}" if target.line else ""
            url = f"{head.repository_url}/blob/{head.sha}/{_url_quoted(target.path)}{line}"
        return TextPiece(str(Location(self._scrub.line(label.path), label.line)), url, code=True)


def _endings(test: str) -> list[str]:
    """Return the names that a test can be shortened to, shortest first. A title stays whole."""
    name = test.partition("[")[0].partition("(")[0]
    if match := _FILE_THEN_TITLE.match(test):
        starts = [match.end()]
    elif _DOTTED.match(name):
        # A method's name alone, such as `test` or `lifecycle`, often says nothing.
        starts = [index + 1 for index, char in enumerate(name) if char == "."][:-1]
    else:
        starts = [match.end() for match in _SEPARATOR.finditer(name)] if "::" in name else []
    return [*(test[start:] for start in reversed(starts) if test[start:]), test]


def _count_label(cause: CommitCause) -> str:
    """Count the cause's tests or places in words, as in `at least 31 tests`."""
    if cause.count < 2:
        return ""
    if not cause.tests and not cause.places:
        return f"{cause.count:,} times"
    lists = {finding.tests or finding.places for finding in cause.findings}
    is_partial = any(
        finding.count > len(finding.tests or finding.places) > 0 for finding in cause.findings
    )
    prefix = "at least " if is_partial and len(lists) > 1 else ""
    return prefix + counted(cause.count, "test" if cause.tests else "place")


def _url_quoted(text: str) -> str:
    from urllib.parse import quote  # It loads slowly, and a saved log's report has no links.

    return quote(text)
