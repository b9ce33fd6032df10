"""The migration of the tasks that earlier releases stored, on each kind of database."""

import json
from contextlib import closing

import pytest
import sqlalchemy as sa

from bot.server.installations import RemoveRepositories
from bot.server.queue.durable import DurableQueue
from bot.server.store import failed
from bot.server.store.database import Database
from bot.server.store.migrate import migrate
from bot.server.worker import task_types
from bot.triage import tasks

RUN = {"run": 5, "attempt": 2}
CONVERSIONS = [
    ("analyse", {**RUN, "workflow": "CI"}, tasks.AnalyseRun(**RUN, workflow="CI")),
    ("analyse", {**RUN, "passed": True}, tasks.RecordPass(**RUN)),
    (
        "analyse",
        {**RUN, "early": True, "job": 6, "tries": 1},
        tasks.AnalyseJob(**RUN, job=6, tries=1),
    ),
    ("analyse", {**RUN, "pull": 3}, tasks.AnalyseMissedRun(**RUN, pull=3)),
    (
        "analyse",
        {**RUN, "again": True, "early": True, "asked_at": 7.5, "pull": 3},
        tasks.AnalyseAgain(**RUN, asked_at=7.5, pull=3),
    ),
    ("comment", {"pull": 3}, tasks.PublishComment(pull=3)),
    ("queue.forget", {"repositories": None}, RemoveRepositories()),
    (
        "queue.forget",
        {"repositories": ["o/r"]},
        RemoveRepositories(repositories=(), names=("o/r",)),
    ),
]


@pytest.fixture
def old_queue(database_url):
    """A queue on a database with the schema of 4cc22b9."""
    with closing(Database(database_url)) as database:
        migrate(database, revision="0005")
        queue = DurableQueue(database, task_types(()))
        queue.prepare()
        yield queue


def migrated(queue, old_tasks):
    """Store each as a queued and as a failed task, migrate, and read both kinds back."""
    database = queue.database
    inputs = "workflow_input" if database.is_sqlite else "dbos.workflow_input"
    context = {"installation": 1, "repository": None, "run": None, "delivery": "d"}
    with database.transaction() as connection:
        queue.store(connection, "x", [tasks.PublishComment(pull=1)] * len(old_tasks))
        ids = sorted(connection.scalars(sa.text(f"SELECT workflow_uuid FROM {inputs}")))
        for id, (kind, args) in zip(ids, old_tasks, strict=True):
            task = {"kind": kind, "args": args, "heavy": False, "received_at": 1.5, **context}
            call = json.dumps({"namedArgs": {}, "positionalArgs": [{"task": task, "failures": 0}]})
            update = sa.text(f"UPDATE {inputs} SET inputs = :call WHERE workflow_uuid = :id")
            connection.execute(update, {"call": call, "id": id})
            failed.record(connection, id, task, "a reason")

    migrate(database)

    with database.transaction() as connection:
        calls = dict(
            connection.execute(sa.text(f"SELECT workflow_uuid, inputs FROM {inputs}")).all()
        )
        failures = {failure.id: failure.task for failure in failed.all_failed(connection)}
    return (
        [queue.read(json.loads(calls[id])["positionalArgs"][0]) for id in ids],
        [queue.read({"task": failures[id], "failures": 0}) for id in ids],
    )


def test_queued_and_failed_tasks_become_todays(old_queue):
    origin = tasks.Origin(installation=1, delivery="d", received_at=1.5)
    expected = [task.but(origin=origin) for *_, task in CONVERSIONS]

    assert migrated(old_queue, [(kind, args) for kind, args, _ in CONVERSIONS]) == (expected,) * 2


def test_a_request_to_read_again_that_has_no_time_is_given_one(old_queue):
    [task], _ = migrated(old_queue, [("analyse", {**RUN, "again": True})])

    assert isinstance(task, tasks.AnalyseAgain)
    assert task.asked_at > 0
