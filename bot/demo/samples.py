"""The bundled samples. Their logs, in `logs/`, were made for the demo."""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files

from bot.demo.github import FakeJob, FakeStep
from bot.demo.scenario import Scenario
from bot.diagnosis import Location

_STEP_OPENINGS = ("Current runner", "##[group]Run ", "Post job cleanup", "Cleaning up orphan")
_SHOP_PLACES = (
    Location("shop/tax.py", 60),
    Location("shop/cart.py", 40),
    Location("tests/test_cart.py", 30),
)
_FAIL_FAST = 'The strategy configuration was canceled because "test._3_11_ubuntu" failed'
_TIMEOUT = "The job has exceeded the maximum execution time of 20m0s"


def rename() -> Scenario:
    jobs = [
        _job(f"test ({python})", "rename-tests", "Install", "Run tests", python=python)
        for python in ("3.11", "3.12", "3.13")
    ]
    pack = _job("pack", "rename-pack", "Prepare", "Pack the shop")
    return _project_scenario("rename", [*jobs, pack], jobs)


def change() -> Scenario:
    jobs = [
        _job(f"test ({python})", "shop-tests", "Install", "Run tests", python=python)
        for python in ("3.11", "3.12", "3.13")
    ]
    jobs.append(_job("lint", "shop-format", "Install", "Check the format"))
    return _project_scenario("shop", jobs, jobs)


def vmap() -> Scenario:
    smoke = _job("smoke", "vmap", "Install", "Caption a picture")
    return Scenario(
        repository="octo/captioner",
        places=(Location("captioner/model.py", 50), Location("scripts/smoke.py", 14)),
        on_pull={"CI": [smoke]},
        on_main={"CI": [FakeJob("smoke", "success")]},
    )


def matrix() -> Scenario:
    pythons = ("3.11", "3.12", "3.13")
    tests = [
        _job(f"test ({python}, {system})", f"tests-{system}", "Install", "Run tests", python=python)
        for python in pythons
        for system in ("ubuntu", "windows")
    ]
    cancelled = [
        FakeJob(f"test ({python}, macos)", "cancelled", annotations=[_FAIL_FAST])
        for python in pythons
    ]
    docs = also_on_main()
    return replace(
        docs,
        on_pull={"CI": [*tests, *cancelled], **docs.on_pull},
        on_main={"CI": [FakeJob(job.name, "success") for job in tests + cancelled], **docs.on_main},
    )


def also_on_main() -> Scenario:
    docs = {"Docs": [_job("build", "docs", "Install", "Build the site")]}
    return Scenario(repository="octo/shop", places=_SHOP_PLACES, on_pull=docs, on_main=docs)


def timeout() -> Scenario:
    hung = _job("integration", "hang", "Install", "Run tests", conclusion="cancelled")
    jobs = [replace(hung, annotations=[_TIMEOUT, "The operation was canceled."])]
    return Scenario(repository="octo/shop", places=_SHOP_PLACES, on_pull={"CI": jobs})


def unclear() -> Scenario:
    jobs = [_job("preview", "silent", "Bundle", "Deploy the preview")]
    return Scenario(repository="octo/shop", places=_SHOP_PLACES, on_pull={"Deploy": jobs})


SAMPLES: dict[str, Callable[[], Scenario]] = {
    "rename": rename,
    "change": change,
    "vmap": vmap,
    "matrix": matrix,
    "also-on-main": also_on_main,
    "timeout": timeout,
    "unclear": unclear,
}


def _project_scenario(name: str, failed: list[FakeJob], passed_on_main: list[FakeJob]) -> Scenario:
    """Return a scenario whose source files, on main and in the pull request, are in `NAME.toml`."""
    text = files("bot.demo").joinpath(f"{name}.toml").read_text(encoding="utf-8")
    project = tomllib.loads(text)
    return Scenario(
        repository="octo/shop",
        sources=project["main"],
        changed=project["pull"],
        on_pull={"CI": failed},
        on_main={"CI": [FakeJob(job.name, "success") for job in passed_on_main]},
    )


def _job(
    name: str,
    log_name: str,
    prepare_step: str,
    failing_step: str,
    *,
    conclusion: str = "failure",
    python: str = "3.12",
) -> FakeJob:
    """Return a job with a bundled log. After checking out, it has two steps and ends in the second.

    The steps' times are taken from the log.
    """
    text = files("bot.demo").joinpath("logs", f"{log_name}.txt").read_text(encoding="utf-8")
    text = text.replace("Python 3.12", f"Python {python}")
    stamped = [line.partition(" ") for line in text.splitlines()]
    starts = [f"{time[:19]}Z" for time, _, message in stamped if message.startswith(_STEP_OPENINGS)]
    names = [
        "Set up job",
        "Check out",
        prepare_step,
        failing_step,
        "Post Check out",
        "Complete job",
    ]
    steps = [
        FakeStep(
            step,
            conclusion if step == failing_step else "success",
            started_at=start,
            completed_at=end,
        )
        for step, start, end in zip(names, starts, [*starts[1:], starts[-1]], strict=True)
    ]
    return FakeJob(name, conclusion, log=text, steps=steps)
