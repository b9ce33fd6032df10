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


class Clone:
    """A clone of whyred. Nothing is sent: a push only moves the remote branch that the clone knows."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "action.yml").touch()
        self.git("init", "-q")
        self.git("remote", "add", "origin", "https://github.com/octo/whyred")

    def git(self, *words):
        author = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        return subprocess.check_output(["git", *author, *words], cwd=self.folder, text=True).strip()

    def commit(self, pushed_to=None):
        self.git("add", "action.yml")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        if pushed_to:
            self.git("update-ref", f"refs/remotes/{pushed_to}/main", "HEAD")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def clone(tmp_path_factory):
    return Clone(tmp_path_factory.mktemp("clone"))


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
    assert job["concurrency"]["queue"] == "max", "a run that GitHub drops shows as red"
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
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", code, project], cwd=copy, text=True
    )
    return job_in(project / FILE)["steps"][0]["uses"], output


@pytest.mark.parametrize(
    ("origin", "named"),
    [
        ("git@github.com:octo/whyred.git", "octo/whyred"),
        ("https://token@github.com/octo/why.red/", "octo/why.red"),
        ("https://notgithub.com/octo/whyred", "OWNER/whyred"),
    ],
)
def test_a_clone_names_its_origin_at_its_commit(project, clone, origin, named):
    clone.git("remote", "set-url", "origin", origin)
    commit = clone.commit(pushed_to="origin")

    uses, output = written_by_copy(clone.folder, project)
    assert uses == f"{named}@{commit}"
    assert ("complete its last line" in output) == named.startswith("OWNER")
    assert "push" not in output


def test_a_commit_that_was_not_pushed_gives_way_to_the_last_that_was(project, clone):
    clone.commit(pushed_to="origin")
    pushed = clone.commit(pushed_to="origin")
    clone.commit()
    head = clone.commit()

    uses, output = written_by_copy(clone.folder, project)
    assert uses == f"octo/whyred@{pushed}"
    assert f"To use {head[:7]}, push it" in output


def test_a_commit_that_only_a_fork_has_names_the_fork(project, clone):
    clone.commit(pushed_to="origin")
    clone.git("remote", "add", "mine", "https://github.com/maria/whyred")
    head = clone.commit(pushed_to="mine")

    assert written_by_copy(clone.folder, project)[0] == f"maria/whyred@{head}"


@pytest.mark.parametrize("pushed", ["nothing", "a commit without the Action", "to another host"])
def test_with_no_commit_on_github_it_says_to_push_first(project, clone, pushed):
    if pushed == "a commit without the Action":
        clone.git("commit", "-q", "--allow-empty", "-m", "Begin")
        clone.git("update-ref", "refs/remotes/origin/main", "HEAD")
    clone.git("remote", "add", "backup", "https://git.example/octo/whyred")
    head = clone.commit(pushed_to="backup" if pushed == "to another host" else None)

    assert f"First push {head[:7]} to octo/whyred" in written_by_copy(clone.folder, project)[1]


def test_it_says_what_a_private_home_needs(project, capsys):
    assert main(["setup", "--action", "--uses", "octo/tools/whyred@v1"]) == 0
    output = capsys.readouterr().out
    assert ("If octo/tools is private" in output, "Access" in output) == (True, True)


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
