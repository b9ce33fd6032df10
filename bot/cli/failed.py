"""`whyred failed`: list the tasks that failed for good, or ask the server to run them again."""

import argparse
import json
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from bot.server.settings import DatabaseSettings, ServerSettingsError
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
            _require_whyred_database(database)
            if args.retry:
                return _retry(database, args.retry)
            return _print_tasks(database, args.format)
    except (ServerSettingsError, DatabaseError) as error:
        print(f"whyred failed: {error}", file=sys.stderr)
        return 2


def _require_whyred_database(database: Database) -> None:
    name = database.url.database or ""
    if database.is_sqlite and not Path(name).exists():
        raise DatabaseRefused(f"{name} does not exist; set DATABASE_URL as for the server")
    schema = inspect_schema(database)
    if schema.current is None:
        raise DatabaseRefused(f"no whyred server has used the database {name}")
    if schema.is_newer:
        raise DatabaseRefused("the database was written by a newer whyred; use that release")


def _print_tasks(database: Database, output_format: str) -> int:
    with database.transaction() as connection:
        tasks = failed.all_failed(connection)
    for failure in tasks:
        failed_at = datetime.fromtimestamp(failure.failed_at, UTC)
        fields = {
            "id": failure.id,
            "failed_at": failed_at.strftime("%Y-%m-%dT%H:%M:%SZ"),
            **{name: failure.task.get(name) for name in ("kind", "repository", "run", "delivery")},
            "reason": failure.reason,
            "retry_requested": failure.retry_requested,
        }
        print(json.dumps({"schema": 1, **fields}) if output_format == "json" else _as_text(fields))
    if output_format == "text":
        print("Run them again with `whyred failed --retry all`." if tasks else "No failed tasks.")
    return 0


def _as_text(fields: dict[str, object]) -> str:
    parts = [fields["id"], fields["failed_at"], fields["kind"], fields["repository"]]
    if fields["run"]:
        parts.append(f"run {fields['run']}")
    if fields["retry_requested"]:
        parts.append("(will be run again)")
    summary = "  ".join(str(part) for part in parts if part)
    reason = f"    {fields['reason']}"
    return f"{_mask_unprintable(summary)}\n{_mask_unprintable(reason)}"


def _mask_unprintable(line: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in line)


def _retry(database: Database, ids: list[str]) -> int:
    with database.transaction() as connection:
        known = {task.id for task in failed.all_failed(connection)}
        if unknown := sorted(set(ids) - known - {"all"}):
            print(f"whyred failed: no failed task has the id {', '.join(unknown)}", file=sys.stderr)
            return 2
        count = failed.request_retry(connection, None if "all" in ids else ids)
    print(f"Marked {count} to run again. A running server takes them up within seconds.")
    return 0
