"""Keep a database that a release has written, with work in every state.

    python -m tests.upgrade.make COMMIT

Run it once for a release, and commit what it writes. Those of earlier releases stay as they are.
"""

import argparse
import asyncio
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from bot.server.process import ServerProcess
from tests.failing import server_for
from tests.upgrade.world import REASONS, populate, stand_in
from tests.waiting import eventually


async def leave_work_in(folder, release):
    async with stand_in() as github:
        cases = populate(github)
        # An analysis publishes in its own worker, so two of them are held.
        server = server_for(
            github,
            folder,
            ServerProcess,
            WORKERS=1,
            ANALYSIS_WORKERS=2,
            TASK_ATTEMPTS=1,
            PYTHONPATH=release,
        )
        async with server:
            github.webhook_url = server.webhook_url

            github.faults.add("error", "GET", "^/repos/failed/.*/jobs$", times=None)
            await github.deliver(cases["failed"].event)
            await server.idle()

            github.faults.add("primary", "GET", "^/repos/delayed/", seconds=10)
            await github.deliver(cases["delayed"].event)
            await eventually(lambda: "task postponed" in server.log_text())

            for state, method, path in (
                ("publishing", "POST", "comments"),
                ("analysing", "GET", "jobs"),
            ):
                hold = github.faults.hold(method, f"^/repos/{state}/.*/{path}$")
                await github.deliver(cases[state].event)
                await hold.reached.wait()

            for state in ("waiting", *REASONS):
                await github.deliver(cases[state].event)

            async def analyses_wait():
                depth = (await server.metrics())['whyred_queue_depth{state="waiting"}']
                done = [line["task"] for line in server.logs() if line["event"] == "task done"]
                return depth == 1 + len(REASONS) and {"command", "comment"} <= set(done)

            await eventually(analyses_wait)
            await github.deliver(
                github.events.issue_comment(
                    cases["publishing"].pull.comment("alice", "/whyred help")
                )
            )
            await server.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("commit", help="the release, as a short hash")
    commit = parser.parse_args().commit
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", commit, "bot"])
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        asyncio.run(leave_work_in(Path(folder), release))
        with closing(sqlite3.connect(Path(folder, "whyred.db"))) as connection:
            dump = "\n".join(connection.iterdump())
    kept = Path(__file__).with_name(f"{commit}.sql")
    kept.write_text(dump + "\n", encoding="utf-8")
    print(f"wrote {kept}")


if __name__ == "__main__":
    main()
