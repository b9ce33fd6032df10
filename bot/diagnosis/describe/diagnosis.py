"""Put together a log's diagnosis: what failed the job, what it survived, and the totals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from bot.diagnosis.describe.findings import Findings
from bot.diagnosis.describe.masking import with_numbered_masks
from bot.diagnosis.model import Diagnosis, Finding, Totals, Verdict
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.shapes.totals import without_repeats
from bot.diagnosis.rank.failures import Failure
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
    masks = Masks()
    redactor = Redactor(log.project.redact, log.budget, declared=log.declared, masks=masks)
    writers = [
        (Findings(step.parsed, step.source, steps, rules, redactor), step)
        for step in (*fatal, *survived)
        if step.failures or step.parsed.flaky or step in fatal
    ]
    of_fatal, of_survived = writers[: len(fatal)], writers[len(fatal) :]
    failures = [(writer, failure) for writer, step in of_fatal for failure in step.failures]
    causes, omitted = _fatal(failures)
    findings = {finding.fingerprint: finding for finding in causes}
    for finding in (*_survived(of_survived), *_flaky(writers)):
        findings.setdefault(finding.fingerprint, finding)
    flaky = {
        test.block.test or "": writer for writer, step in writers for test in step.parsed.flaky
    }
    merge = merge_tested(steps)
    diagnosis = Diagnosis(
        verdict=verdict,
        findings=tuple(findings.values())[: len(causes) + 2 * MAX_SURVIVED],
        flaky_tests=tuple(flaky[test].name(test) for test in islice(flaky, MAX_FLAKY_TESTS)),
        omitted=omitted,
        gate=verdict == "failed" and gate,
        notes=(
            *_miscounts(failure for _, failure in failures),
            *_limits(fatal, survived),
            *log.budget.notes(),
        ),
        tests=_totals(fatal),
        steps=tuple(writer.step_end(step.ranked, causes) for writer, step in of_fatal if causes),
        merged_head=merge.head if merge else None,
        merged_into=merge.base if merge else None,
    )
    return with_numbered_masks(diagnosis, masks)


def _fatal(failures: Sequence[tuple[Findings, Failure]]) -> tuple[list[Finding], int]:
    """Take findings from each tool in turn, up to MAX_FINDINGS. Also gives how many are left."""
    grouped = [writer.causes.group(failure.members) for writer, failure in failures]
    turns = sorted((turn, at) for at, causes in enumerate(grouped) for turn in range(len(causes)))
    findings: dict[str, Finding] = {}
    for turn, at in sorted(turns[:MAX_FINDINGS], key=lambda pair: pair[::-1]):
        writer, failure = failures[at]
        rivals = () if turn else failure.rivals
        finding = writer.of(grouped[at][turn], failure.confidence, rivals, fatal=True)
        findings.setdefault(finding.fingerprint, finding)
    ordered = list(findings.values())
    if any(not one.exit_code_only and one.confidence != "low" for one in ordered):
        ordered.sort(key=lambda one: one.confidence == "low")
    omitted = sum(at == 0 or failures[at][1].confidence != "low" for _, at in turns[MAX_FINDINGS:])
    return ordered, omitted


def _totals(fatal: Sequence[StepFailures]) -> Totals | None:
    counts = []
    for step in fatal:
        counts += without_repeats([count for count in step.counts if count.problems is None])
    if not any(count.failed or count.passed for count in counts):
        return None
    return Totals(sum(count.failed for count in counts), sum(count.passed for count in counts))


def _miscounts(failures: Iterable[Failure]) -> Iterator[str]:
    """Where a tool counted more than was found, a failure is hidden, and the reader must know."""
    for members, _, count, _ in failures:
        tests = {one.block.test for one in members if one.block.test}
        # A subtest's failure is counted for its parent too.
        tests |= {test.rpartition("/")[0] for test in tests if "." not in test} - {""}
        whole = (one.block.role is Role.FAILURE or not one.block.test for one in members)
        found = max(len(tests), sum(whole))
        own = tests or members[0].block.frames
        if count and own and found < (counted := count.problems or count.failed):
            what = "failed tests" if count.problems is None else "problems"
            yield (
                f"{members[0].block.tool or 'The tool'} counted {counted:,} {what}, and"
                f" {found:,} could be read from the log."
            )


def _survived(steps: Iterable[tuple[Findings, StepFailures]]) -> Iterator[Finding]:
    for writer, step in steps:
        for failure in step.failures:
            for cause in writer.causes.group(failure.members)[:MAX_SURVIVED]:
                yield writer.of(cause, failure.confidence, fatal=False)


def _flaky(steps: Iterable[tuple[Findings, StepFailures]]) -> Iterator[Finding]:
    for writer, step in steps:
        detailed = [attempt for attempt in step.parsed.flaky if len(attempt.lines) > 1]
        for cause in writer.causes.group(detailed)[:MAX_SURVIVED]:
            yield writer.of(cause, "high", fatal=False)


def _limits(fatal: Sequence[StepFailures], survived: Sequence[StepFailures]) -> Iterator[str]:
    for step in fatal:
        if (unread := step.parsed.step.skipped_lines + step.parsed.unread) > 0:
            yield (
                f"The step is very long: {unread:,} lines in its middle were only"
                " skimmed, so counts may be too low."
            )
    for fault in sorted({fault for step in (*fatal, *survived) for fault in step.parsed.faults}):
        yield f"The parser {fault} failed on this log. Please report that."
