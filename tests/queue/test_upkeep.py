import asyncio
import time
from types import SimpleNamespace

import pytest

from bot.github import Suspended
from bot.server import installations
from bot.server.queue.durable import MAX_CRASHES
from bot.server.queue.upkeep import Upkeep
from bot.server.store import failed, replicas
from bot.server.web.events import tasks_for_delivery
from bot.triage.tasks import Origin
from tests.postgres import outage
from tests.queue.probe import Probe
from tests.waiting import eventually

on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


async def claim_for(rig, replica):
    await rig.sql(
        f"UPDATE {{queue}}workflow_status SET status = 'PENDING', executor_id = '{replica}'"
    )


def with_installations(others, rig):
    github = SimpleNamespace(forget_tokens=lambda installation: None)
    own = installations.Installations(github, rig.database, rig.upkeep)

    async def handle(task):
        if not isinstance(task, installations.InstallationTask):
            return await others(task)
        await own.handle(task)
        return []

    return handle


async def stored_rows(rig):
    tables = ("workflow_status", "workflow_input", "workflow_output", "operation_outputs")
    return [len(await rig.sql(f"SELECT 1 FROM {{queue}}{table}")) for table in tables]


async def test_a_task_that_failed_for_good_can_be_run_again(rig):
    is_broken = True

    async def handler(task):
        if is_broken:
            raise KeyError

    rig.start(handler, attempts=1)
    task = Probe(name="t", value=7, origin=Origin(repository="o/r"))
    await rig.queue.enqueue(task, id="x")
    for _ in range(2):
        await rig.idle()
        [failure] = await rig.failures()
        await rig.database.run(failed.request_retry, [failure.id])
    is_broken = False
    await rig.idle()
    assert rig.seen == [task] * 3
    assert await rig.failures() == []


async def test_a_task_that_keeps_killing_the_server_is_set_aside_and_its_key_goes_on(rig):
    await rig.queue.enqueue(Probe(name="poison", key="k"), id="1")
    await rig.sql(f"UPDATE {{queue}}workflow_status SET recovery_attempts = {MAX_CRASHES + 1}")
    await rig.queue.enqueue(Probe(name="next", key="k"), id="2")
    rig.start()
    await rig.idle()
    await rig.upkeep.rescue()
    [failure] = await rig.failures()
    assert (failure.task["args"]["name"], rig.names) == ("poison", ["next"])
    assert rig.sample("whyred_tasks_total", kind="probe", outcome="failed") == 1


async def test_a_task_that_was_taken_and_then_lost_in_this_process_is_put_back(rig):
    rig.start()
    await rig.queue.enqueue(Probe(name="t", key="k", delay=3000), id="x")
    await claim_for(rig, rig.queue.replica)
    now = 0
    upkeep = Upkeep(rig.queue, rig.metrics, replica_timeout=30, clock=lambda: now)
    await upkeep.rescue()
    assert (await rig.backlog()).running == 1, "it may be about to start"
    now += 31
    await upkeep.rescue()
    await rig.idle()
    assert rig.names == ["t"]


@on_postgres
async def test_only_a_silent_replica_loses_its_tasks(rig):
    await rig.queue.enqueue(Probe(name="t"), id="x")
    await claim_for(rig, "other")
    await rig.database.run(replicas.beat, "other")
    await rig.sql("UPDATE replicas SET seen_at = seen_at + 3000")
    rig.start()
    assert await rig.upkeep.beat() >= 1
    await rig.upkeep.rescue()
    assert ((await rig.backlog()).running, rig.seen) == (1, [])

    await rig.sql("UPDATE replicas SET seen_at = 0 WHERE id = 'other'")
    await rig.idle()
    assert rig.names == ["t"]
    assert rig.sample("whyred_takeovers_total") == 1


@on_postgres
async def test_a_replica_that_was_itself_cut_off_does_not_declare_others_dead(rig):
    await rig.queue.enqueue(Probe(name="t"), id="x")
    await claim_for(rig, "other")
    rig.start()
    now = 0
    upkeep = Upkeep(rig.queue, rig.metrics, replica_timeout=300, clock=lambda: now)
    await upkeep.beat()
    now += 151
    await upkeep.rescue()
    await upkeep.beat()
    await upkeep.rescue()
    assert rig.sample("whyred_takeovers_total") == 0


@on_postgres
async def test_a_task_that_ends_during_a_database_outage_is_not_lost(rig, database_url):
    release = asyncio.Event()

    async def handler(task):
        await release.wait()
        return [Probe(name="second")] if task.name == "first" else []

    rig.start(handler)
    await rig.queue.enqueue(Probe(name="first"), id="x")
    await eventually(lambda: rig.seen)
    with outage(database_url):
        release.set()
        await eventually(lambda: rig.sample("whyred_tasks_total", kind="probe", outcome="done"))
        await asyncio.sleep(0.2)
    await rig.idle()
    assert rig.names == ["first", "second"]


async def test_pruning_deletes_finished_tasks_whole_and_keeps_the_rest(rig):
    rig.start()
    await rig.queue.enqueue(Probe(name="t"), id="old")
    await rig.idle()
    await rig.queue.enqueue(Probe(name="t", delay=3000), id="later")
    await rig.upkeep.prune(time.time() - 3000)
    assert (await stored_rows(rig))[0] == 2
    await rig.upkeep.prune(time.time() + 1)
    assert await stored_rows(rig) == [1, 1, 0, 0]
    assert (await rig.backlog()).delayed == 1


@pytest.mark.parametrize(
    ("event", "payload", "left"),
    [
        ("installation", {"action": "deleted"}, {"b/three"}),
        (
            "installation_repositories",
            {"action": "removed", "repositories_removed": [{"id": 5, "full_name": "a/one"}]},
            {"a/two", "b/three"},
        ),
    ],
)
async def test_removal_deletes_what_the_queue_remembers(rig, event, payload, left):
    async def failing(task):
        raise KeyError

    rig.start(with_installations(failing, rig), attempts=1)
    places = [(1, "a/one"), (1, "a/two"), (2, "b/three")]
    await rig.queue.enqueue(
        *(Probe(name="t", origin=Origin(installation=i, repository=r)) for i, r in places),
        id="1",
    )
    await rig.idle()
    await rig.queue.enqueue(
        *tasks_for_delivery(event, {**payload, "installation": {"id": 1}}, "d", 0), id="2"
    )
    await rig.idle()
    assert {failure.task["repository"] for failure in await rig.failures()} == left
    stored = str(await rig.sql("SELECT attributes FROM {queue}workflow_status"))
    assert {name for _, name in places if name in stored} == left


async def test_work_that_a_suspension_stopped_is_done_once_it_is_lifted(rig):
    suspended, done = {1, 2}, []

    async def handler(task):
        if task.origin.installation in suspended:
            raise Suspended("suspended")
        done.append(task.origin.installation)

    rig.start(with_installations(handler, rig), attempts=1)
    await rig.queue.enqueue(
        Probe(name="t", origin=Origin(installation=1)),
        Probe(name="t", origin=Origin(installation=2)),
        id="1",
    )
    await rig.idle()
    suspended.clear()
    lifted = tasks_for_delivery(
        "installation", {"action": "unsuspend", "installation": {"id": 1}}, "d", 0
    )
    await rig.queue.enqueue(*lifted, id="2")
    await rig.idle()
    await rig.idle()
    assert done == [1]
    assert len(await rig.failures()) == 1
