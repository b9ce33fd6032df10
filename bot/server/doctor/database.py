"""Check whether the server could use its database, without creating or changing anything."""

import os
from contextlib import closing
from pathlib import Path

from bot.server.doctor.result import DoctorResult
from bot.server.store.database import Database, DatabaseError
from bot.server.store.migrate import inspect_schema

_SUBJECT = "database"


def check_database(url: str) -> DoctorResult:
    with closing(Database(url)) as database:
        name = database.url.database or ""
        if database.is_sqlite and (result := _check_file(Path(name))):
            return result
        if not database.is_sqlite:
            name = f"PostgreSQL database {name}"
        try:
            schema = inspect_schema(database)
        except DatabaseError as error:
            if database.is_sqlite:
                remedy = "Correct DATABASE_URL."
            else:
                remedy = "Correct DATABASE_URL, or start PostgreSQL."
            return DoctorResult("fail", _SUBJECT, str(error), remedy)
    if schema.is_newer:
        message = f"{name} was written by a newer whyred"
        return DoctorResult("fail", _SUBJECT, message, "Upgrade whyred, or restore a backup.")
    if schema.current != schema.latest:
        return DoctorResult("ok", _SUBJECT, f"{name} will be migrated when the server starts")
    return DoctorResult("ok", _SUBJECT, f"{name} is up to date")


def _check_file(path: Path) -> DoctorResult | None:
    """Check an SQLite file without opening it. Return None if it exists and is writable.

    Opening an absent file would create it, perhaps under the wrong owner.
    """
    if not path.parent.is_dir():
        message = f"the folder {path.parent} does not exist"
        return DoctorResult("fail", _SUBJECT, message, "Create it, or correct DATABASE_URL.")
    for needed in (path.parent, path):
        if needed.exists() and not os.access(needed, os.W_OK):
            remedy = "Give the server's user write access, or correct DATABASE_URL."
            return DoctorResult("fail", _SUBJECT, f"{needed} is not writable", remedy)
    if not path.exists():
        return DoctorResult("ok", _SUBJECT, f"{path} will be created when the server starts")
    return None
