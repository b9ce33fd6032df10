"""The sample for `whyred trends`: two invented weeks of a shop's CI, on the stand-in GitHub."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.demo.github import FakeJob, FakePull, FakeRepository, FakeStep, StandIn
from bot.demo.github.objects import now

Failure = tuple[str, Sequence[str]]
"""A step's command, and what it printed."""

_TESTS = ("test (3.12)", "test (3.13)")
_MINUTES = {"lint": 1.5, "preview": 4}


def _pytest(test: str, place: str, error: str) -> Failure:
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


_FLAKY = _pytest(
    "tests/test_checkout.py::test_two_buyers_one_item",
    "shop/stock.py:88",
    "TimeoutError: the stock lock was not released",
)
_RARELY_FLAKY = _pytest(
    "tests/test_mail.py::test_receipt_is_sent",
    "shop/mail.py:23",
    "ConnectionRefusedError: [Errno 111] Connection refused",
)
_REGION = _pytest("tests/test_cart.py::test_total", "shop/tax.py:41", "KeyError: 'region'")
_ROUNDING = _pytest(
    "tests/test_tax.py::test_rounding", "tests/test_tax.py:17", "AssertionError: 1.05 != 1.04"
)
_FORMAT = "ruff format --check", ("Would reformat: shop/cart.py", "1 file would be reformatted")
_SILENT = "./deploy-preview.sh", ("Uploading 214 files", "Waiting for the preview")
_UPSTREAM = (
    "pip install --pre -r requirements.txt",
    ("ERROR: No matching distribution found for paylink>=4.0",),
)

# By the pull request's number.
_MISTAKES = {4: ("lint", _FORMAT), 11: ("lint", _FORMAT), 15: ("test (3.13)", _ROUNDING)}
_MISTAKES |= {19: ("preview", _SILENT), 27: ("preview", _SILENT)}


def fortnight(github: StandIn) -> FakeRepository:
    """`main` breaks on the fifth day, which hits every pull request until it is mended."""
    repo, dice = github.repository("octo/shop"), random.Random(7)
    start = now() - timedelta(days=14)
    for day in range(14):
        midnight = start + timedelta(days=day, hours=1)
        nightly = _job("latest", midnight, _UPSTREAM if day >= 12 else None)
        repo.run("main", [nightly], workflow="Nightly", event="schedule", at=midnight)
        for hour in sorted(dice.sample(range(3, 20, 2), 1 if day % 7 in (2, 3) else 3)):
            at = midnight + timedelta(hours=hour, minutes=dice.randrange(30))
            is_broken = timedelta(days=4, hours=2) < at - start < timedelta(days=5, hours=8)
            broken = dict.fromkeys(_TESTS, _REGION) if is_broken else {}
            pull = repo.open_pull(files={"README.md": f"{at}\n"})
            pull.created_at = at
            if mistake := _MISTAKES.get(pull.number):
                _ci(repo, pull, at, dict([mistake]) | broken, dice)
                pull.push({"README.md": "Mended.\n"})
            _ci(repo, pull, at + timedelta(minutes=20), broken, dice)
            pull.state, pull.closed_at = "closed", at + timedelta(hours=1)
            repo.commit({"README.md": f"{at}\n"})
            _ci(repo, "main", pull.closed_at, broken, dice)
    return repo


def _ci(
    repo: FakeRepository,
    on: FakePull | str,
    at: datetime,
    failing: dict[str, Failure],
    dice: random.Random,
) -> None:
    """A flaky failure is run again, and passes."""
    luck, unlucky = dice.random(), dice.choice(_TESTS)
    is_flaky = not failing and luck < 0.2
    if is_flaky:
        failing = {unlucky: _FLAKY if luck < 0.15 else _RARELY_FLAKY}
    jobs = [_job(name, at, failing.get(name)) for name in (*_TESTS, *_MINUTES)]
    run = repo.run(on, jobs, at=at)
    if is_flaky:
        again = at + timedelta(minutes=25)
        run.rerun([_job(unlucky, again, None)], at=again)


def _job(name: str, at: datetime, failure: Failure | None) -> FakeJob:
    end = at + timedelta(minutes=_MINUTES.get(name, 8))
    if failure is None:
        return FakeJob(name, "success", started_at=at, completed_at=end)
    command, printed = failure
    lines = (
        "Current runner version: '2.336.0'",
        f"##[group]Run {command}",
        command,
        "shell: /usr/bin/bash -e {0}",
        "##[endgroup]",
        *printed,
        "##[error]Process completed with exit code 1.",
    )
    log = "".join(f"{at:%Y-%m-%dT%H:%M:%S}.0000000Z {line}\n" for line in lines)
    steps = [FakeStep("Set up job"), FakeStep(f"Run {command}", "failure")]
    return FakeJob(name, log=log, steps=steps, started_at=at, completed_at=end)
