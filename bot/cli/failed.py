"""`whyred failed`: list the tasks that failed for good, or have the server run them again."""

import argparse
import json
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from bot.server.settings import DatabaseSettings, SettingsError
from bot.server.store import failed
from bot.server.store.database import Database, DatabaseError, DatabaseRefused
from bot.server.store.migrate import inspect_schema


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--retry",
        nargs="+",
        metavar="ID",
        help="run these tasks again; `all` stands for every one",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.epilog = "Reads DATABASE_URL as `whyred serve` does, and is safe beside a server."


def run(args: argparse.Namespace) -> int:
    try:
        with closing(Database(DatabaseSettings.load().database_url)) as database:
            _require_ours(database)
            return _retry(database, args.retry) if args.retry else _show(database, args.format)
    except (SettingsError, DatabaseError) as error:
        print(f"whyred failed: {error}", file=sys.stderr)
        return 2


def _require_ours(database: Database) -> None:
    name = database.url.database or ""
    if database.is_sqlite and not Path(name).exists():
        raise DatabaseRefused(f"{name} does not exist; set DATABASE_URL as for the server")
    schema = inspect_schema(database)
    if schema.current is None:
        raise DatabaseRefused(f"no whyred server has used the database {name}")
    if schema.is_newer:
        raise DatabaseRefused("the database was written by a newer whyred; use that release")


def _show(database: Database, format: str) -> int:
    with database.transaction() as connection:
        tasks = failed.all_failed(connection)
    for each in tasks:
        facts = {
            "id": each.id,
            "failed_at": datetime.fromtimestamp(each.failed_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            **{name: each.task.get(name) for name in ("kind", "repository", "run", "delivery")},
            "reason": each.reason,
            "retry_requested": each.retry_requested,
        }
        print(json.dumps({"schema": 1, **facts}) if format == "json" else _as_text(facts))
    if format == "text":
        print("Run them again with `whyred failed --retry all`." if tasks else "No failed tasks.")
    return 0


def _as_text(facts: dict[str, object]) -> str:
    run = facts["run"] and f"run {facts['run']}"
    marked = facts["retry_requested"] and "(will be run again)"
    parts = (facts["id"], facts["failed_at"], facts["kind"], facts["repository"], run, marked)
    lines = ("  ".join(str(part) for part in parts if part), f"    {facts['reason']}")
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _retry(database: Database, ids: list[str]) -> int:
    with database.transaction() as connection:
        known = {each.id for each in failed.all_failed(connection)}
        if unknown := sorted(set(ids) - known - {"all"}):
            print(f"whyred failed: no failed task has the id {', '.join(unknown)}", file=sys.stderr)
            return 2
        count = failed.request_retry(connection, None if "all" in ids else ids)
    print(f"Marked {count} to run again. A running server takes them up within seconds.")
    return 0
