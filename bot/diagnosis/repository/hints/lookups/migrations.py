"""Point at the migration that creates or drops a table or function which the database lacks."""

from collections.abc import Iterator
from posixpath import basename

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import is_project_path, parent_of

MAX_SCRIPTS = 50

_NAME = r"(?:\w+\.)?(?P<name>\w{1,64})"
_ABSENT = (
    rf'relation "{_NAME}" does not exist',
    rf"no such table: {_NAME}",
    rf"Table '{_NAME}' doesn't exist",
    rf"The table `{_NAME}` does not exist",
    # With arguments, the function may exist and take other types.
    rf"function {_NAME}\(\) does not exist",
)
_DOWN_SECTION = Pattern(r"(?im)^-- *(?:\+\w+ |migrate:)down\b")
_QUALIFIED = r"""(?:if (?:not )?exists\s+)?(?:["`]?\w+["`]?\.)?["`]?"""


def advice_on_migration(failure: FailureContext) -> Advice | None:
    if failure.finding.assertion or not (match := failure.match(_ABSENT)):
        return None
    # `column "a" of relation "b" does not exist` is about the column.
    if " of relation " in failure.message or not any(map(_is_migration, failure.tree.paths)):
        return None
    name, snapshot = match["name"], failure.snapshot
    scripts = list(filter(_is_migration, snapshot.files_with(name) or ()))
    if len(scripts) > MAX_SCRIPTS:
        return None
    creating_script = removing_script = ""
    for path in scripts:  # Migrations run in the order of their names.
        for creates in _statements_on(name, snapshot.text(path) or ""):
            if not creates:
                removing_script = path
            elif removing_script or not creating_script:
                creating_script, removing_script = path, ""
    if not creating_script:
        return None
    if any(basename(path) in failure.excerpt_text for path in scripts):
        return None  # One of the scripts itself failed, so the order of the scripts is at fault.
    if not removing_script:
        return Advice(
            f"{code(creating_script)} creates {code(name)}. Apply it to the database that this "
            f"step uses, before {code(name)} is needed."
        )
    is_in_same_folder = parent_of(removing_script) == parent_of(creating_script)
    if removing_script == creating_script or not is_in_same_folder:
        return None
    return Advice(
        f"{code(removing_script)} drops or renames {code(name)}, and no later `.sql` file creates "
        "it. If a later migration ends its use, apply that to the database that this step uses. "
        "If not, stop using it or bring it back."
    )


def _statements_on(name: str, script: str) -> Iterator[bool]:
    """Yield True for each statement that creates `name`, and False for each that removes it."""
    down_section = _DOWN_SECTION.search(script)
    statement = Pattern(
        r"(?im)(?:(?:^|;)[ \t]*(create|drop|alter)\s+(?:\w+\s+){0,2}(?:table|view|function)"
        rf"""|rename to)\s+{_QUALIFIED}{name}\b["`]?(\s+rename to)?"""
    )
    for match in statement.finditer(script[: down_section.start()] if down_section else script):
        # A match without a verb is `RENAME TO name`, which gives another table this name.
        verb = (match[1] or "create").lower()
        if verb != "alter" or match[2]:
            yield verb == "create"


def _is_migration(path: str) -> bool:
    is_rollback = path.endswith("down.sql") or "rollback" in path
    return path.endswith(".sql") and is_project_path(path) and not is_rollback
