import asyncio
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.server.store.repository import DatabaseStore
from bot.server.store.tables import metadata
from bot.triage.records import Link
from tests.store.records import CAUSE, FINDING, NEIGHBOUR, SHA, run, save


def test_the_migrations_build_the_tables_that_the_queries_use(database):
    def ours(name, kind, _parents):
        return kind != "table" or name in metadata.tables

    with database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, metadata) == []


async def test_saving_again_replaces_the_attempt_even_from_two_sides_at_once(store):
    await save(store, run())
    newer = run(job_name="renamed")
    await asyncio.gather(*(save(store, newer) for _ in range(6)))

    assert await store.runs_at(SHA) == [newer]


async def test_any_name_can_be_stored(store):
    await save(store, run(job_name="a\0b\ud800", workflow="c\0", branch="'; --\0"))

    [stored] = await store.runs_at(SHA)
    assert (stored.jobs[0].name, stored.workflow) == ("a\ufffdb?", "c\ufffd")


async def test_a_forgotten_run_cannot_be_saved_until_it_is_allowed_again(store):
    linked, unheard_of, other = run(1, sha="b" * 40), run(2), run(3)
    await save(store, linked, other)
    await store.save_links([Link(run_id=1, pull=9, head_sha=linked.sha)])

    assert await store.forget(9, [unheard_of]) == [SHA, linked.sha]
    await save(store, linked, unheard_of)
    assert await store.attempts(1) == [replace(linked, outcome="forgotten", jobs=())]
    assert await store.runs_at(SHA) == [replace(unheard_of, outcome="forgotten", jobs=()), other]

    await store.allow_again([1])
    await save(store, linked)
    assert await store.attempts(1) == [linked]


async def test_another_repository_sees_none_of_it(database, store):
    red = run(1, trusted=True)
    await save(store, red, run(1, 2, "passed", trusted=True))
    theirs = DatabaseStore(database, NEIGHBOUR)
    await DatabaseStore(database, NEIGHBOUR).forget(1, [])

    assert await theirs.runs_at(SHA) == await theirs.attempts(1) == []
    assert await theirs.job_results([CAUSE], since=0) == []
    assert await theirs.branch_history("main", 1, 5) == []
    assert await theirs.reports_affected_by(red) == (False, False)
    assert await store.reports_affected_by(red) == (False, True)


async def test_a_report_does_not_read_the_repositorys_whole_past(database, store):
    if not database.is_sqlite:
        pytest.skip("PostgreSQL plans by statistics")

    async def steps_of_a_report():
        steps = []
        with database.transaction() as connection:
            connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        await store.runs_at(SHA)
        assert await store.job_results([CAUSE], since=50)
        return len(steps)

    await save(store, run(1), run(1, 2, "passed"))
    alone = await steps_of_a_report()
    await save(store, *(run(n, outcome="passed", sha=f"{n:040}") for n in range(2, 200)))

    assert await steps_of_a_report() < 1.5 * alone


async def test_many_runs_on_one_commit_cost_no_work_for_each_pair_of_them(database, store):
    if not database.is_sqlite:
        pytest.skip("the steps are counted by SQLite")

    async def steps_with_runs_up_to(first, last):
        outcomes = {n: "failed" if n % 2 else "passed" for n in range(first, last + 1)}
        await save(store, *(run(n, outcome=o, trusted=True) for n, o in outcomes.items()))
        steps = []
        with database.transaction() as connection:
            connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        assert len(await store.job_results([CAUSE], since=50)) == last
        return len(steps)

    few = await steps_with_runs_up_to(1, 20)
    assert await steps_with_runs_up_to(21, 80) < 5 * few


async def test_a_harmful_command_that_was_stored_is_not_given_back(store):
    harmful = replace(FINDING, reproduce="git restore .", fix="make deploy")
    harmless = replace(FINDING, reproduce="pytest tests/test_tax.py", fix="black .")
    [job] = run().jobs
    diagnosis = replace(job.diagnosis, findings=(harmful, harmless))
    await save(store, run(jobs=(replace(job, diagnosis=diagnosis),)))

    [stored] = await store.runs_at(SHA)

    assert stored.jobs[0].diagnosis.findings == (FINDING, harmless)
