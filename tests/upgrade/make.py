"""Keep a database of this release, with work in every state: `python -m tests.upgrade.make`.

Run it once for a release, and commit what it writes. Those of earlier releases stay as they are.
"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.failing import server_for
from tests.upgrade.world import populate, stand_in
from tests.waiting import eventually


async def leave_work_in(folder):
    async with stand_in() as github:
        cases = populate(github)
        # An analysis publishes in its own worker, so two of them are held.
        server = server_for(github, folder, WORKERS=1, ANALYSIS_WORKERS=2, TASK_ATTEMPTS=1)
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

            await github.deliver(cases["waiting"].event)
            await github.deliver(
                github.events.issue_comment(
                    cases["publishing"].pull.comment("alice", "/whyred help")
                )
            )
            await server.kill()


def main():
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(leave_work_in(Path(folder)))
        with closing(sqlite3.connect(Path(folder, "whyred.db"))) as connection:
            dump = "\n".join(connection.iterdump())
    kept = Path(__file__).with_name(f"{version('whyred')}.sql")
    kept.write_text(dump + "\n", encoding="utf-8")
    print(f"wrote {kept}")


if __name__ == "__main__":
    main()
