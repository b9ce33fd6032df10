"""Whole logs of small projects, each with a remedy that is easy to get wrong."""

from pathlib import Path

import pytest

from bot.diagnosis import diagnose
from tests.remedy.project import Project

UGLY = "def soak(minutes):\n    hours = divmod( minutes,60 )\n    return hours\n"


def first_finding(name):
    return diagnose((Path(__file__).parent / "cases" / f"{name}.log").read_bytes()).findings[0]


@pytest.mark.parametrize(
    ("name", "formatter", "fix"),
    [
        ("formatter-diff", "ruff format", "ruff format --no-cache kiln"),
        ("formatter-check", "ruff format", "ruff format --no-cache kiln"),
        ("step-changed-files", "black", "black -q kiln"),
    ],
)
def test_the_log_holds_the_fix(tmp_path, name, formatter, fix):
    found = first_finding(name)
    assert found.fix == fix
    assert formatter in found.hint and "commit" in found.hint
    project = Project(tmp_path, {"kiln/soak.py": UGLY})
    assert project.run("git apply", given=found.patch).returncode == 0
    assert (tmp_path / "kiln/soak.py").read_text() == UGLY.replace(
        "( minutes,60 )", "(minutes, 60)"
    )


def test_a_module_that_an_isolated_build_lacks_is_not_just_to_be_installed():
    assert "--no-build-isolation" in first_finding("build-isolation-hint").hint


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("subfolder-reproduce", "cd packages/clay && pytest tests/test_mix.py::test_water"),
        ("unittest-as-script", "python test/test_peep.py Peep.test_open"),
    ],
)
def test_the_command_runs_from_the_root(name, command):
    assert first_finding(name).reproduce == command


def test_the_option_that_keeps_a_tool_from_editing_is_kept():
    found = first_finding("option-lost-from-command")
    assert found.reproduce == "ruff check --no-fix kiln/cones.py"


def test_a_script_that_discards_work_is_not_offered():
    found = first_finding("script-discards-work")
    assert (found.headline, found.reproduce) == ("KeyError: 'bisque'", None)
