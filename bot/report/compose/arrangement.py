"""Sort causes into sections, one for each tool of a matrix, and say what failed in each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.diagnosis.model import Finding, ToolCount, Totals
from bot.diagnosis.signs import signs
from bot.report.grouping import Cause, Sighting, predecessors
from bot.report.matrix import family
from bot.report.text import counted, printable

TESTS, FORMAT, DIFF = "tests", "a format check", "a diff check"


class Part(NamedTuple):
    """The causes of one section."""

    activity: str
    """`tests`, or words such as `a lint check`. Empty if it has no better name than its job."""
    causes: list[Cause]
    rows: list[Cause]
    """The last failed tests, where they add no error and no change to those of `causes`."""
    counted: list[Cause]
    """What the title counts. Where other failures interrupt a tool's, its first section counts all
    of them, and the later ones none."""

    @property
    def everything(self) -> list[Cause]:
        return self.causes + self.rows

    @property
    def jobs(self) -> list[Sighting]:
        return jobs_in(self.everything)

    def title(self, tool: str) -> str:
        """Such as `pytest: 40 failed, 257 passed`."""
        if not self.counted:
            return ""
        findings = [cause.findings[0] for cause in self.counted if cause.findings]
        if self.activity == TESTS:
            one_runner = len({finding.tool for finding in findings} - {None}) == 1
            return f"{tool if tool and one_runner else 'Tests'}: {self._tests()}"
        if not self.activity or not tool:
            return ""
        if self.activity in (FORMAT, DIFF):
            files = {place.path for cause in self.counted for place in cause.places}
            whole = all(cause.count <= len(cause.places) for cause in self.counted)
            if tool == "diff":
                tool = "Formatting" if self.activity == FORMAT else "Differences"
            return f"{tool}: {counted(len(files), 'file')}" if files and whole else tool
        return f"{tool}: {self._errors()}"

    def _errors(self) -> str:
        """Jobs may repeat each other's errors, or not."""
        jobs = jobs_in(self.counted)
        listed = sum(cause.count for cause in self.counted)
        counts = {_count_of(seen) for seen in jobs}
        known = [count for count in counts if count and (count.errors or count.lesser)]
        alike = all(len(jobs_in([cause])) == len(jobs) for cause in self.counted)
        if alike and len(known) == len(counts) == 1:
            return _problem_words(known[0])
        if any(count.lesser for count in known):
            return f"at least {counted(listed, 'problem')}"
        most = max((count.errors for count in known), default=0)
        cut_short = most > listed or any(seen.diagnosis and seen.diagnosis.omitted for seen in jobs)
        return f"{'at least ' * cut_short}{counted(max(listed, most), 'error')}"

    def _tests(self) -> str:
        totals = {_totals(seen) for seen in jobs_in(self.counted)}
        if len(totals) == 1 and (only := next(iter(totals))):
            return totals_words(only) + " in each job" * (len(_outcomes(self.counted)) > 1)
        number, exact = failed_tests(self.counted)
        return f"{'at least ' * (not exact)}{number:,} failed"


def arrange(causes: Sequence[Cause]) -> list[Part]:
    """`causes` are in reading order, and each job's stay in it."""
    before = predecessors(causes)
    groups: list[list[Cause]] = []
    group_of: dict[int, int] = {}
    latest: dict[tuple[object, ...], int] = {}
    alike: dict[tuple[object, ...], list[Cause]] = {}
    for cause in causes:
        key = _section_key(cause)
        earliest = max((group_of.get(id(earlier), 0) for earlier in before[id(cause)]), default=0)
        if latest.get(key, -1) < earliest:
            latest[key] = len(groups)
            groups.append([])
        group_of[id(cause)] = latest[key]
        groups[latest[key]].append(cause)
        alike.setdefault(key, []).append(cause)
    return [_part(group, alike.pop(_section_key(group[0]), [])) for group in groups]


def _section_key(cause: Cause) -> tuple[object, ...]:
    seen, activity = cause.first, _activity(cause)
    if not cause.clear:
        return (id(cause),)
    job = seen.job and family(printable(seen.job.name))
    if activity in ("", TESTS):
        return seen.run.workflow, job, activity, None
    # One tool's compile errors and lint errors are in one total.
    tool = cause.findings[0].tool
    return seen.run.workflow, job, None if tool and tool != "diff" else activity, tool


def jobs_in(causes: Iterable[Cause]) -> list[Sighting]:
    """One sighting for each job, and for each run that failed with no job."""
    jobs: dict[int, Sighting] = {}
    for seen in (seen for cause in causes for seen in cause.sightings):
        jobs.setdefault(seen.key, seen)
    return list(jobs.values())


def is_formatting(finding: Finding) -> bool:
    """A bare diff is told by the command that makes it."""
    tool = finding.fix if finding.tool == "diff" else finding.tool
    return any(word in (tool or "") for word in ("format", "fmt", *signs("formatter")))


def totals_words(totals: Totals) -> str:
    """Some runners do not count what passed once a test has failed, so a zero is not stated."""
    return f"{totals.failed:,} failed" + (f", {totals.passed:,} passed" if totals.passed else "")


def _problem_words(count: ToolCount) -> str:
    if not count.errors:
        return counted(count.lesser, "problem")
    lesser = f" and {counted(count.lesser, 'lesser problem')}" if count.lesser else ""
    return counted(count.errors, "error") + lesser


def _count_of(seen: Sighting) -> ToolCount | None:
    counts = seen.diagnosis.counts if seen.diagnosis else ()
    tool = seen.finding and seen.finding.tool
    return next((count for count in counts if count.tool == tool), None)


def failed_tests(causes: Sequence[Cause]) -> tuple[int, bool]:
    """How many tests fail, and whether that is exact: jobs may repeat each other's, or not."""
    outcomes = _outcomes(causes)
    most = max(outcome.failed for outcome in outcomes)
    exact = all(outcome.exact for outcome in outcomes)
    if len(outcomes) == 1:
        return most, exact
    named = len(frozenset().union(*(outcome.names for outcome in outcomes)))
    return max(most, named), exact and all(len(one.names) == one.failed for one in outcomes)


class _Outcome(NamedTuple):
    failed: int
    exact: bool
    names: frozenset[str]


def _outcomes(causes: Iterable[Cause]) -> set[_Outcome]:
    """How the tests of each job ended. The jobs of a matrix that failed alike give one."""
    by_job: dict[int, list[Sighting]] = {}
    for seen in (seen for cause in causes for seen in cause.sightings):
        by_job.setdefault(seen.key, []).append(seen)
    outcomes = set()
    for sightings in by_job.values():
        findings = [seen.finding for seen in sightings if seen.finding]
        names = frozenset(name for one in findings for name in (one.test, *one.tests) if name)
        # One test can fail in two ways, and a finding names only the first of its tests.
        unnamed = sum(one.count - len({one.test, *one.tests} - {None}) for one in findings)
        totals, diagnosis = _totals(sightings[0]), sightings[0].diagnosis
        whole = diagnosis is not None and not diagnosis.omitted
        failed = totals.failed if totals else len(names) + max(unnamed, 0)
        counts = {_count_of(seen) for seen in sightings}
        if not totals and not whole and None not in counts:
            failed, whole = sum(count.tests for count in counts if count), True
        outcomes.add(_Outcome(failed, whole or totals is not None, names))
    return outcomes


def _totals(seen: Sighting) -> Totals | None:
    totals = seen.diagnosis.tests if seen.diagnosis else None
    return totals if totals and totals.failed else None


def _activity(cause: Cause) -> str:
    finding = cause.first.finding
    if finding is None or not cause.clear or not finding.headline:
        return ""
    if finding.test or (finding.kind == "test" and _totals(cause.first)):
        return TESTS
    if finding.kind not in ("lint", "compile"):
        return ""
    if finding.tool in signs("type_checker"):
        return "a type check"
    if finding.kind == "compile":
        return "the build"
    if is_formatting(finding):
        return FORMAT
    return DIFF if finding.tool == "diff" else "a lint check"


def _part(causes: list[Cause], all_alike: list[Cause]) -> Part:
    """A failure that a model has explained is never a row."""
    activity = _activity(causes[0])
    shown: set[object] = set()
    entries = 0
    for number, cause in enumerate(causes, 1):
        marks = _marks(cause) if activity == TESTS else set()
        adds_nothing = (cause.assertion and _tie(cause) in shown) or marks & shown
        if cause.explanation or not adds_nothing:
            entries = number
            shown |= {_tie(cause), None, *marks}
    return Part(activity, causes[:entries], causes[entries:], all_alike)


def _marks(cause: Cause) -> set[object]:
    """Two errors are alike if they have one message, or are of one type and from one line."""
    finding = cause.findings[0]
    kinds = frozenset(evidence.kind for evidence in cause.evidence)
    rest = (_tie(cause), kinds, finding.hint, finding.upgrades)
    marks: set[object] = {(finding.message, rest)}
    if finding.location and finding.location.line:
        marks.add((finding.message.partition(":")[0], finding.location, rest))
    return marks


def new_tests(causes: Sequence[Cause]) -> int:
    """How many tests fail, if every one of them is known to be new in the pull request."""
    if not causes or not all(cause.is_new_test for cause in causes):
        return 0
    number, exact = failed_tests(causes)
    return number if exact and number <= sum(cause.count for cause in causes) else 0


def _tie(cause: Cause) -> object:
    if cause.is_new_test:
        return "new-test"
    return (cause.change.path, cause.change.line) if cause.change else None
