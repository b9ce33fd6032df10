"""action.yml and the example workflow, run by nektos/act in host mode against the stand-in.

Each run installs the Action's packages with pip. `.ci/run` provides act and a Python 3.10.
"""

import asyncio
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from bot.action.workflow import workflow_text
from tests.action.site import reply_on, report_on
from tests.harness.jobs import HEADLINE, failed

ROOT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("TEST_ACTION_TOOLS", ""), "bin")
USES = "octo/whyred@v1"
NOISE = (" git ", "WARNING: Location")
SHOW_OUTPUTS = """\
        id: whyred
      - run: printf '%s\\n' "$VERDICT" "$REPORT" > "$SHOWN"
        env:
          VERDICT: ${{ steps.whyred.outputs.verdict }}
          REPORT: ${{ steps.whyred.outputs.report }}
"""

pytestmark = pytest.mark.skipif(
    "TEST_ACTION_TOOLS" not in os.environ, reason="needs act: see .ci/action-tools"
)


@pytest.fixture
def act(site, tmp_path):
    """Runs the workflow for an event on an image like ubuntu-22.04, whose python3 is 3.10."""
    action, workspace = tmp_path / "action", tmp_path / "workspace"
    for name in ("bot", "scripts"):
        shutil.copytree(ROOT / name, action / name, ignore=shutil.ignore_patterns("__pycache__"))
    for file in (ROOT / "action.yml", *ROOT.glob("requirements-*.lock")):
        shutil.copy(file, action)
    (workspace / ".github/workflows").mkdir(parents=True)
    # act refuses `queue`, which it does not know yet. It ignores `concurrency` anyway.
    workflow = re.sub(r" +queue: .*\n", "", workflow_text(USES))
    (workspace / ".github/workflows/whyred.yml").write_text(workflow + SHOW_OUTPUTS)
    cached = tmp_path / f"act/tool_cache/Python/3.{sys.version_info.minor}.0/x64"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(sys.prefix)
    path = tmp_path / "bin"
    path.mkdir()
    (path / "python3").symlink_to(TOOLS / "python3.10")
    for name in ("bash", "sh", "env", "dirname", "mktemp", "rm"):
        (path / name).symlink_to(shutil.which(name))

    async def act(event, **variables):
        given = site.job(event).environment
        shown = tmp_path / "shown"
        shown.unlink(missing_ok=True)
        variables = {"SHOWN": shown, **variables}
        variables |= {name: given[name] for name in ("GITHUB_API_URL", "GITHUB_REPOSITORY")}
        process = await asyncio.create_subprocess_exec(
            *(TOOLS / "act", event.name, "--eventpath", given["GITHUB_EVENT_PATH"]),
            *("--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"),
            *("--local-repository", f"{USES}={action}", "--action-offline-mode"),
            *("--action-cache-path", tmp_path / "act", "--no-cache-server"),
            *("--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
            *("--secret", f"GITHUB_TOKEN={given['GITHUB_TOKEN']}"),
            *(f"--env={name}={value}" for name, value in variables.items()),
            cwd=workspace,
            env={**os.environ, "PATH": str(path), "ACT_DISABLE_VERSION_CHECK": "1"},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        printed = (await process.communicate())[0].decode()
        printed = "\n".join(
            line for line in printed.splitlines() if not any(noise in line for noise in NOISE)
        )
        assert process.returncode == 0, printed
        return printed, shown.read_text().splitlines() if shown.exists() else None

    act.cached_python = cached
    return act


async def test_a_forks_failure_is_reported_and_a_command_obeyed(act, site, github):
    pull = site.repo.open_pull(fork=True)

    printed, (verdict, report) = await act(
        github.events.workflow_run(site.repo.run(pull, [failed()]))
    )
    assert verdict == "failed", printed
    assert HEADLINE in report
    assert HEADLINE in report_on(pull)
    assert site.check(pull.head_sha).annotations

    await act(github.events.issue_comment(pull.comment("alice", "/whyred job test")))
    assert HEADLINE in reply_on(pull)


async def test_no_runner_is_started_for_its_own_runs_or_for_other_comments(act, site, github):
    own = site.repo.run("main", [failed()], workflow="whyred", event="workflow_run")
    chat = site.repo.open_pull().comment("alice", "Thanks")

    for event in (github.events.workflow_run(own), github.events.issue_comment(chat)):
        assert (await act(event))[1] is None


async def test_a_start_that_fails_leaves_the_job_green(act, site, github):
    event = github.events.workflow_run(site.repo.run(site.repo.open_pull(), [failed()]))

    printed, (verdict, _) = await act(event, PIP_NO_INDEX="1", PIP_FIND_LINKS="/nowhere")
    assert ("could not be installed" in printed, verdict) == (True, "error")

    act.cached_python.unlink()
    printed, (verdict, _) = await act(event)
    assert ("no Python 3.11 or later" in printed, verdict) == (True, "error")
