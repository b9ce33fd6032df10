"""Today's server on the database that each release left behind."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.cli import main
from tests.failing import reports, server_for
from tests.harness.jobs import failed as failed_job
from tests.harness.project import report_on
from tests.upgrade.world import populate, stand_in

KEPT = sorted(Path(__file__).parent.glob("*.sql"))


@pytest.mark.parametrize("dump", KEPT, ids=lambda path: path.stem)
async def test_it_opens_and_the_queued_work_is_done(dump, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "whyred.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
        states = {state for (state,) in connection.execute("SELECT status FROM workflow_status")}
    assert states == {"ENQUEUED", "PENDING", "DELAYED", "SUCCESS"}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DATABASE_URL", "sqlite:///whyred.db")

    async with stand_in() as github:
        stored = dump.read_text(encoding="utf-8")
        cases = {name: case for name, case in populate(github).items() if f"{name}/shop" in stored}
        publishing, failed = cases.pop("publishing"), cases.pop("failed")
        # Its report can only come from the stored findings.
        publishing.run.job("test").log_expired = True
        async with server_for(
            github, tmp_path, RETENTION_DAYS=36_500, QUEUE_RETENTION_DAYS=36_500
        ) as server:
            await github.until(
                lambda: all(reports(case.pull, state) for state, case in cases.items())
            )
            assert await github.deliver(failed.event, url=server.webhook_url) == 202
            await server.idle(delayed=False)
            assert failed.pull.app_comments == [], "its delivery id is still known"

            reply, report = sorted(
                (each.body for each in publishing.pull.app_comments),
                key=lambda body: "<!-- whyred -->" in body,
            )
            assert "KeyError: 'publishing'" in report
            assert "<!-- whyred:reply -->" in reply

            # Every release has made this fingerprint alike, so it is still the same cause.
            pull, error = publishing.pull, "KeyError: 'publishing'"
            docs = pull.repo.run(pull, [failed_job("docs", error)], workflow="Docs")
            for event in (
                github.events.workflow_run(docs),
                github.events.issue_comment(pull.comment("alice", "/whyred")),
            ):
                await github.deliver(event, url=server.webhook_url)
                await server.idle(delayed=False)
                assert "1 cause behind 2 failed jobs" in report_on(pull).body

            assert main(["failed", "--retry", "all"]) == 0
            await github.until(lambda: reports(failed.pull, "failed"))
