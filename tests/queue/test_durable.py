import asyncio
import subprocess
import sys

from bot.github import RateLimited
from bot.work.queue import Task
from tests.waiting import eventually


async def test_an_id_is_used_once_even_after_its_task_has_finished(rig):
    rig.start()
    assert await rig.queue.enqueue(Task(kind="a"), Task(kind="b"), id="delivery")
    await rig.idle()
    assert not await rig.queue.enqueue(Task(kind="a"), Task(kind="b"), id="delivery")
    await rig.idle()
    assert sorted(rig.kinds) == ["a", "b"]


async def test_of_simultaneous_repeats_one_is_new(rig):
    answers = await asyncio.gather(*(rig.queue.enqueue(Task(kind="a"), id="x") for _ in range(10)))
    assert answers.count(True) == 1


async def test_tasks_are_stored_all_or_none_whatever_arrives_beside_them(rig):
    before, unfit, after = await asyncio.gather(
        rig.queue.enqueue(Task(kind="a"), id="1"),
        rig.queue.enqueue(Task(kind="a"), Task(kind="b", args={"x": object()}), id="2"),
        rig.queue.enqueue(Task(kind="a"), id="3"),
        return_exceptions=True,
    )
    assert (before, isinstance(unfit, Exception), after) == (True, True, True)
    assert (await rig.backlog()).waiting == 2


async def test_a_follow_up_inherits_the_context_that_it_leaves_unset(rig):
    async def handler(task):
        return [Task(kind="publish", args={"pull": 2**40}, run=8)] if task.kind == "scan" else []

    rig.start(handler)
    context = {"installation": 1, "repository": "o/r", "delivery": "d", "received_at": 5.5}
    await rig.queue.enqueue(Task(kind="scan", heavy=True, run=7, **context), id="x")
    await rig.idle()
    assert rig.seen[1] == Task(kind="publish", args={"pull": 2**40}, run=8, **context)


async def test_tasks_with_one_key_never_overlap_while_others_do(rig):
    active, peaks, both = {"a": 0, "b": 0}, [], asyncio.Event()

    async def handler(task):
        active[task.key] += 1
        peaks.append(active[task.key])
        if all(active.values()):
            both.set()
        await both.wait()
        await asyncio.sleep(0.01)
        active[task.key] -= 1

    await rig.queue.enqueue(*(Task(kind="t", key=key) for key in "aaaabbbb"), id="x")
    rig.start(handler)
    await rig.idle()
    assert peaks == [1] * 8


async def test_busy_scan_workers_hold_up_no_other_task(rig):
    release = asyncio.Event()

    async def handler(task):
        if task.heavy:
            await release.wait()

    rig.renew(workers=1, scan_workers=2)
    rig.start(handler)
    await rig.queue.enqueue(*[Task(kind="scan", heavy=True)] * 5, id="scans")
    await eventually(lambda: len(rig.seen) == 2)
    await rig.queue.enqueue(Task(kind="publish"), id="publish")
    await eventually(lambda: "publish" in rig.kinds)
    assert rig.kinds == ["scan", "scan", "publish"]
    backlog = await rig.backlog()
    assert backlog.waiting == 3
    assert 0 < backlog.age < 300
    release.set()
    await rig.idle()


async def test_a_rate_limited_task_frees_the_only_worker_and_its_key(rig):
    async def handler(task):
        if task.installation == 1:
            raise RateLimited("limited", 3000)

    rig.renew(workers=1)
    rig.start(handler)
    await rig.queue.enqueue(Task(kind="limited", key="k", installation=1), id="1")
    await eventually(lambda: rig.seen)
    await rig.queue.enqueue(Task(kind="other", key="k", installation=2), id="2")
    await eventually(lambda: "other" in rig.kinds)
    assert rig.kinds == ["limited", "other"]
    assert (await rig.backlog()).delayed == 1


async def test_an_exceptions_text_is_stored_nowhere(rig):
    async def handler(task):
        raise KeyError("a line of somebody's" + " log")

    rig.start(handler, attempts=2)
    await rig.queue.enqueue(Task(kind="t"), id="x")
    await rig.idle()
    tables = ("workflow_status", "workflow_input", "workflow_output", "operation_outputs")
    stored = str([await rig.sql(f"SELECT * FROM {{queue}}{table}") for table in tables])
    stored += str(await rig.failures())
    assert "KeyError at queue/test_durable.py" in stored
    assert "somebody" not in stored


async def test_stopping_lets_a_running_task_finish_and_starts_no_other(rig):
    release = asyncio.Event()

    async def handler(task):
        await release.wait()

    await rig.queue.enqueue(Task(kind="t", key="k"), Task(kind="t", key="k"), id="x")
    rig.start(handler)
    await eventually(lambda: rig.seen)
    asyncio.get_running_loop().call_later(0.9, release.set)
    assert await rig.queue.stop(60) == 0
    backlog = await rig.backlog()
    assert (len(rig.seen), backlog.waiting, backlog.running) == (1, 1, 0)


async def test_a_task_cut_short_by_a_stop_is_finished_by_the_next_server(rig):
    rig.start(lambda task: asyncio.Event().wait())
    await rig.queue.enqueue(Task(kind="t"), id="x")
    await eventually(lambda: rig.seen)
    assert await rig.queue.stop(0.1) == 1
    await rig.upkeep.leave()

    rig.renew()
    rig.start()
    await rig.idle()
    assert rig.kinds == ["t", "t"]
    assert await rig.failures() == []


def test_a_stored_task_with_fields_from_a_newer_release_can_be_read():
    task = Task(kind="t", args={"run": 1}, key="k")
    assert Task.from_json({**task.to_json(), "priority": 3}) == task


def test_handlers_can_import_the_queue_without_dbos():
    code = "import sys, bot.work.queue; sys.exit('dbos' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
