"""Put together a log's diagnosis: what failed the job, what it survived, and the totals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from bot.diagnosis.describe.causes import GroupedCause, is_assertion
from bot.diagnosis.describe.counting import (
    CountedStep,
    ProblemCount,
    count_problems,
    count_tests,
    is_warning_or_info,
)
from bot.diagnosis.describe.findings import FindingWriter
from bot.diagnosis.describe.job_facts import job_facts_of
from bot.diagnosis.describe.masking import with_numbered_masks
from bot.diagnosis.describe.transience.consequences import with_transient_consequences
from bot.diagnosis.describe.transience.judging import Transience
from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.model import Diagnosis, Finding, ToolCount, Totals, Verdict
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.repetition import adds_nothing_to
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.failures import ToolFailure
from bot.diagnosis.rank.steps import StepFailures
from bot.diagnosis.read.reader import Log
from bot.diagnosis.redaction import Masks, Redactor
from bot.diagnosis.steps.merge import merge_tested
from bot.diagnosis.steps.outcome import MAX_SURVIVED
from bot.diagnosis.steps.step import Step

MAX_FINDINGS = 25
MAX_FLAKY_TESTS = 1_000


def describe(
    log: Log,
    steps: Sequence[Step],
    rules: Rulebook,
    verdict: Verdict,
    fatal: Sequence[StepFailures],
    survived: Sequence[StepFailures],
    *,
    gate: bool,
) -> Diagnosis:
    """Return the diagnosis of a log, given the steps that failed the job and those it survived."""
    masks = Masks()
    redactor = Redactor(log.project.redact, log.budget, declared=log.declared, masks=masks)

    def writer_for(step: StepFailures) -> FindingWriter:
        transience = Transience(step, rules)
        return FindingWriter(step.gathered, step.source, steps, rules, redactor, transience)

    writers = [
        (writer_for(step), step)
        for step in (*fatal, *survived)
        if step.failures or step.gathered.flaky or step in fatal
    ]
    fatal_writers, survived_writers = writers[: len(fatal)], writers[len(fatal) :]
    counted = [CountedStep(step, writer.grouper.user_frame) for writer, step in fatal_writers]
    totals, recovered = count_tests(counted)
    failures = [
        (writer, failure._replace(members=members))
        for writer, step in fatal_writers
        for failure in step.failures
        if (members := _without_recovered(failure.members, recovered))
    ]
    fatal_findings, omitted = _fatal_findings(failures)
    findings = {finding.fingerprint: finding for finding in fatal_findings}
    for finding in (*_survived_findings(survived_writers), *_flaky_findings(writers)):
        findings.setdefault(finding.fingerprint, finding)
    writer_by_flaky_test = {
        test.block.test or "": writer for writer, step in writers for test in step.gathered.flaky
    }
    writer_by_flaky_test |= {test.block.test or "": fatal_writers[0][0] for test in recovered}
    flaky_tests = islice(writer_by_flaky_test.items(), MAX_FLAKY_TESTS)
    problems = _problem_counts(counted, fatal_findings)
    merge = merge_tested(steps)
    diagnosis = Diagnosis(
        verdict=verdict,
        findings=tuple(findings.values())[: len(fatal_findings) + 2 * MAX_SURVIVED],
        flaky_tests=tuple(writer.redacted_name(test) for test, writer in flaky_tests),
        omitted=omitted,
        gate=verdict == "failed" and gate,
        notes=(
            *_notes_on_unread_tests(fatal, totals),
            *_notes_on_unread_problems(problems),
            *_notes_on_limits(fatal, survived),
            *log.budget.notes(),
        ),
        tests=totals,
        counts=tuple(_tool_counts([failure for _, failure in failures], problems, fatal)),
        steps=tuple(
            writer.step_end(step.ranked, fatal_findings)
            for writer, step in fatal_writers
            if fatal_findings
        ),
        merged_head=merge.head if merge else None,
        merged_into=merge.base if merge else None,
        job=job_facts_of(steps, redactor) if fatal_findings else JobFacts(),
    )
    return with_numbered_masks(diagnosis, masks)


def _without_recovered(members: list[Candidate], recovered: Sequence[Candidate]) -> list[Candidate]:
    def test_in_file(report: Candidate) -> tuple[str | None, ...]:
        return report.block.test, *(frame.path for frame in report.block.frames[:1])

    tests = set(map(test_in_file, recovered))
    return [member for member in members if test_in_file(member) not in tests]


def _fatal_findings(
    failures: Sequence[tuple[FindingWriter, ToolFailure]],
) -> tuple[list[Finding], int]:
    """Take findings from each tool in turn, up to MAX_FINDINGS.

    Return them, and the number of causes that were left out.
    """
    causes_by_tool = [
        most_informative_first(writer.grouper.group(failure.members))
        for writer, failure in failures
    ]
    turns = sorted(
        (rank, tool_index)
        for tool_index, causes in enumerate(causes_by_tool)
        for rank in range(len(causes))
    )
    taken = sorted((tool_index, rank) for rank, tool_index in turns[:MAX_FINDINGS])
    findings: dict[str, Finding] = {}
    for tool_index, rank in taken:
        writer, failure = failures[tool_index]
        rivals = failure.rivals if rank == 0 else ()
        finding = writer.write(
            causes_by_tool[tool_index][rank], failure.confidence, rivals, fatal=True
        )
        if not any(_repeats(finding, earlier) for earlier in findings.values()):
            findings.setdefault(finding.fingerprint, finding)
    ordered = with_transient_consequences(list(findings.values()))
    if any(not finding.exit_code_only and finding.confidence != "low" for finding in ordered):
        # Move the findings of low confidence to the end.
        ordered.sort(key=lambda finding: finding.confidence == "low")
    omitted = sum(
        tool_index == 0 or failures[tool_index][1].confidence != "low"
        for _, tool_index in turns[MAX_FINDINGS:]
    )
    return ordered, omitted


def _repeats(finding: Finding, earlier: Finding) -> bool:
    """Return whether `finding` only repeats `earlier`, with no test or place of its own.

    A tool's closing lines often give its error a second time.
    """
    is_elsewhere = finding.location not in (None, earlier.location) or finding.step != earlier.step
    is_distinct = finding.test or is_elsewhere or finding.kind in ("compile", "lint")
    adds_hint = finding.hint and not earlier.hint
    return not (is_distinct or adds_hint) and adds_nothing_to(finding.headline, earlier.headline)


def most_informative_first(causes: list[GroupedCause]) -> list[GroupedCause]:
    """Order causes: the best, then distinct errors, then repeats, assertions and warnings."""
    seen_messages: set[str] = set()
    informative, others = [], []
    for cause in causes:
        report = cause.members[0]
        message = report.block.message or report.block.headline.text
        adds_little = report.block.test and (message in seen_messages or is_assertion(message))
        if seen_messages and (adds_little or is_warning_or_info(report)):
            others.append(cause)
        else:
            informative.append(cause)
        seen_messages.add(message)
    return informative + others


def _notes_on_unread_tests(fatal: Sequence[StepFailures], totals: Totals | None) -> Iterator[str]:
    """Yield a note if a runner counted more failed tests than were read, since some are hidden."""
    candidates = (candidate for step in fatal for candidate in step.gathered.candidates)
    reports = [
        candidate.block
        for candidate in candidates
        if candidate.block.test and candidate.in_failure_report
    ]
    tests = {block.test or "" for block in reports}
    # Runners count a subtest's parents too, or each of a test's failed checks.
    paths = (test.split("/")[:10] for test in tests if "." not in test)
    parents = {"/".join(path[:depth]) for path in paths for depth in range(1, len(path))}
    read_count = max(len(tests | parents), sum(block.role is Role.FAILURE for block in reports))
    if not totals or not 0 < read_count < totals.failed:
        return
    if any("subtest" in line.text.lower() for step in fatal for line in step.gathered.lines):
        return
    yield (
        f"{reports[0].tool or 'The tool'} counted {totals.failed:,} failed tests, and"
        f" {len(tests):,} could be read from the log."
    )


def _problem_counts(
    steps: Sequence[CountedStep], findings: Sequence[Finding]
) -> dict[str, ProblemCount]:
    complaints = (
        finding for finding in findings if finding.kind in ("lint", "compile") and not finding.test
    )
    tools = dict.fromkeys(finding.tool for finding in complaints if finding.tool)
    return {tool: count_problems(steps, tool) for tool in tools}


def _notes_on_unread_problems(problems: Mapping[str, ProblemCount]) -> Iterator[str]:
    for tool, count in problems.items():
        if 0 < count.errors_read < count.errors:
            yield (
                f"{tool} counted {count.errors:,} problems, and"
                f" {count.errors_read:,} could be read from the log."
            )


def _tool_counts(
    failures: Sequence[ToolFailure],
    problems: Mapping[str, ProblemCount],
    fatal: Sequence[StepFailures],
) -> Iterator[ToolCount]:
    skimmed = any(
        step.gathered.step.skipped_lines or step.gathered.unread_line_count for step in fatal
    )
    tests: dict[str, set[str]] = {}
    for block in (member.block for failure in failures for member in failure.members):
        if block.tool and block.test and not skimmed:
            tests.setdefault(block.tool, set()).add(block.test)
    complete_counts = {
        tool: count for tool, count in problems.items() if count.has_total or not skimmed
    }
    for tool in dict.fromkeys([*tests, *complete_counts]):
        count = complete_counts.get(tool, ProblemCount())
        yield ToolCount(tool, len(tests.get(tool, ())), count.errors, count.lesser)


def _survived_findings(steps: Iterable[tuple[FindingWriter, StepFailures]]) -> Iterator[Finding]:
    for writer, step in steps:
        for failure in step.failures:
            for cause in writer.grouper.group(failure.members)[:MAX_SURVIVED]:
                yield writer.write(cause, failure.confidence, fatal=False)


def _flaky_findings(steps: Iterable[tuple[FindingWriter, StepFailures]]) -> Iterator[Finding]:
    for writer, step in steps:
        detailed = [attempt for attempt in step.gathered.flaky if len(attempt.lines) > 1]
        for cause in writer.grouper.group(detailed)[:MAX_SURVIVED]:
            yield writer.write(cause, "high", fatal=False)


def _notes_on_limits(
    fatal: Sequence[StepFailures], survived: Sequence[StepFailures]
) -> Iterator[str]:
    for step in fatal:
        if (unread := step.gathered.step.skipped_lines + step.gathered.unread_line_count) > 0:
            yield (
                f"The step is very long: {unread:,} lines in its middle were only"
                " skimmed, so counts may be too low."
            )
    for fault in sorted(
        {fault for step in (*fatal, *survived) for fault in step.gathered.crashed_parsers}
    ):
        yield f"The parser {fault} failed on this log. Please report that."
