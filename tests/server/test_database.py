import asyncio
import hashlib
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

import bot.server.worker  # noqa: F401 (with it, every table is declared)
from bot.server.metrics import Metrics
from bot.server.queue.durable import DurableQueue
from bot.server.store import failed, replicas  # noqa: F401
from bot.server.store.database import Database, DatabaseRefused, DatabaseUnavailable, metadata
from bot.server.store.migrate import (
    VERSION_TABLE,
    inspect_schema,
    locked_against_other_servers,
    migrate,
)
from bot.server.web.health import HealthEndpoints
from tests.postgres import outage


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as database:
        migrate(database)
        yield database


def test_the_migrations_make_the_tables_that_the_code_declares(database):
    with database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []
    schema = inspect_schema(database)
    assert schema.current == schema.latest


def test_a_database_from_a_newer_release_is_refused_untouched(database):
    def contents():
        if database.is_sqlite:
            database.engine.dispose()
            return hashlib.sha256(Path(database.url.database).read_bytes()).hexdigest()
        return sorted(sa.inspect(database.engine).get_table_names()), inspect_schema(database)

    with database.transaction() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
        connection.exec_driver_sql("DROP TABLE chores")
    before = contents()
    with pytest.raises(DatabaseRefused, match=r"newer whyred \(schema 9999"):
        migrate(database)
    assert contents() == before


def test_a_migration_that_fails_leaves_nothing_half_made(database_url):
    with closing(Database(database_url)) as database:
        with database.transaction() as connection:
            connection.exec_driver_sql("CREATE TABLE failed_tasks (theirs INTEGER)")
        with pytest.raises(DatabaseRefused, match="already exists"):
            migrate(database)
        assert sa.inspect(database.engine).get_table_names() == ["failed_tasks"]


async def test_work_that_raises_is_rolled_back(database):
    def work(connection):
        replicas.beat(connection, "a")
        raise KeyError

    with pytest.raises(KeyError):
        await database.run(work)
    assert await database.run(replicas.alive, 3000) == set()


async def test_one_of_many_gets_a_chore(database):
    claims = await asyncio.gather(
        *(database.run(replicas.claim_chore, "c", 3000) for _ in range(8))
    )
    assert claims.count(True) == 1
    assert await database.run(replicas.claim_chore, "c", 0)


async def test_an_outage_has_one_name_and_passes(postgres_url):
    with closing(Database(postgres_url)) as database:
        migrate(database)
        with outage(postgres_url), pytest.raises(DatabaseUnavailable) as caught:
            await database.run(replicas.beat, "a")
        assert database.url.password not in str(caught.value)
        await database.run(replicas.beat, "a")
        assert await database.run(replicas.alive, 3000) == {"a"}


async def test_a_full_disk_is_an_outage_and_a_bad_query_is_not(tmp_path):
    def fill(connection):
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        replicas.beat(connection, "x" * 100_000)

    with closing(Database(f"sqlite:///{tmp_path}/a.db")) as database:
        migrate(database)
        with pytest.raises(DatabaseUnavailable, match="full"):
            await database.run(fill)
        with pytest.raises(sa.exc.OperationalError):
            await database.run(lambda connection: connection.exec_driver_sql("SELECT * FROM no"))


async def test_what_is_deleted_from_sqlite_leaves_its_files(tmp_path):
    def on_disk():
        return any(b"leaked-secret" in path.read_bytes() for path in tmp_path.iterdir())

    with closing(Database(f"sqlite:///{tmp_path}/a.db")) as database:
        migrate(database)
        await database.run(replicas.beat, "leaked-secret")
        await database.run(replicas.leave, "leaked-secret")
        assert on_disk()
        await database.clear_journal()
        assert not on_disk()


def test_a_sqlite_file_has_one_server_under_any_of_its_names(tmp_path):
    (tmp_path / "link.db").symlink_to(tmp_path / "a.db")
    first, second = (Database(f"sqlite:///{tmp_path}/{name}.db") for name in ("a", "link"))
    with (
        locked_against_other_servers(first),
        pytest.raises(DatabaseRefused, match="another whyred server"),
        locked_against_other_servers(second),
    ):
        pass
    with locked_against_other_servers(second):
        pass


@pytest.mark.parametrize(
    ("name", "says"),
    [("absent/a.db", "does not exist"), (".", "is a folder"), ("notes.txt", "not a database")],
)
def test_a_path_that_is_no_database_is_explained(tmp_path, name, says):
    (tmp_path / "notes.txt").write_text("keep me\n" * 200)
    with (
        closing(Database(f"sqlite:///{tmp_path / name}")) as database,
        pytest.raises(DatabaseRefused, match=says),
    ):
        migrate(database)
    assert (tmp_path / "notes.txt").read_text() == "keep me\n" * 200


async def test_a_database_that_answers_but_takes_no_write_is_not_ready(database):
    await asyncio.to_thread(DurableQueue(database, ()).prepare)
    health = HealthEndpoints(database, Metrics())
    assert (await health.ready(None)).status == 200
    assert b"whyred_database_up 1" in (await health.metrics(None)).body

    read_only = "PRAGMA query_only=ON" if database.is_sqlite else "SET TRANSACTION READ ONLY"
    sa.event.listen(database.engine, "begin", lambda each: each.exec_driver_sql(read_only))

    assert (await health.ready(None)).status == 503
    assert b"whyred_database_up 0" in (await health.metrics(None)).body
