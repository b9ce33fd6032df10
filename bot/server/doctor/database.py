"""Whether the server could use its database. Nothing is created or changed."""

import os
from contextlib import closing
from pathlib import Path

from bot.server.doctor.verdict import Verdict
from bot.server.store.database import Database, DatabaseError
from bot.server.store.migrate import inspect_schema

_SUBJECT = "database"


def check_database(url: str) -> Verdict:
    with closing(Database(url)) as database:
        place = database.url.database or ""
        if database.is_sqlite and (verdict := _check_file(Path(place))):
            return verdict
        if not database.is_sqlite:
            place = f"PostgreSQL database {place}"
        try:
            schema = inspect_schema(database)
        except DatabaseError as error:
            remedy = "Correct DATABASE_URL" + (
                "." if database.is_sqlite else ", or start PostgreSQL."
            )
            return Verdict("fail", _SUBJECT, str(error), remedy)
    if schema.is_newer:
        seen = f"{place} was written by a newer whyred"
        return Verdict("fail", _SUBJECT, seen, "Upgrade whyred, or restore a backup.")
    if schema.current != schema.latest:
        return Verdict("ok", _SUBJECT, f"{place} will be migrated when the server starts")
    return Verdict("ok", _SUBJECT, f"{place} is up to date")


def _check_file(path: Path) -> Verdict | None:
    """Opening a file that is absent would create it, perhaps under the wrong owner."""
    if not path.parent.is_dir():
        seen = f"the folder {path.parent} does not exist"
        return Verdict("fail", _SUBJECT, seen, "Create it, or correct DATABASE_URL.")
    for needed in (path.parent, path):
        if needed.exists() and not os.access(needed, os.W_OK):
            remedy = "Give the server's user write access, or correct DATABASE_URL."
            return Verdict("fail", _SUBJECT, f"{needed} is not writable", remedy)
    if not path.exists():
        return Verdict("ok", _SUBJECT, f"{path} will be created when the server starts")
    return None
