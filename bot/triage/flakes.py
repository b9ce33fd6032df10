"""What is flaky: a job that failed and then passed on the same code.

This is the only place that decides it, for the App, the Action and trends.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.triage.records import RunRecord


class CodeUnderTest(NamedTuple):
    """What a run tested. Runs for which this is equal tested the same code in the same way."""

    workflow_id: int
    event: str
    branch: str
    sha: str
    run_id: int | None
    """None for the repository's own push or schedule, which tests the commit itself.

    Each run for a pull request tests a merge of its own, so only its own attempts repeat it.
    """


class JobResult(NamedTuple):
    code: CodeUnderTest
    name: str
    started_at: float
    url: str
    passed: bool
    fingerprints: frozenset[str] = frozenset()
    """The causes of a failed job."""


class Flake(NamedTuple):
    failed: JobResult
    passed: JobResult


def find_flakes(results: Iterable[JobResult]) -> list[Flake]:
    """Pair each failed job with the last job of its name that passed later on the same code.

    The oldest failure comes first. A job that a partial re-run only carried over keeps its start
    time, so it is never taken for a later pass.
    """
    by_job: dict[tuple[CodeUnderTest, str], list[JobResult]] = defaultdict(list)
    for result in results:
        by_job[result.code, result.name].append(result)
    flakes = []
    for same_job in by_job.values():
        passes = [result for result in same_job if result.passed]
        if not passes:
            continue
        last_pass = max(passes, key=_start)
        for result in same_job:
            if not result.passed and result.started_at < last_pass.started_at:
                flakes.append(Flake(result, last_pass))
    return sorted(flakes, key=lambda flake: _start(flake.failed))


def code_under_test(
    run_id: int, workflow_id: int, event: str, branch: str, sha: str, *, trusted: bool
) -> CodeUnderTest:
    return CodeUnderTest(workflow_id, event, branch, sha, None if trusted else run_id)


def job_results_of(runs: Iterable[RunRecord]) -> Iterator[JobResult]:
    """Yield the jobs of these attempts that passed or failed."""
    for run in runs:
        code = code_under_test(
            run.id, run.workflow_id, run.event, run.branch, run.sha, trusted=run.trusted
        )
        for job in run.jobs:
            if job.outcome in ("passed", "failed"):
                causes = frozenset(finding.fingerprint for finding in job.comparable_findings)
                passed = job.outcome == "passed"
                yield JobResult(code, job.name, job.started_at, job.url, passed, causes)


def _start(result: JobResult) -> tuple[float, str]:
    """Order jobs by their start. GitHub's times are whole seconds, so the address breaks a tie."""
    return result.started_at, result.url
