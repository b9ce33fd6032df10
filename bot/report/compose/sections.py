"""The part of a report that a commit and a single log share: its sections and its jobs."""

from collections.abc import Collection, Sequence
from itertools import chain, islice, zip_longest

from bot.diagnosis.model import ExcerptLine, Finding, StepEnd
from bot.report.compose.arrangement import Part, arrange, jobs_in, new_tests, totals_words
from bot.report.compose.changes import new_tests_sentence
from bot.report.compose.entries import Entries
from bot.report.compose.names import MAX_NAMES, Namer
from bot.report.grouping import Cause, Sighting, causes_of, is_unclear
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState
from bot.report.text import counted
from bot.report.view import (
    Entry,
    FailedStep,
    JobView,
    Names,
    Phrase,
    Piece,
    QuotedLine,
    Section,
    StepView,
)

MAX_ENTRIES = 300
"""And as many rows."""
MAX_DETAILED = 50
MAX_JOB_LOGS = 256
MAX_ASIDES = 50


class Sections:
    """`head` is publishable. A report of one log is not `of_commit`, and names no jobs."""

    def __init__(
        self,
        head: CommitState,
        causes: Sequence[Cause],
        scrub: Scrubber,
        *,
        withheld: bool,
        of_commit: bool,
    ) -> None:
        self.parts = arrange(causes)
        entries, rows = [_by_worth(p.causes) for p in self.parts], [p.rows for p in self.parts]
        shown = [_in_turns(entries), _in_turns(rows)]
        self._ranks = {id(cause): rank for some in shown for rank, cause in enumerate(some)}
        self._scrub, self._of_commit = scrub, of_commit
        self.names = Namer(head, scrub, chain(*shown))
        self._namesakes: dict[str, dict[int, int]] = {}
        self._entries = Entries(scrub, self.names, withheld=withheld)

    def shared(self, causes: Sequence[Cause]) -> dict[str, Phrase]:
        """The standing that all of them have."""
        said = self._entries.standing(causes[0], len(jobs_in(causes)))
        for cause in causes[1:]:
            keys = self._entries.standing(cause) if said else ()
            said = {key: words for key, words in said.items() if key in keys}
        return said

    def build(self, said: Collection[str] = ()) -> tuple[Section, ...]:
        """Without the standing that the heading has `said`."""
        return tuple(self._section(part, said) for part in self.parts[:MAX_ENTRIES])

    def job(self, seen: Sighting) -> JobView:
        name, url, diagnosis = self._job_name(seen), (seen.job or seen.run).url, seen.diagnosis
        if diagnosis is None:
            return JobView(name, url)
        named = causes_of(diagnosis)
        weak = [one for one in named if is_unclear(one) and not one.exit_code_only]
        rest = [one for one in diagnosis.findings if one.headline and one not in named]
        flaky = tuple(map(self._scrub.line, diagnosis.flaky_tests[:MAX_NAMES]))
        return JobView(
            name=name,
            url=url,
            totals=totals_words(diagnosis.tests) if diagnosis.tests else "",
            steps=tuple(map(self._step, diagnosis.steps)),
            guess=self._aside(seen, weak[0]) if weak and weak[0].headline else None,
            rivals=tuple(self._aside(seen, one) for one in rest[:MAX_ASIDES] if one.fatal),
            survived=tuple(self._aside(seen, one) for one in rest[:MAX_ASIDES] if not one.fatal),
            flaky=Names(
                f"{counted(len(diagnosis.flaky_tests), 'test')} failed, then passed on retry",
                tuple(Piece(test, code=True) for test in flaky),
                flaky,
                len(diagnosis.flaky_tests),
            )
            if flaky
            else Names(),
        )

    def _job_name(self, seen: Sighting) -> str:
        """One workflow can run twice on a commit, and long names are cut."""
        name = self.names.job(seen) if self._of_commit else ""
        namesakes = self._namesakes.setdefault(name, {})
        number = namesakes.setdefault(seen.key, len(namesakes) + 1)
        return name if number == 1 else f"{name} [{number}]"

    def _section(self, part: Part, said: Collection[str]) -> Section:
        jobs, shared = part.jobs, self.shared(part.everything)
        findings = [found for cause in part.everything for found in cause.findings]
        tool = findings[0].tool if findings else None

        def entries(causes: Sequence[Cause]) -> tuple[Entry, ...]:
            shown = (cause for cause in causes if id(cause) in self._ranks)
            return tuple(self._entry(cause, len(jobs), shared) for cause in shown)

        lead, *others = entries(part.causes)
        rows = entries(part.rows)
        others = [e._replace(untouched=()) if e.untouched == lead.untouched else e for e in others]
        if lead.change and part.counted == part.everything and (new := new_tests(part.counted)):
            if new > 1:
                lead = lead._replace(change=lead.change._replace(sentence=new_tests_sentence(new)))
            others = [entry._replace(change=None) for entry in others]
            rows = tuple(row._replace(change=None) for row in rows)
        step = self._entries.step(findings) or lead.step
        others = [_with_own_step(entry, step) for entry in others]
        return Section(
            title=part.title(self._scrub.name(tool) if tool else ""),
            jobs=self.names.jobs(jobs) if self._of_commit else (),
            step=step,
            standing=tuple(words for key, words in shared.items() if key not in said),
            entries=(lead, *others),
            rows=rows,
            rows_title=_rows_title(part),
        )

    def _entry(self, cause: Cause, jobs: int, said: Collection[str]) -> Entry:
        rank, seen = self._ranks[id(cause)], cause.sightings
        entry = self._entries.of(cause, detailed=rank < MAX_DETAILED)
        standing = [
            words for key, words in self._entries.standing(cause).items() if key not in said
        ]
        # A cause is stated without reserve only when some job's log makes it sure.
        if entry.message and entry.confidence != "high":
            standing.append((Piece("probable cause"),))
        logs = seen[:MAX_JOB_LOGS] if len(seen) > 1 and rank < MAX_DETAILED else ()
        some = len(jobs_in([cause])) < jobs
        return entry._replace(
            rank=rank,
            job=self._job_name(cause.first),
            standing=tuple(standing),
            jobs=self.names.jobs(seen) if some else (),
            job_count=f"{len(seen):,} of {jobs:,} jobs" if some else "",
            job_logs=tuple(Piece(self.names.job(one), one.log_url) for one in logs),
        )

    def _aside(self, seen: Sighting, finding: Finding) -> Entry:
        entry = self._entries.claim(Cause((Sighting(seen.run, seen.job, finding),)))
        return entry._replace(excerpt=self._entries.excerpt(finding), change=None, leads=())

    def _step(self, step: StepEnd) -> StepView:
        return StepView(
            name=self._scrub.line(step.name or ""),
            command=tuple(self._scrub.lines((step.command or "").splitlines())),
            exit_code=step.exit_code,
            tail=self._entries.lines(step.tail),
            suspects=self._scattered(step.suspects),
            failed_tests=tuple(map(self._scrub.line, step.failed_tests)),
            around=self._scattered(step.around),
        )

    def _scattered(self, rows: Sequence[ExcerptLine]) -> tuple[QuotedLine, ...]:
        """They are scrubbed in the log's order, since a secret can span lines."""
        ordered = sorted(rows, key=lambda row: row.log_line or 0)
        scrubbed = dict(zip(ordered, self._entries.lines(ordered), strict=False))
        return tuple(scrubbed[row] for row in rows if row in scrubbed)


def _with_own_step(entry: Entry, step: FailedStep | None) -> Entry:
    """For a failure of another step than its section's."""
    if entry.step is None or (step and step.name == entry.step.name):
        return entry
    name = Piece(entry.step.name, entry.step.place.url if entry.step.place else "")
    return entry._replace(standing=(*entry.standing, (Piece("in the step"), name)))


def _by_worth(causes: Sequence[Cause]) -> list[Cause]:
    """Who gets room: the first, then the first that is tied to each change, then the others."""
    tied = {cause.change: cause for cause in reversed(causes) if cause.change}
    worth = {id(cause) for cause in (causes[0], *tied.values())}
    return sorted(causes, key=lambda cause: id(cause) not in worth)


def _in_turns(lists: Sequence[Sequence[Cause]]) -> list[Cause]:
    """Every section's first, then every section's second, so that a limit spares each one."""
    turns = chain.from_iterable(zip_longest(*lists[:MAX_ENTRIES]))
    return list(islice(filter(None, turns), MAX_ENTRIES))


def _rows_title(part: Part) -> str:
    if not (rows := part.rows):
        return ""
    shown = {test for cause in part.causes for test in cause.tests}
    named = {test for cause in rows for test in cause.tests}
    tests = len(named) + sum(cause.count - len(cause.tests) for cause in rows)
    if named & shown:
        # A test can fail in two ways, and is then no other test.
        return counted(len(rows), "more failure")
    assertions = {cause.assertion for cause in rows}
    own = "on its assertion" if tests == 1 else "on their assertions"
    how = "" if len(assertions) > 1 else own if all(assertions) else "with a similar error"
    return f"{counted(tests, 'other test')} {'fails' if tests == 1 else 'fail'} {how}".rstrip()
