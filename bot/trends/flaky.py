"""The tests that failed, then passed on one commit. Pure."""

from collections import defaultdict
from collections.abc import Iterable

from bot.report.scrubbing import Scrubber
from bot.trends.failures import Failure
from bot.trends.model import FlakyTest, Flip


def flaky_tests(failures: Iterable[Failure], scrub: Scrubber) -> tuple[FlakyTest, ...]:
    """Those that did so on the most commits first. `failures` are oldest first."""
    flips: dict[tuple[str, str], dict[str, Flip]] = defaultdict(dict)
    for failure in failures:
        job, sha = failure.job, failure.run.head_sha
        passes = dict.fromkeys(job.retried_tests, job.url)
        passes |= dict.fromkeys(job.failed_tests if failure.passed_url else (), failure.passed_url)
        for test, url in passes.items():
            flip = Flip(sha=scrub.line(sha), at=job.ended_at, failed_url=job.url, passed_url=url)
            flips[test, failure.where].setdefault(sha, flip)
    tests = (
        FlakyTest(name=scrub.line(name), job=scrub.name(job), flips=tuple(reversed(by.values())))
        for (name, job), by in sorted(flips.items())
    )
    return tuple(sorted(tests, key=lambda test: (len(test.flips), test.flips[0].at), reverse=True))
