"""Build the sections and job views, which a commit's report and a log's report both have."""

from collections.abc import Collection, Sequence
from itertools import chain, islice, zip_longest

from bot.diagnosis.model import ExcerptLine, Finding, StepEnd
from bot.report.compose.arrangement import (
    SectionPlan,
    arrange,
    count_new_tests,
    jobs_in,
    totals_words,
)
from bot.report.compose.changes import new_tests_sentence
from bot.report.compose.entries import EntryBuilder
from bot.report.compose.names import MAX_NAMES, Namer
from bot.report.grouping import CommitCause, JobSighting, causes_of, is_unclear
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState
from bot.report.text import counted
from bot.report.view import (
    JobView,
    NameList,
    Phrase,
    QuotedLine,
    ReportEntry,
    ReportSection,
    StepLabel,
    StepView,
    TextPiece,
)
from bot.report.wording import PROBABLE_CAUSE

MAX_ENTRIES = 300
"""The limit on a report's entries. The same limit applies separately to its rows."""
MAX_DETAILED = 50
MAX_JOB_LOGS = 256
MAX_ASIDES = 50
MAX_ARTIFACTS = 1_000


class SectionBuilder:
    """Builds the sections and job views of one report.

    `head` must have passed through `publishable`. `of_commit` is False for the report on a single
    log, which names no jobs.
    """

    def __init__(
        self,
        head: CommitState,
        causes: Sequence[CommitCause],
        scrub: Scrubber,
        *,
        withheld: bool,
        of_commit: bool,
    ) -> None:
        self.plans = arrange(causes)
        entries = _interleaved([_by_priority(plan.causes) for plan in self.plans])
        rows = _interleaved([plan.rows for plan in self.plans])
        self._ranks = {
            id(cause): rank for shown in (entries, rows) for rank, cause in enumerate(shown)
        }
        self._scrub, self._of_commit = scrub, of_commit
        self.names = Namer(head, scrub, chain(entries, rows))
        self._job_numbers_by_name: dict[str, dict[int, int]] = {}
        self._entries = EntryBuilder(scrub, self.names, withheld=withheld)

    def shared_tags(self, causes: Sequence[CommitCause]) -> dict[str, Phrase]:
        """Return the status tags that all the causes have."""
        tags = self._entries.status_tags(causes[0], len(jobs_in(causes)))
        for cause in causes[1:]:
            if not tags:
                break
            keys = self._entries.status_tags(cause)
            tags = {key: tag for key, tag in tags.items() if key in keys}
        return tags

    def build(self, heading_tags: Collection[str] = ()) -> tuple[ReportSection, ...]:
        """Build the sections, without the tags whose keys are in `heading_tags`."""
        return tuple(self._section(plan, heading_tags) for plan in self.plans[:MAX_ENTRIES])

    def job_view(self, sighting: JobSighting) -> JobView:
        name, url, diagnosis = (
            self._job_name(sighting),
            (sighting.job or sighting.run).url,
            sighting.diagnosis,
        )
        if diagnosis is None:
            return JobView(name, url)
        causes = causes_of(diagnosis)
        weak = [finding for finding in causes if is_unclear(finding) and not finding.exit_code_only]
        asides = [
            finding for finding in diagnosis.findings if finding.headline and finding not in causes
        ][:MAX_ASIDES]
        return JobView(
            name=name,
            url=url,
            totals=totals_words(diagnosis.tests) if diagnosis.tests else "",
            steps=tuple(map(self._step, diagnosis.steps)),
            guess=self._aside(sighting, weak[0]) if weak and weak[0].headline else None,
            rivals=tuple(self._aside(sighting, aside) for aside in asides if aside.fatal),
            survived=tuple(self._aside(sighting, aside) for aside in asides if not aside.fatal),
            flaky=self._flaky_names(diagnosis.flaky_tests),
        )

    def _flaky_names(self, tests: Sequence[str]) -> NameList:
        if not tests:
            return NameList()
        scrubbed = tuple(map(self._scrub.line, tests[:MAX_NAMES]))
        return NameList(
            f"{counted(len(tests), 'test')} failed, then passed on retry",
            tuple(TextPiece(test, code=True) for test in scrubbed),
            scrubbed,
            len(tests),
        )

    def _job_name(self, sighting: JobSighting) -> str:
        """Return the job's name, with a number if another job in the report has the same name.

        That happens when a workflow runs twice on a commit, or when long names are cut.
        """
        name = self.names.job(sighting) if self._of_commit else ""
        numbers = self._job_numbers_by_name.setdefault(name, {})
        number = numbers.setdefault(sighting.job_key, len(numbers) + 1)
        return name if number == 1 else f"{name} [{number}]"

    def _section(self, plan: SectionPlan, heading_tags: Collection[str]) -> ReportSection:
        jobs, shared_tags = plan.jobs, self.shared_tags(plan.all_causes)
        findings = [finding for cause in plan.all_causes for finding in cause.findings]
        tool = findings[0].tool if findings else None

        def entries(causes: Sequence[CommitCause]) -> tuple[ReportEntry, ...]:
            shown = (cause for cause in causes if id(cause) in self._ranks)
            return tuple(self._entry(cause, len(jobs), shared_tags) for cause in shown)

        lead, *others = entries(plan.causes)
        rows = entries(plan.rows)
        others = [
            entry._replace(untouched=()) if entry.untouched == lead.untouched else entry
            for entry in others
        ]
        # If all the failed tests are new, the first entry says so for the whole section.
        new_test_count = 0
        if lead.change and plan.counted_causes == plan.all_causes:
            new_test_count = count_new_tests(plan.counted_causes)
        if lead.change and new_test_count:
            if new_test_count > 1:
                sentence = new_tests_sentence(new_test_count)
                lead = lead._replace(change=lead.change._replace(sentence=sentence))
            others = [entry._replace(change=None) for entry in others]
            rows = tuple(row._replace(change=None) for row in rows)
        step = self._entries.step(findings) or lead.step
        others = [_with_step_tag(entry, step) for entry in others]
        return ReportSection(
            title=plan.title(self._scrub.name(tool) if tool else ""),
            jobs=self.names.jobs(jobs) if self._of_commit else (),
            step=step,
            status_tags=tuple(tag for key, tag in shared_tags.items() if key not in heading_tags),
            entries=(lead, *others),
            rows=rows,
            rows_title=_rows_title(plan),
            artifacts=self._artifacts(jobs),
        )

    def _artifacts(self, jobs: Sequence[JobSighting]) -> tuple[TextPiece, ...]:
        uploaded = (item for job in jobs if job.diagnosis for item in job.diagnosis.artifacts)
        shown = islice(dict.fromkeys(uploaded), MAX_ARTIFACTS)
        return tuple(TextPiece(self._scrub.name(item.name), item.url) for item in shown)

    def _entry(
        self, cause: CommitCause, section_job_count: int, section_tags: Collection[str]
    ) -> ReportEntry:
        rank, sightings = self._ranks[id(cause)], cause.sightings
        is_detailed = rank < MAX_DETAILED
        entry = self._entries.build(cause, detailed=is_detailed)
        tags = [
            tag for key, tag in self._entries.status_tags(cause).items() if key not in section_tags
        ]
        # A cause is stated as a fact only if some job's log gives it high confidence.
        if entry.message and entry.confidence != "high":
            tags.append((TextPiece(PROBABLE_CAUSE),))
        linked = sightings[:MAX_JOB_LOGS] if len(sightings) > 1 and is_detailed else ()
        only_some_jobs = len(jobs_in([cause])) < section_job_count
        return entry._replace(
            rank=rank,
            job=self._job_name(cause.first),
            status_tags=tuple(tags),
            jobs=self.names.jobs(sightings) if only_some_jobs else (),
            job_count=f"{len(sightings):,} of {section_job_count:,} jobs" if only_some_jobs else "",
            job_logs=tuple(
                TextPiece(self.names.job(sighting), sighting.log_url) for sighting in linked
            ),
        )

    def _aside(self, sighting: JobSighting, finding: Finding) -> ReportEntry:
        entry = self._entries.from_finding(
            CommitCause((JobSighting(sighting.run, sighting.job, finding),))
        )
        return entry._replace(excerpt=self._entries.excerpt(finding), change=None, leads=())

    def _step(self, step: StepEnd) -> StepView:
        return StepView(
            name=self._scrub.line(step.name or ""),
            command=tuple(self._scrub.lines((step.command or "").splitlines())),
            exit_code=step.exit_code,
            tail=self._entries.lines(step.tail),
            suspects=self._scrub_unordered(step.suspects),
            failed_tests=tuple(map(self._scrub.line, step.failed_tests)),
            around=self._scrub_unordered(step.around),
        )

    def _scrub_unordered(self, rows: Sequence[ExcerptLine]) -> tuple[QuotedLine, ...]:
        """Scrub lines in the log's order, since a secret can span lines, but keep their order."""
        ordered = sorted(rows, key=lambda row: row.log_line or 0)
        scrubbed = dict(zip(ordered, self._entries.lines(ordered), strict=False))
        return tuple(scrubbed[row] for row in rows if row in scrubbed)


def _with_step_tag(entry: ReportEntry, step: StepLabel | None) -> ReportEntry:
    """Tag the entry with the name of its step, if that is not the section's `step`."""
    if entry.step is None or (step and step.name == entry.step.name):
        return entry
    name = TextPiece(entry.step.name, entry.step.place.url if entry.step.place else "")
    return entry._replace(status_tags=(*entry.status_tags, (TextPiece("in the step"), name)))


def _by_priority(causes: Sequence[CommitCause]) -> list[CommitCause]:
    """Move the first cause, and the first that is tied to each change, ahead of the others."""
    first_by_change = {cause.change: cause for cause in reversed(causes) if cause.change}
    preferred = {id(cause) for cause in (causes[0], *first_by_change.values())}
    return sorted(causes, key=lambda cause: id(cause) not in preferred)


def _interleaved(lists: Sequence[Sequence[CommitCause]]) -> list[CommitCause]:
    """Take a cause from each section in turn, up to MAX_ENTRIES, so that no section is empty."""
    turns = chain.from_iterable(zip_longest(*lists[:MAX_ENTRIES]))
    return list(islice(filter(None, turns), MAX_ENTRIES))


def _rows_title(plan: SectionPlan) -> str:
    if not (rows := plan.rows):
        return ""
    shown = {test for cause in plan.causes for test in cause.tests}
    named = {test for cause in rows for test in cause.tests}
    tests = len(named) + sum(cause.count - len(cause.tests) for cause in rows)
    if named & shown:
        # A test that fails in two ways is in an entry too, so it cannot be called an "other test".
        return counted(len(rows), "more failure")
    title = f"{counted(tests, 'other test')} {'fails' if tests == 1 else 'fail'}"
    if all(cause.is_assertion for cause in rows):
        return f"{title} on its assertion" if tests == 1 else f"{title} on their assertions"
    if any(cause.is_assertion for cause in rows):
        return title
    return f"{title} with a similar error"
