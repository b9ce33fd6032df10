import asyncio
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.server.store.pulls import Pulls
from bot.server.store.runs import Runs
from bot.server.store.tables import metadata
from bot.triage.records import Link
from tests.store.records import CAUSE, FINDING, NEIGHBOUR, SHA, run, save


def test_the_migrations_build_the_tables_that_the_queries_use(database):
    def ours(name, kind, _parents):
        return kind != "table" or name in metadata.tables

    with database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, metadata) == []


async def test_a_run_comes_back_as_it_was_saved(runs):
    first, second = run(), run(attempt=2, outcome="passed")
    await save(runs, second, first)

    assert await runs.attempts(first.id) == await runs.at(SHA) == [first, second]


async def test_saving_again_replaces_the_attempt_even_from_two_sides_at_once(runs):
    await save(runs, run())
    newer = run(job_name="renamed")
    await asyncio.gather(*(save(runs, newer) for _ in range(6)))

    assert await runs.at(SHA) == [newer]


async def test_any_name_can_be_stored(runs):
    await save(runs, run(job_name="a\0b\ud800", workflow="c\0", branch="'; --\0"))

    [stored] = await runs.at(SHA)
    assert (stored.jobs[0].name, stored.workflow) == ("a\ufffdb?", "c\ufffd")


async def test_a_commit_also_has_the_runs_linked_to_it(runs, pulls):
    queued = run(1, sha="b" * 40)
    await save(runs, queued)
    await runs.link([Link(run_id=1, pull=3, head_sha=SHA)])
    await runs.link([Link(run_id=1, pull=3, head_sha="c" * 40)])

    assert await runs.at(SHA) == [queued]
    assert await runs.at("c" * 40) == []


async def test_the_latest_on_a_branch_is_trusted_and_has_a_result(runs):
    wanted = run(2, attempt=2, outcome="passed", trusted=True)
    await save(runs, wanted, run(2, trusted=True), run(1, attempt=3, trusted=True))
    await save(runs, run(3), run(4, outcome="silent", trusted=True))
    await save(runs, run(5, trusted=True, workflow_id=2), run(6, trusted=True, branch="other"))

    assert await runs.history("main", 1, 1) == [wanted]


@pytest.mark.parametrize(
    ("red", "green", "is_flake"),
    [
        (run(1), run(1, 2, "passed"), True),
        (run(1, trusted=True), run(2, 1, "passed", trusted=True), True),
        (run(1), run(2, 1, "passed"), False),
        (run(1, 2), run(1, 1, "passed"), False),
        (run(1, trusted=True), run(2, 1, "passed", trusted=True, sha="b" * 40), False),
        (run(1), run(1, 2, "passed", job_name="other"), False),
        (run(1, started_at=1), run(1, 2, "passed"), False),
    ],
    ids=["re-run", "schedule", "other merge", "order", "commit", "job", "age"],
)
async def test_a_flake_failed_and_then_passed_on_one_commit(runs, red, green, is_flake):
    await save(runs, red, green)

    found = await runs.flakes([CAUSE], since=50)
    assert [flake.url for flake in found] == [green.jobs[0].url] * is_flake
    assert await runs.flakes(["another"], since=50) == []


async def test_a_forgotten_run_cannot_be_saved_until_it_is_allowed_again(runs, pulls):
    linked, unheard_of, other = run(1, sha="b" * 40), run(2), run(3)
    await save(runs, linked, other)
    await runs.link([Link(run_id=1, pull=9, head_sha=linked.sha)])

    assert await pulls.forget(9, [unheard_of]) == [SHA, linked.sha]
    await save(runs, linked, unheard_of)
    assert await runs.attempts(1) == [replace(linked, outcome="forgotten", jobs=())]
    assert await runs.at(SHA) == [replace(unheard_of, outcome="forgotten", jobs=()), other]

    await pulls.allow_again([1])
    await save(runs, linked)
    assert await runs.attempts(1) == [linked]


async def test_another_repository_sees_none_of_it(database, runs):
    red = run(1, trusted=True)
    await save(runs, red, run(1, 2, "passed", trusted=True))
    theirs = Runs(database, NEIGHBOUR)
    await Pulls(database, NEIGHBOUR).forget(1, [])

    assert await theirs.at(SHA) == await theirs.attempts(1) == []
    assert await theirs.flakes([CAUSE], since=0) == []
    assert await theirs.history("main", 1, 5) == []
    assert await theirs.reports_near(red) == (False, False)
    assert await runs.reports_near(red) == (False, True)


async def test_a_report_does_not_read_the_repositorys_whole_past(database, runs):
    if not database.is_sqlite:
        pytest.skip("PostgreSQL plans by statistics")

    async def steps_of_a_report():
        steps = []
        with database.transaction() as connection:
            connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        await runs.at(SHA)
        assert await runs.flakes([CAUSE], since=50)
        return len(steps)

    await save(runs, run(1), run(1, 2, "passed"))
    alone = await steps_of_a_report()
    await save(runs, *(run(n, outcome="passed", sha=f"{n:040}") for n in range(2, 200)))

    assert await steps_of_a_report() < 1.5 * alone


async def test_a_harmful_command_that_was_stored_is_not_given_back(runs):
    harmful = replace(FINDING, reproduce="git restore .", fix="make deploy")
    harmless = replace(FINDING, reproduce="pytest tests/test_tax.py", fix="black .")
    [job] = run().jobs
    diagnosis = replace(job.diagnosis, findings=(harmful, harmless))
    await save(runs, run(jobs=(replace(job, diagnosis=diagnosis),)))

    [stored] = await runs.at(SHA)

    assert stored.jobs[0].diagnosis.findings == (FINDING, harmless)
