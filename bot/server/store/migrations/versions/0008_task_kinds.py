"""Stored tasks get today's kinds: each mode of `analyse` its own, and `queue.forget` `remove`.

Tasks are in two places: dbos's table of inputs, and our table of those that failed for good.
"""

import json
import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    connection = op.get_bind()
    _convert_failed_tasks(connection)
    _convert_queued_tasks(connection)


def _convert_failed_tasks(connection: sa.Connection) -> None:
    failed = sa.table("failed_tasks", sa.column("id"), sa.column("task", sa.JSON))
    for id, task in connection.execute(sa.select(failed.c.id, failed.c.task)).all():
        connection.execute(failed.update().where(failed.c.id == id).values(task=_converted(task)))


def _convert_queued_tasks(connection: sa.Connection) -> None:
    schema = None if connection.dialect.name == "sqlite" else "dbos"
    if not sa.inspect(connection).has_table("workflow_input", schema):
        return  # The database is new, and dbos makes its tables after ours.
    inputs = sa.table(
        "workflow_input", sa.column("workflow_uuid"), sa.column("inputs"), schema=schema
    )
    states = sa.table(
        "workflow_status", sa.column("workflow_uuid"), sa.column("status"), schema=schema
    )
    unfinished = sa.select(states.c.workflow_uuid).where(states.c.status != "SUCCESS")
    rows = sa.select(inputs.c.workflow_uuid, inputs.c.inputs)
    for id, text in connection.execute(rows.where(inputs.c.workflow_uuid.in_(unfinished))).all():
        call = json.loads(text)
        [stored] = call["positionalArgs"]
        stored["task"] = _converted(stored["task"])
        row = inputs.update().where(inputs.c.workflow_uuid == id)
        connection.execute(row.values(inputs=json.dumps(call)))


def _converted(task: dict[str, Any]) -> dict[str, Any]:
    kind, args = task["kind"], dict(task["args"])
    if kind == "queue.forget":
        kind = "remove"
        # It listed the repositories by name. Their ids were in a `remove` task beside it.
        if args.get("repositories") is not None:
            args = {"repositories": [], "names": args["repositories"]}
    elif kind == "analyse":
        args.pop("early", None)
        if args.pop("again", False):
            kind = "analyse-again"
            args.setdefault("asked_at", time.time())
        elif args.pop("passed", False):
            kind = "record-pass"
        elif "job" in args:
            kind = "analyse-job"
        elif "pull" in args:
            kind = "analyse-missed"
    return {**task, "kind": kind, "args": args}
