"""The server's CPU time for one failed pull request, side by side with the release's.

    git worktree add ../released 4cc22b9
    python -m benchmarks.cost ../released

Both run at once on SQLite, each with a stand-in GitHub, and get their pull requests one at
a time. Each pull request changes the line that fails. Only the server's process is counted,
from /proc, so it needs Linux.
"""

import argparse
import asyncio
import os
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.server import serving, verdict
from tests.harness.jobs import FILES, failed, numbered, passed, running, workflows

TARGET = 1
WARM_UP = 3


async def run_event(github, pull):
    await github.deliver(
        github.events.workflow_run(pull.repo.run(pull, [failed(), passed("lint")]))
    )


async def both_events(github, pull):
    run = pull.repo.run(pull, [failed(), passed("lint")])
    for name in ("lint", "test"):
        await github.deliver(github.events.workflow_job(run, name))
    await github.deliver(github.events.workflow_run(run))


async def early(github, pull):
    run = pull.repo.run(pull, [failed(), running("lint")])
    await github.deliver(github.events.workflow_job(run, "test"))
    await github.until(lambda: is_reported(pull))
    run.finish([passed("lint")])
    await github.deliver(github.events.workflow_job(run, "lint"))
    await github.deliver(github.events.workflow_run(run))


CASES = {
    "run": (run_event, "the run's event"),
    "both": (both_events, "the jobs' events too, the failed job ending last"),
    "early": (early, "the jobs' events too, reported early and again at the end"),
}


def is_reported(pull):
    return pull.app_comments and pull.repo.checks_at(pull.head_sha)


def is_final(pull):
    if not is_reported(pull):
        return False
    return "still running" not in repr([pull.app_comments, pull.repo.checks_at(pull.head_sha)])


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def spend(github, server, repository, case, pulls):
    before = cpu_seconds(server.pid)
    for _ in range(pulls):
        line = f"line_41 = rates[{len(repository.pulls)}]"
        pull = repository.open_pull(files={"shop/tax.py": numbered().replace("line_41 = 41", line)})
        await case(github, pull)
        await github.until(lambda pull=pull: is_final(pull))
    await asyncio.sleep(3)  # For what comes back later. Asking the server would cost it time.
    return cpu_seconds(server.pid) - before


async def compare(folder, other, cases, pulls):
    async with AsyncExitStack() as stack:
        sides = []
        for name, settings in (("this", {}), ("other", {"PYTHONPATH": other.resolve()})):
            github, server = await stack.enter_async_context(serving(folder / name, **settings))
            repository = github.repository(files=FILES | workflows("ci"))
            await github.deliver(github.events.workflow_run(repository.run("main", [passed()])))
            sides.append((github, server, repository))

        async def each(case, pulls):
            return await asyncio.gather(*(spend(*side, case, pulls) for side in sides))

        await each(early, WARM_UP)
        results = []
        for case, name in cases:
            ours, theirs = (seconds / pulls for seconds in await each(case, pulls))
            figure = f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms, {ours / theirs:.2f}"
            results.append(verdict(name, figure, TARGET, ours <= TARGET * theirs))
    return all(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("other", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("--pulls", type=int, default=50)
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES))
    args = parser.parse_args()
    if not (args.other / "bot/__main__.py").exists():
        parser.error(f"{args.other} is not a checkout of whyred")
    cases = [CASES[name] for name in args.only]
    with tempfile.TemporaryDirectory(prefix="whyred-cost-") as folder:
        return 0 if asyncio.run(compare(Path(folder), args.other, cases, args.pulls)) else 1


if __name__ == "__main__":
    sys.exit(main())
