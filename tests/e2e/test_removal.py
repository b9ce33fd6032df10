"""Uninstalling, or removing a repository, deletes its data."""

from bot.server.store import tables
from tests.harness.jobs import download_failed, failed
from tests.harness.project import ON_SERVER, report_on

pytestmark = ON_SERVER

TABLES = ["repositories"] + [
    name
    for name, table in tables.metadata.tables.items()
    # No model is asked here.
    if "repository_id" in table.c and name != "model_calls"
]


def tables_in_use(project):
    return [table for table in TABLES if project.rows(table)]


async def fill(project):
    pull = project.open_pull()
    project.configure("retry: true")
    await project.run(pull, download_failed())
    await project.say(pull, "/whyred unmute")
    assert tables_in_use(project) == TABLES


async def test_removing_a_repository_deletes_its_data_alone(shop):
    neighbour = shop.beside("warehouse")
    await fill(shop)
    await fill(neighbour)
    await shop.deliver(shop.github.events.installation_repositories(shop.repo))

    assert tables_in_use(shop) == []
    assert tables_in_use(neighbour) == TABLES


async def test_uninstalling_deletes_the_data_of_every_repository(shop):
    neighbour = shop.beside("warehouse")
    await fill(shop)
    await fill(neighbour)
    await shop.deliver(shop.github.events.installation(shop.repo.installation, "deleted"))

    assert tables_in_use(shop) == tables_in_use(neighbour) == []


async def test_an_event_that_comes_after_the_removal_stores_nothing(shop):
    pull = shop.open_pull()
    late = shop.github.events.workflow_run(shop.repo.run(pull, [failed()]))
    await shop.deliver(shop.github.events.installation(shop.repo.installation, "deleted"))
    await shop.deliver(late)

    assert tables_in_use(shop) == []
    assert report_on(pull) is None


async def test_an_analysis_that_was_under_way_stores_nothing(shop):
    github = shop.github
    run = shop.repo.run("main", [failed()])
    hold = github.faults.hold("GET", f"/jobs/{run.job('test').id}/logs", applied=True)
    await github.deliver(github.events.workflow_run(run))
    await hold.reached.wait()
    await github.deliver(github.events.installation_repositories(shop.repo))
    await github.until(lambda: not shop.rows("repositories"))
    hold.release()
    await shop.settle()

    assert tables_in_use(shop) == []
