"""Sort causes into sections, one for each tool of a matrix, and say what failed in each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.diagnosis.model import Finding, ToolCount, Totals
from bot.diagnosis.signs import signs
from bot.report.grouping import CommitCause, JobSighting, predecessors
from bot.report.matrix import without_matrix_values
from bot.report.text import counted, printable

TESTS, FORMAT, DIFF = "tests", "a format check", "a diff check"


class SectionPlan(NamedTuple):
    """The causes that will make up one section."""

    activity: str
    """What failed: `tests`, or words such as `a lint check`. It is empty if that is not known."""
    causes: list[CommitCause]
    rows: list[CommitCause]
    """The last failed tests, if they add no new error and no new change to those of `causes`."""
    counted_causes: list[CommitCause]
    """The causes that the title counts. If other failures split a tool's causes into several
    sections, the first section counts all of them, and the later ones count none."""

    @property
    def all_causes(self) -> list[CommitCause]:
        return self.causes + self.rows

    @property
    def jobs(self) -> list[JobSighting]:
        return jobs_in(self.all_causes)

    def title(self, tool: str) -> str:
        """Return a title such as `pytest: 40 failed, 257 passed`."""
        if not self.counted_causes:
            return ""
        findings = [cause.findings[0] for cause in self.counted_causes if cause.findings]
        if self.activity == TESTS:
            one_runner = len({finding.tool for finding in findings} - {None}) == 1
            return f"{tool if tool and one_runner else 'Tests'}: {self._test_count()}"
        if not self.activity or not tool:
            return ""
        if self.activity in (FORMAT, DIFF):
            files = {place.path for cause in self.counted_causes for place in cause.places}
            lists_every_place = all(
                cause.count <= len(cause.places) for cause in self.counted_causes
            )
            if tool == "diff":
                tool = "Formatting" if self.activity == FORMAT else "Differences"
            return f"{tool}: {counted(len(files), 'file')}" if files and lists_every_place else tool
        return f"{tool}: {self._error_count()}"

    def _error_count(self) -> str:
        """Count the errors in words. Jobs may or may not share errors, so it can be a minimum."""
        jobs = jobs_in(self.counted_causes)
        listed = sum(cause.count for cause in self.counted_causes)
        counts = {_tool_count_of(sighting) for sighting in jobs}
        known = [count for count in counts if count and (count.errors or count.lesser)]
        jobs_agree = all(len(jobs_in([cause])) == len(jobs) for cause in self.counted_causes)
        if jobs_agree and len(known) == len(counts) == 1:
            return _problem_words(known[0])
        if any(count.lesser for count in known):
            return f"at least {counted(listed, 'problem')}"
        highest = max((count.errors for count in known), default=0)
        errors = counted(max(listed, highest), "error")
        if highest > listed or any(job.diagnosis and job.diagnosis.omitted for job in jobs):
            return f"at least {errors}"
        return errors

    def _test_count(self) -> str:
        distinct_totals = {_totals(sighting) for sighting in jobs_in(self.counted_causes)}
        if len(distinct_totals) == 1 and (totals := next(iter(distinct_totals))):
            if len(_test_failures_by_job(self.counted_causes)) > 1:
                return f"{totals_words(totals)} in each job"
            return totals_words(totals)
        number, is_exact = count_failed_tests(self.counted_causes)
        return f"{number:,} failed" if is_exact else f"at least {number:,} failed"


def arrange(causes: Sequence[CommitCause]) -> list[SectionPlan]:
    """Sort causes, which are given in reading order, into sections.

    Each job's causes stay in order. So a cause opens a new section if joining its tool's latest
    one would put it above one of its predecessors.
    """
    before = predecessors(causes)
    groups: list[list[CommitCause]] = []
    group_of: dict[int, int] = {}
    latest_group: dict[tuple[object, ...], int] = {}
    causes_by_key: dict[tuple[object, ...], list[CommitCause]] = {}
    for cause in causes:
        key = _section_key(cause)
        earliest = max((group_of.get(id(earlier), 0) for earlier in before[id(cause)]), default=0)
        if latest_group.get(key, -1) < earliest:
            latest_group[key] = len(groups)
            groups.append([])
        group_of[id(cause)] = latest_group[key]
        groups[latest_group[key]].append(cause)
        causes_by_key.setdefault(key, []).append(cause)
    return [_plan_section(group, causes_by_key.pop(_section_key(group[0]), [])) for group in groups]


def _section_key(cause: CommitCause) -> tuple[object, ...]:
    sighting, activity = cause.first, _activity(cause)
    if not cause.is_clear:
        return (id(cause),)
    job = sighting.job and without_matrix_values(printable(sighting.job.name))
    if activity in ("", TESTS):
        return sighting.run.workflow, job, activity, None
    tool = cause.findings[0].tool
    if tool and tool != "diff":
        # A tool counts its compile errors and lint errors in one total, so they share a section.
        return sighting.run.workflow, job, None, tool
    return sighting.run.workflow, job, activity, tool


def jobs_in(causes: Iterable[CommitCause]) -> list[JobSighting]:
    """Return one sighting for each job, and for each run that failed without a failed job."""
    jobs: dict[int, JobSighting] = {}
    for cause in causes:
        for sighting in cause.sightings:
            jobs.setdefault(sighting.job_key, sighting)
    return list(jobs.values())


def is_formatting(finding: Finding) -> bool:
    """Whether a formatter reported this. For a bare diff, the command that fixes it decides."""
    tool = finding.fix if finding.tool == "diff" else finding.tool
    return any(word in (tool or "") for word in ("format", "fmt", *signs("formatter")))


def totals_words(totals: Totals) -> str:
    """Return totals such as `2 failed, 7 passed`.

    `0 passed` is left out, because some runners stop counting passes once a test has failed.
    """
    return f"{totals.failed:,} failed" + (f", {totals.passed:,} passed" if totals.passed else "")


def _problem_words(count: ToolCount) -> str:
    if not count.errors:
        return counted(count.lesser, "problem")
    lesser = f" and {counted(count.lesser, 'lesser problem')}" if count.lesser else ""
    return counted(count.errors, "error") + lesser


def _tool_count_of(sighting: JobSighting) -> ToolCount | None:
    counts = sighting.diagnosis.counts if sighting.diagnosis else ()
    tool = sighting.finding and sighting.finding.tool
    return next((count for count in counts if count.tool == tool), None)


def count_failed_tests(causes: Sequence[CommitCause]) -> tuple[int, bool]:
    """Return how many tests fail, and whether that is exact. Jobs may or may not share tests."""
    outcomes = _test_failures_by_job(causes)
    highest = max(outcome.failed for outcome in outcomes)
    exact = all(outcome.exact for outcome in outcomes)
    if len(outcomes) == 1:
        return highest, exact
    named = len(frozenset().union(*(outcome.names for outcome in outcomes)))
    names_every_test = all(len(outcome.names) == outcome.failed for outcome in outcomes)
    return max(highest, named), exact and names_every_test


class _JobTestFailures(NamedTuple):
    """The tests that failed in one job."""

    failed: int
    exact: bool
    names: frozenset[str]


def _test_failures_by_job(causes: Iterable[CommitCause]) -> set[_JobTestFailures]:
    """Return the failed tests of each job. Jobs that failed in the same way give one value."""
    by_job: dict[int, list[JobSighting]] = {}
    for cause in causes:
        for sighting in cause.sightings:
            by_job.setdefault(sighting.job_key, []).append(sighting)
    outcomes = set()
    for sightings in by_job.values():
        findings = [sighting.finding for sighting in sightings if sighting.finding]
        names = frozenset(
            name for finding in findings for name in (finding.test, *finding.tests) if name
        )
        # One test can fail in two ways, and a finding names only the first few of its tests.
        unnamed = sum(
            finding.count - len({finding.test, *finding.tests} - {None}) for finding in findings
        )
        totals, diagnosis = _totals(sightings[0]), sightings[0].diagnosis
        is_complete = diagnosis is not None and not diagnosis.omitted
        counts = {_tool_count_of(sighting) for sighting in sightings}
        if totals:
            failed, is_exact = totals.failed, True
        elif not is_complete and None not in counts:
            failed, is_exact = sum(count.tests for count in counts if count), True
        else:
            failed, is_exact = len(names) + max(unnamed, 0), is_complete
        outcomes.add(_JobTestFailures(failed, is_exact, names))
    return outcomes


def _totals(sighting: JobSighting) -> Totals | None:
    totals = sighting.diagnosis.tests if sighting.diagnosis else None
    return totals if totals and totals.failed else None


def _activity(cause: CommitCause) -> str:
    finding = cause.first.finding
    if finding is None or not cause.is_clear or not finding.headline:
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


def _plan_section(causes: list[CommitCause], counted_causes: list[CommitCause]) -> SectionPlan:
    """Split a section's causes into entries and, after the last that adds something, table rows.

    A failure that a model has explained is never a row.
    """
    activity = _activity(causes[0])
    shown: set[object] = set()
    entry_count = 0
    for number, cause in enumerate(causes, 1):
        keys = _similarity_keys(cause) if activity == TESTS else set()
        adds_nothing = (cause.is_assertion and _change_key(cause) in shown) or keys & shown
        if cause.explanation or not adds_nothing:
            entry_count = number
            # With None in the set, a later assertion that is tied to no change adds nothing.
            shown |= {_change_key(cause), None, *keys}
    return SectionPlan(activity, causes[:entry_count], causes[entry_count:], counted_causes)


def _similarity_keys(cause: CommitCause) -> set[object]:
    """Return keys of which two causes share at least one if their errors are similar.

    Errors are similar if they have the same message, or the same type and line. Their change,
    evidence, hint and upgrades must be equal too.
    """
    finding = cause.findings[0]
    kinds = frozenset(evidence.kind for evidence in cause.evidence)
    context = (_change_key(cause), kinds, finding.hint, finding.upgrades)
    keys: set[object] = {(finding.message, context)}
    if finding.location and finding.location.line:
        keys.add((finding.message.partition(":")[0], finding.location, context))
    return keys


def count_new_tests(causes: Sequence[CommitCause]) -> int:
    """Return how many tests fail if all are known to be new in the pull request, and else 0."""
    if not causes or not all(cause.is_new_test for cause in causes):
        return 0
    number, exact = count_failed_tests(causes)
    return number if exact and number <= sum(cause.count for cause in causes) else 0


def _change_key(cause: CommitCause) -> object:
    """Return a key that is equal for causes that are tied to the same change."""
    if cause.is_new_test:
        return "new-test"
    return (cause.change.path, cause.change.line) if cause.change else None
