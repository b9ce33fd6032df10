"""The tests that failed and then passed on one commit."""

from collections import defaultdict
from collections.abc import Iterable

from bot.report.scrubbing import Scrubber
from bot.trends.failures import JobFailure
from bot.trends.findings import failed_tests_in
from bot.trends.model import FlakyTest, Flip


def flaky_tests(failures: Iterable[JobFailure], scrubber: Scrubber) -> tuple[FlakyTest, ...]:
    """Return the flaky tests, those with the most commits first. `failures` are oldest first."""
    flips_by_test: dict[tuple[str, str], dict[str, Flip]] = defaultdict(dict)
    for failure in failures:
        sha = failure.run.head_sha
        for test, passed_url in _passed_urls_by_test(failure).items():
            flip = Flip(
                sha=scrubber.line(sha),
                at=failure.ended_at,
                failed_url=failure.job.url,
                passed_url=passed_url,
            )
            flips_by_test[test, failure.job_label].setdefault(sha, flip)
    tests = (
        FlakyTest(
            name=scrubber.line(name),
            job=scrubber.name(job_label),
            flips=tuple(reversed(flips_by_sha.values())),
        )
        for (name, job_label), flips_by_sha in sorted(flips_by_test.items())
    )
    return tuple(sorted(tests, key=lambda test: (len(test.flips), test.flips[0].at), reverse=True))


def _passed_urls_by_test(failure: JobFailure) -> dict[str, str]:
    """Map each test that failed in this job and then passed to the job in which it passed."""
    diagnosis = failure.job.diagnosis
    if diagnosis is None:
        return {}
    # The test runner itself retried these, within the failed job.
    passed_urls = dict.fromkeys(diagnosis.flaky_tests, failure.job.url)
    if failure.passed_url:
        passed_urls |= dict.fromkeys(failed_tests_in(diagnosis), failure.passed_url)
    return passed_urls
