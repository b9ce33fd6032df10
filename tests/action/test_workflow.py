"""`whyred setup --action`, and what the Action's files must have in common with the project's."""

import json
import re
import subprocess
import sys
from pathlib import Path
from shutil import copytree

import pytest
import yaml

from bot.cli import main

ROOT = Path(__file__).parents[2]
FILE = ".github/workflows/whyred.yml"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path / "src")
    return tmp_path


def job_in(path):
    (job,) = yaml.safe_load(path.read_text())["jobs"].values()
    return job


def test_the_workflow_is_written_at_the_repositorys_root_with_least_permissions(project, capsys):
    assert main(["setup", "--action", "--uses", "octo/whyred@v1"]) == 0

    job = job_in(project / FILE)
    assert job["steps"] == [{"uses": "octo/whyred@v1"}]
    assert job["permissions"] == {
        "actions": "read",
        "checks": "write",
        "contents": "read",
        "pull-requests": "write",
    }
    assert job["concurrency"]["cancel-in-progress"] is False
    assert "secrets" not in (project / FILE).read_text()
    assert capsys.readouterr().out.count("\n") == 1


def test_a_workflow_that_was_edited_is_left_alone(project, capsys):
    assert main(["setup", "--action"]) == main(["setup", "--action"]) == 0
    (project / FILE).write_text("name: mine\n")

    assert main(["setup", "--action"]) == 2
    assert (project / FILE).read_text() == "name: mine\n"
    assert "exists already" in capsys.readouterr().err


@pytest.mark.parametrize("uses", ["whyred", "octo/whyred", "a/b@v1\n      - run: id", "a/b@v1 # x"])
def test_an_address_that_is_no_actions_is_refused(project, capsys, uses):
    assert main(["setup", "--action", "--uses", uses]) == 2
    assert "OWNER/REPO@REF" in capsys.readouterr().err
    assert not (project / ".github").exists()


def written_by_copy(copy, project):
    copytree(ROOT / "bot/action", copy / "bot/action")
    (copy / "bot/__init__.py").touch()
    code = "import sys, pathlib, bot.action.workflow as w; print(w.write_workflow(pathlib.Path(sys.argv[1])))"
    said = subprocess.check_output([sys.executable, "-S", "-c", code, project], cwd=copy, text=True)
    return job_in(project / FILE)["steps"][0]["uses"], said


@pytest.mark.parametrize(
    ("origin", "named"),
    [
        ("git@github.com:octo/whyred.git", "octo/whyred"),
        ("https://token@github.com/octo/why.red/", "octo/why.red"),
        ("https://notgithub.com/octo/whyred", "OWNER/whyred"),
    ],
)
def test_a_clone_names_its_origin_at_its_commit(project, tmp_path_factory, origin, named):
    clone = tmp_path_factory.mktemp("clone")
    (clone / "action.yml").touch()

    def git(*words):
        author = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        return subprocess.check_output(["git", *author, *words], cwd=clone, text=True).strip()

    git("init", "-q")
    git("remote", "add", "origin", origin)
    git("commit", "-q", "--allow-empty", "-m", "Begin")

    uses, said = written_by_copy(clone, project)
    assert uses == f"{named}@{git('rev-parse', 'HEAD')}"
    assert ("complete its last line" in said) == named.startswith("OWNER")


def test_an_installed_copy_names_what_pip_took_it_from(project, tmp_path_factory):
    packages = tmp_path_factory.mktemp("packages")
    (packages / "whyred-1.dist-info").mkdir()
    origin = {"url": "https://github.com/octo/whyred", "vcs_info": {"commit_id": "a" * 40}}
    (packages / "whyred-1.dist-info/direct_url.json").write_text(json.dumps(origin))

    assert written_by_copy(packages, project)[0] == f"octo/whyred@{'a' * 40}"


def test_this_repository_runs_the_example():
    example, own = job_in(ROOT / "bot/action/workflow.yml"), job_in(ROOT / FILE)
    assert own | {"steps": []} == example | {"steps": []}


def pins(name):
    return set(re.findall(r"(?m)^[\w.-]+==\S+", (ROOT / f"{name}.lock").read_text()))


def test_the_small_locks_hold_the_versions_that_are_tested():
    for name in ("action", "explain", "demo"):
        assert pins(f"requirements-{name}") <= pins("requirements-dev"), "run `make lock`"
