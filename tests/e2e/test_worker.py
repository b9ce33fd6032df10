"""The worker by itself, for what the queue never does on purpose, and for small limits."""

import asyncio
from contextlib import closing

import pytest

from bot.demo.github import StandIn
from bot.github import App
from bot.server.installations import Installations
from bot.server.metrics import Metrics
from bot.server.queue.durable import DurableQueue
from bot.server.queue.upkeep import Upkeep
from bot.server.store import turns
from bot.server.store.database import Database
from bot.server.store.migrate import migrate
from bot.server.web.events import tasks_for_delivery
from bot.server.worker import Worker, task_types
from bot.triage.analyse import job as job_module
from bot.triage.events import MalformedEvent
from bot.triage.fetch.scanner import ScanLimits, Scanner
from tests.harness.jobs import EXIT, FILES, HEADLINE, OTHER, failed, job_with, passed
from tests.harness.project import report_on


class Bench:
    def __init__(self, github, database, worker):
        self.github, self.database, self.worker = github, database, worker
        self.repo = github.repository(files=FILES)
        self.pull = self.repo.open_pull()

    async def handle(self, task):
        """The tasks that follow from one, as the queue would have them."""
        follow_ups = await self.worker.handle(task)
        return [follow_up.but(origin=task.origin, skips_queue=False) for follow_up in follow_ups]

    async def analysed(self, run):
        """The tasks that follow from a run's webhook, by kind."""
        event = self.github.events.workflow_run(run)
        [task] = tasks_for_delivery(event.name, event.payload, event.guid, 0)
        return {follow_up.kind: follow_up for follow_up in await self.handle(task)}

    async def finish(self, *tasks):
        """Do these, and whatever follows from them without delay."""
        for task in tasks:
            await self.finish(*(t for t in await self.handle(task) if not t.delay))

    async def report(self, *jobs):
        await self.finish(*(await self.analysed(self.repo.run(self.pull, jobs))).values())
        return report_on(self.pull).body

    async def frozen(self, task, method, path):
        """Begin a task, and stop it just before a write. Await the result to let it go on."""
        hold = self.github.faults.hold(method, path)
        work = asyncio.create_task(self.finish(task))
        await hold.reached.wait()
        await self.database.run(turns.release_all)  # As if its time had run out.

        async def wake():
            hold.release()
            await work

        return wake


@pytest.fixture
async def bench(database_url):
    limits = ScanLimits(log_bytes=10_000, jobs_per_run=3)
    async with (
        StandIn() as github,
        App(github.app.id, github.app.private_key, github.api_url) as app,
    ):
        with closing(Database(database_url)) as database:
            await asyncio.to_thread(migrate, database)
            queue, metrics = DurableQueue(database, task_types(())), Metrics()
            await asyncio.to_thread(queue.prepare)
            with Scanner(limits) as scanner:
                worker = Worker(
                    github=app,
                    database=database,
                    queue=queue,
                    installations=Installations(app, database, Upkeep(queue, metrics, 30)),
                    scanner=scanner,
                    metrics=metrics,
                )
                yield Bench(github, database, worker)


async def test_a_replica_that_wakes_and_doubles_the_comment_heals_it(bench):
    task = (await bench.analysed(bench.repo.run(bench.pull, [failed()])))["comment"]
    wake = await bench.frozen(task, "POST", "/comments$")
    await bench.finish(task)
    await wake()

    assert HEADLINE in report_on(bench.pull).body


async def test_a_replica_that_wakes_and_writes_an_old_report_puts_it_right(bench):
    await bench.report(failed())
    run = bench.repo.run(bench.pull, [failed(error=OTHER)])
    wake = await bench.frozen((await bench.analysed(run))["comment"], "PATCH", "/comments/")
    run.rerun([passed()])
    await bench.finish((await bench.analysed(run))["comment"])
    await wake()

    assert "CI passed" in report_on(bench.pull).body


async def test_a_replica_that_wakes_and_doubles_annotations_heals_them(bench):
    await bench.report(failed())
    run = bench.repo.run(bench.pull, [failed(error=OTHER, line=7)], workflow="Docs")
    task = (await bench.analysed(run))["check"]
    wake = await bench.frozen(task, "PATCH", "/check-runs/")
    await bench.finish(task)
    await wake()

    [check] = bench.repo.checks_at(run.head_sha)
    assert sorted(note["start_line"] for note in check.annotations) == [7, 41]


async def test_a_write_that_lands_after_its_retry_is_healed_by_a_second_look(bench):
    task = (await bench.analysed(bench.repo.run(bench.pull, [failed()])))["comment"]
    hold = bench.github.faults.hold("POST", "/comments$")
    killed = asyncio.create_task(bench.handle(task))
    await hold.reached.wait()
    killed.cancel()
    [second_look] = await bench.handle(task)
    bench.pull.comment(bench.github.app.login, report_on(bench.pull).body)

    assert second_look.delay > 0
    assert await bench.handle(second_look) == []
    assert len(bench.pull.app_comments) == 1


async def test_a_report_that_skipped_the_queue_does_not_wait_for_another_writer(bench):
    task = (await bench.analysed(bench.repo.run(bench.pull, [failed()])))["comment"]
    hold = bench.github.faults.hold("POST", "/comments$")
    writing = asyncio.create_task(bench.handle(task))
    await hold.reached.wait()

    with pytest.raises(turns.SubjectBusy):
        await bench.handle(task.but(skips_queue=True))
    waiting = asyncio.create_task(bench.handle(task))
    hold.release()

    assert await asyncio.gather(writing, waiting) == [[], []]
    assert sum(call.is_write and "/comments" in call.path for call in bench.github.requests) == 1


async def test_an_analysis_may_overlap_itself(bench):
    run = bench.repo.run(bench.pull, [failed(), failed("docs", OTHER)])
    for follow_ups in await asyncio.gather(*(bench.analysed(run) for _ in range(3))):
        await bench.finish(*follow_ups.values())

    assert "2 causes behind 2 failed jobs" in report_on(bench.pull).body
    assert len(bench.repo.check_runs) == 1


@pytest.mark.parametrize("size_told", [True, False], ids=["sized", "streamed"])
async def test_a_log_past_the_limit_is_named_and_the_rest_is_reported(bench, size_told):
    huge = job_with("huge", *["a line of ordinary output"] * 1000, EXIT)
    log = huge.log
    huge.log = log if size_told else lambda: [log]
    body = await bench.report(huge, failed())

    assert "too large to analyse" in body
    assert HEADLINE in body


async def test_jobs_past_the_limit_are_counted_and_the_rest_is_reported(bench):
    body = await bench.report(*(failed(f"test ({n})") for n in range(5)))

    assert "Not analysed: 2 failed jobs past the limit" in body
    assert HEADLINE in body
    assert len(bench.github.downloads) == 3


async def test_a_diagnosis_that_raises_is_reported_as_such_beside_the_others(
    bench, monkeypatch, capsys, caplog
):
    real = job_module.diagnose

    def diagnose(log, *, job, **options):
        if job.name == "odd":
            raise ValueError("a line of the log")
        return real(log, job=job, **options)

    monkeypatch.setattr(job_module, "diagnose", diagnose)
    body = await bench.report(failed("odd"), failed())

    assert "whyred failed while reading the log" in body
    assert HEADLINE in body
    assert "a line of the log" not in body + caplog.text + "".join(capsys.readouterr())


@pytest.mark.parametrize("broken", [None, "x", {"id": "x"}, {"id": -1}, {"id": 1 << 70}])
def test_a_malformed_event_is_refused_by_the_name_of_its_field(broken):
    payload = {
        "action": "completed",
        "installation": {"id": 1},
        "repository": {"id": 2, "full_name": "octo/shop"},
        "workflow_run": broken,
    }
    with pytest.raises(MalformedEvent, match=r"workflow_run\.id"):
        tasks_for_delivery("workflow_run", payload, "d", 0)
