"""Find the uses of a definition that kept its name but moved to another file."""

from collections.abc import Iterator

from bot.diagnosis.repository.changes.renames.stale_uses import StaleUse
from bot.diagnosis.repository.changes.renames.successors import Successor
from bot.diagnosis.repository.changes.renames.uses import RemovedName
from bot.diagnosis.repository.code.code_text import Codebase, CodeText
from bot.diagnosis.repository.code.imports import (
    Import,
    imports_in,
    module_after_move,
    module_refers_to,
)
from bot.diagnosis.repository.code.outline import depth_of
from bot.diagnosis.repository.code.scopes import qualifier_at


def uses_of_old_file(
    removed: RemovedName, destination: Successor, uses: list[StaleUse], codebase: Codebase
) -> list[StaleUse]:
    """Return those of the name's `uses` that still expect it in the old file."""
    stale: list[StaleUse] = []
    for use in uses:
        if (file := codebase.file(use.path)) is None or use.path == destination.edit.path:
            continue
        statement = next(
            (candidate for candidate in imports_in(file) if use.row in candidate.lines), None
        )
        if statement and module_refers_to(use.path, statement.module, removed.path, codebase.tree):
            module = module_after_move(
                use.path, statement.module, removed.path, destination.edit.path, codebase.tree
            )
            stale += _in_import(file, statement, use, module if destination.is_drop_in else None)
        elif not statement and (
            use.path == removed.path
            or file.language not in ("py", "js")
            or qualifier_at(file, use.row, use.column)
        ):
            stale.append(use)
    return stale


def _in_import(
    file: CodeText, statement: Import, use: StaleUse, module: str | None
) -> Iterator[StaleUse]:
    """Yield the edits that make the import take the name from `module`.

    A statement that imports other names too is split in two. If it cannot be rewritten safely,
    the use is yielded unchanged.
    """
    lines, row = file.lines, statement.row
    is_renamed = statement.names.get(use.old) != use.old
    if not module or statement.alias or (is_renamed and len(statement.names) > 1):
        yield use
    elif len(statement.names) == 1:
        yield StaleUse(use.path, row, statement.column, statement.module, module)
    elif lines[use.row][: use.column].endswith("type ") or "\\" in lines[use.row]:
        yield use
    else:
        first, last = lines[statement.lines[0]], lines[statement.lines[-1]].rstrip()
        if file.language == "py":
            added = f"{first[: depth_of(first)]}from {module} import {use.old}"
        else:
            tail = file.uncommented[row].rpartition("}")[2].rstrip()
            added = (
                f"{first.partition('{')[0]}{{ {use.old} }}{tail.replace(statement.module, module)}"
            )
        yield _without_name(lines[use.row], use)
        yield StaleUse(use.path, statement.lines[-1], len(last), "", f"\n{added}")


def _without_name(line: str, use: StaleUse) -> StaleUse:
    """Return the edit that deletes the name, with its comma, from a list of imported names."""
    left, right = line[: use.column], line[use.column + len(use.old) :]
    if right.startswith(","):
        separator = right[:2] if right[1:2].isspace() else ","
        return use._replace(old=use.old + separator, new="")
    if left.endswith(", "):
        return use._replace(column=use.column - 2, old=f", {use.old}", new="")
    return use._replace(new="")
