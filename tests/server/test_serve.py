"""Starting and stopping `whyred serve`, and `whyred failed` beside it."""

import json
import signal
import socket
import sqlite3
from contextlib import closing

import aiohttp
import pytest

from bot.cli import main
from bot.server.process import ServerError, ServerProcess
from tests.failing import fail_a_pull, reports, server_for
from tests.waiting import eventually


async def status_of(url):
    async with aiohttp.request("GET", url) as answer:
        return answer.status


def has_logged(server, event):
    return lambda: any(line["event"] == event for line in server.logs())


async def refusal(server):
    with pytest.raises(ServerError, match="exited with status"):
        await server.start()
    assert "Traceback" not in server.log_text()
    return await server.wait(), server.log_text()


async def test_it_does_not_start_without_its_secret_and_key(tmp_path):
    status, said = await refusal(ServerProcess(tmp_path, APP_ID=1, PRIVATE_KEY="oops"))
    assert status == 2
    assert "PRIVATE_KEY is not a PEM key" in said
    assert "WEBHOOK_SECRET is not set" in said
    assert not (tmp_path / "whyred.db").exists()


async def test_a_port_in_use_is_explained(github, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, said = await refusal(server_for(github, tmp_path, PORT=port))
    assert status == 1
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in said


async def test_an_unreachable_database_is_explained_without_its_password(github, tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2@127.0.0.1:{unanswered.getsockname()[1]}/whyred"
        status, said = await refusal(server_for(github, tmp_path, DATABASE_URL=url))
    assert status == 1
    assert "the database is unavailable" in said
    assert "hunter2" not in said


async def test_a_second_server_on_one_sqlite_file_is_refused_and_the_first_goes_on(
    github, tmp_path
):
    url = f"sqlite:///{tmp_path}/shared file%.db"
    async with server_for(github, tmp_path / "first", DATABASE_URL=url) as first:
        status, said = await refusal(server_for(github, tmp_path / "second", DATABASE_URL=url))
        assert status == 1
        assert "another whyred server is using" in said
        assert [await status_of(first.url + path) for path in ("/healthz", "/readyz")] == [200, 200]


async def test_sigterm_stops_listening_finishes_what_runs_and_exits_0(github, tmp_path):
    async with server_for(
        github, tmp_path, SHUTDOWN_TIMEOUT_SECONDS=100, GITHUB_TIMEOUT_SECONDS=100
    ) as server:
        pull, event = fail_a_pull(github)
        hold = github.faults.hold("POST", "/comments$")
        await github.deliver(event, url=server.webhook_url)
        await hold.reached.wait()
        server.send_signal(signal.SIGTERM)

        async def is_closed():
            return await github.deliver(github.events.ping(), url=server.webhook_url) == 0

        await eventually(is_closed)
        hold.release()
        assert await server.wait() == 0
    assert reports(pull)
    assert "comment" in [line["task"] for line in server.logs() if line["event"] == "task done"]


async def test_what_outlasts_the_drain_is_done_after_the_next_start(github, tmp_path):
    async with server_for(
        github, tmp_path, SHUTDOWN_TIMEOUT_SECONDS=1, GITHUB_TIMEOUT_SECONDS=100
    ) as server:
        pull, event = fail_a_pull(github)
        hold = github.faults.hold("GET", "/jobs$")
        await github.deliver(event, url=server.webhook_url)
        await hold.reached.wait()
        assert await server.stop() == 0
        assert not pull.app_comments
        server.settings["PORT"] = 0
        await server.start()
        await server.idle()
        assert reports(pull)


async def test_a_report_that_a_kill_cut_short_is_written_after_the_next_start(github, tmp_path):
    async with server_for(github, tmp_path, REPLICA_TIMEOUT_SECONDS=3000) as server:
        pull, event = fail_a_pull(github)
        hold = github.faults.hold("GET", "/comments$")
        await github.deliver(event, url=server.webhook_url)
        await hold.reached.wait()
        await server.kill()
        server.settings["PORT"] = 0
        await server.start()
        await server.idle(delayed=False)
        assert reports(pull) and len(github.downloads) == 1


async def test_work_that_failed_for_good_is_counted_listed_and_run_again(
    github, tmp_path, monkeypatch, capsys
):
    def command(*words):
        return main(["failed", *words]), "".join(capsys.readouterr())

    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path}/whyred.db")
    monkeypatch.chdir(tmp_path)
    status, said = command()
    assert (status, "does not exist" in said) == (2, True)

    async with server_for(github, tmp_path, TASK_ATTEMPTS=1) as server:
        assert command() == (0, "No failed tasks.\n")
        pull, event = fail_a_pull(github)
        github.faults.add("error", "GET", "/jobs$", times=None)
        await github.deliver(event, url=server.webhook_url)
        await server.idle()
        assert (await server.metrics())["whyred_failed_tasks"] == 1
        assert has_logged(server, "task failed for good")()
        failure = json.loads(command("--format", "json")[1])
        assert (failure["kind"], failure["delivery"]) == ("analyse", event.guid)
        assert f"{pull.repo.full_name}  run {failure['run']}\n    Unavailable" in command()[1]

        github.faults.clear()
        assert command("--retry", "nonsense")[0] == 2
        assert command("--retry", failure["id"])[0] == 0
        await github.until(lambda: reports(pull))
        assert command() == (0, "No failed tasks.\n")


async def test_old_findings_and_queue_rows_are_pruned(github, tmp_path):
    def rows():
        with closing(sqlite3.connect(tmp_path / "whyred.db")) as connection:
            return [
                connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                for table in ("runs", "workflow_status")
            ]

    async with server_for(github, tmp_path) as server:
        await github.deliver(fail_a_pull(github)[1], url=server.webhook_url)
        await server.idle()
    assert all(rows())
    async with server_for(github, tmp_path, RETENTION_DAYS=1e-9, QUEUE_RETENTION_DAYS=1e-9):
        await eventually(lambda: rows() == [0, 0])
