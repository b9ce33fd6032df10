import asyncio

from bot.github import RateLimited
from bot.triage.tasks import Origin
from tests.queue.probe import Probe, Scan
from tests.waiting import eventually


async def test_an_id_is_used_once_even_after_its_task_has_finished(rig):
    rig.start()
    assert await rig.queue.enqueue(Probe(name="a"), Probe(name="b"), id="delivery")
    await rig.idle()
    assert not await rig.queue.enqueue(Probe(name="a"), Probe(name="b"), id="delivery")
    await rig.idle()
    assert sorted(rig.names) == ["a", "b"]


async def test_of_simultaneous_repeats_one_is_new(rig):
    answers = await asyncio.gather(*(rig.queue.enqueue(Probe(name="a"), id="x") for _ in range(10)))
    assert answers.count(True) == 1


async def test_tasks_are_stored_all_or_none_whatever_arrives_beside_them(rig):
    before, unfit, after = await asyncio.gather(
        rig.queue.enqueue(Probe(name="a"), id="1"),
        rig.queue.enqueue(Probe(name="a"), Probe(name="b", value=object()), id="2"),
        rig.queue.enqueue(Probe(name="a"), id="3"),
        return_exceptions=True,
    )
    assert (before, isinstance(unfit, Exception), after) == (True, True, True)
    assert (await rig.backlog()).waiting == 2


async def test_a_follow_up_has_the_origin_of_the_task_that_made_it(rig):
    async def handler(task):
        return [Probe(name="publish", value=2**40)] if task.name == "scan" else []

    rig.start(handler)
    origin = Origin(
        installation=1, repository_id=2, repository="o/r", run=7, delivery="d", received_at=5.5
    )
    await rig.queue.enqueue(Scan(name="scan", origin=origin), id="x")
    await rig.idle()
    assert rig.seen[1] == Probe(name="publish", value=2**40, origin=origin)


async def test_of_equal_tasks_that_are_deduplicated_only_the_first_is_stored(rig):
    for number in range(20):
        tasks = Probe(deduplicated=True), Probe(deduplicated=True, value="other")
        assert await rig.queue.enqueue(*tasks, id=str(number))
    # The window may have ended meanwhile, but only once.
    assert 2 <= (await rig.backlog()).waiting <= 4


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

    await rig.queue.enqueue(*(Probe(name="t", key=key) for key in "aaaabbbb"), id="x")
    rig.start(handler)
    await rig.idle()
    assert peaks == [1] * 8


async def test_busy_scan_workers_hold_up_no_other_task(rig):
    release = asyncio.Event()

    async def handler(task):
        if task.reads_logs:
            await release.wait()

    scans = [Scan(name="scan", origin=Origin(installation=number)) for number in range(5)]
    rig.renew(workers=1, scan_workers=2)
    rig.start(handler)
    await rig.queue.enqueue(*scans, id="scans")
    await eventually(lambda: len(rig.seen) == 2)
    await rig.queue.enqueue(Probe(name="publish"), id="publish")
    await eventually(lambda: "publish" in rig.names)
    assert rig.names == ["scan", "scan", "publish"]
    backlog = await rig.backlog()
    assert backlog.waiting == 3
    assert 0 < backlog.age < 300
    release.set()
    await rig.idle()


async def test_a_rate_limited_task_frees_the_only_worker_and_its_key(rig):
    async def handler(task):
        if task.name == "limited":
            raise RateLimited("limited", 3000)

    rig.renew(workers=1)
    rig.start(handler)
    await rig.queue.enqueue(Probe(name="limited", key="k", origin=Origin(installation=1)), id="1")
    await eventually(lambda: rig.seen)
    await rig.queue.enqueue(Probe(name="other", key="k", origin=Origin(installation=1)), id="2")
    await eventually(lambda: "other" in rig.names)
    assert rig.names == ["limited", "other"]
    assert (await rig.backlog()).delayed == 1


async def test_an_exceptions_text_is_stored_nowhere(rig):
    async def handler(task):
        raise KeyError("a line of somebody's" + " log")

    rig.start(handler, attempts=2)
    await rig.queue.enqueue(Probe(name="t"), id="x")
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

    await rig.queue.enqueue(Probe(name="t", key="k"), Probe(name="t", key="k"), id="x")
    rig.start(handler)
    await eventually(lambda: rig.seen)
    asyncio.get_running_loop().call_later(0.3, release.set)
    assert await rig.queue.stop(60) == 0
    backlog = await rig.backlog()
    assert (len(rig.seen), backlog.waiting, backlog.running) == (1, 1, 0)


async def test_a_task_cut_short_by_a_stop_is_finished_by_the_next_server(rig):
    rig.start(lambda task: asyncio.Event().wait())
    await rig.queue.enqueue(Probe(name="t"), id="x")
    await eventually(lambda: rig.seen)
    assert await rig.queue.stop(0.1) == 1
    await rig.upkeep.leave()

    rig.renew()
    rig.start()
    await rig.idle()
    assert rig.names == ["t", "t"]
    assert await rig.failures() == []
