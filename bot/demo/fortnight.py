"""The sample for `whyred trends`: two invented weeks of a shop's CI, on the stand-in GitHub."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.demo.github import FakeJob, FakePull, FakeRepository, FakeStep, StandIn
from bot.demo.github.objects import now

StepFailure = tuple[str, Sequence[str]]
"""A step's command, and what it printed."""

_TEST_JOBS = ("test (3.12)", "test (3.13)")
_JOB_MINUTES = {"lint": 1.5, "preview": 4}


def _pytest_failure(test: str, place: str, error: str) -> StepFailure:
    return "pytest", (
        f"{'=' * 29} test session starts {'=' * 30}",
        "collected 297 items",
        f"{'=' * 35} FAILURES {'=' * 35}",
        f" {test.partition('::')[2]} ".center(80, "_"),
        f"E       {error}",
        "",
        f"{place}: {error.partition(':')[0]}",
        f"{'=' * 27} short test summary info {'=' * 28}",
        f"FAILED {test} - {error}",
        f"{'=' * 23} 1 failed, 296 passed in 412.08s {'=' * 24}",
    )


_FLAKY = _pytest_failure(
    "tests/test_checkout.py::test_two_buyers_one_item",
    "shop/stock.py:88",
    "TimeoutError: the stock lock was not released",
)
_RARELY_FLAKY = _pytest_failure(
    "tests/test_mail.py::test_receipt_is_sent",
    "shop/mail.py:23",
    "ConnectionRefusedError: [Errno 111] Connection refused",
)
_REGION = _pytest_failure("tests/test_cart.py::test_total", "shop/tax.py:41", "KeyError: 'region'")
_ROUNDING = _pytest_failure(
    "tests/test_tax.py::test_rounding", "tests/test_tax.py:17", "AssertionError: 1.05 != 1.04"
)
_FORMAT = "ruff format --check", ("Would reformat: shop/cart.py", "1 file would be reformatted")
_SILENT = "./deploy-preview.sh", ("Uploading 214 files", "Waiting for the preview")
_UPSTREAM = (
    "pip install --pre -r requirements.txt",
    ("ERROR: No matching distribution found for paylink>=4.0",),
)

# The job that fails on a pull request's first push, and how, keyed by the pull request's number.
_MISTAKES = {4: ("lint", _FORMAT), 11: ("lint", _FORMAT), 15: ("test (3.13)", _ROUNDING)}
_MISTAKES |= {19: ("preview", _SILENT), 27: ("preview", _SILENT)}


def add_sample_history(github: StandIn) -> FakeRepository:
    """Create a repository with two weeks of runs, and return it.

    `main` breaks on the fifth day, and every pull request fails with it until it is fixed.
    """
    repo, rng = github.repository("octo/shop"), random.Random(7)
    start = now() - timedelta(days=14)
    for day in range(14):
        midnight = start + timedelta(days=day, hours=1)
        nightly = _job("latest", midnight, _UPSTREAM if day >= 12 else None)
        repo.run("main", [nightly], workflow="Nightly", event="schedule", at=midnight)
        for hour in sorted(rng.sample(range(3, 20, 2), 1 if day % 7 in (2, 3) else 3)):
            opened_at = midnight + timedelta(hours=hour, minutes=rng.randrange(30))
            is_broken = timedelta(days=4, hours=2) < opened_at - start < timedelta(days=5, hours=8)
            broken = dict.fromkeys(_TEST_JOBS, _REGION) if is_broken else {}
            pull = repo.open_pull(files={"README.md": f"{opened_at}\n"})
            pull.created_at = opened_at
            if mistake := _MISTAKES.get(pull.number):
                _add_ci_run(repo, pull, opened_at, dict([mistake]) | broken, rng)
                pull.push({"README.md": "Mended.\n"})
            _add_ci_run(repo, pull, opened_at + timedelta(minutes=20), broken, rng)
            pull.state, pull.closed_at = "closed", opened_at + timedelta(hours=1)
            repo.commit({"README.md": f"{opened_at}\n"})
            _add_ci_run(repo, "main", pull.closed_at, broken, rng)
    return repo


def _add_ci_run(
    repo: FakeRepository,
    pull_or_branch: FakePull | str,
    started_at: datetime,
    failing: dict[str, StepFailure],
    rng: random.Random,
) -> None:
    """Add a run in which the jobs in `failing` fail.

    If there are none, a test job sometimes fails by chance, and passes when it is run again.
    """
    roll, flaky_job = rng.random(), rng.choice(_TEST_JOBS)
    is_flaky = not failing and roll < 0.2
    if is_flaky:
        failing = {flaky_job: _FLAKY if roll < 0.15 else _RARELY_FLAKY}
    jobs = [_job(name, started_at, failing.get(name)) for name in (*_TEST_JOBS, *_JOB_MINUTES)]
    run = repo.run(pull_or_branch, jobs, at=started_at)
    if is_flaky:
        rerun_at = started_at + timedelta(minutes=25)
        run.rerun([_job(flaky_job, rerun_at, None)], at=rerun_at)


def _job(name: str, started_at: datetime, failure: StepFailure | None) -> FakeJob:
    end = started_at + timedelta(minutes=_JOB_MINUTES.get(name, 8))
    if failure is None:
        return FakeJob(name, "success", started_at=started_at, completed_at=end)
    command, output = failure
    lines = (
        "Current runner version: '2.336.0'",
        f"##[group]Run {command}",
        command,
        "shell: /usr/bin/bash -e {0}",
        "##[endgroup]",
        *output,
        "##[error]Process completed with exit code 1.",
    )
    log = "".join(f"{started_at:%Y-%m-%dT%H:%M:%S}.0000000Z {line}\n" for line in lines)
    steps = [FakeStep("Set up job"), FakeStep(f"Run {command}", "failure")]
    return FakeJob(name, log=log, steps=steps, started_at=started_at, completed_at=end)
