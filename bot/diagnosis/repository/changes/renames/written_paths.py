"""Find where code, a script or a workflow still has the path of a moved or removed file."""

from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath, relpath, splitext
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.renames.stale_uses import StaleUse
from bot.diagnosis.repository.code.code_text import CodeText
from bot.diagnosis.repository.code.outline import words_of
from bot.diagnosis.repository.tree import Tree

_PATH = Pattern(r"[\w./@+-]+")
_AFTER_VARIABLE = Pattern(r"(?i)(?:workspace|root|root_?dir|pwd)[ })]*$")


class FileMove(NamedTuple):
    old: str
    new: str | None
    """None if the file was removed."""


def uses_as_path(file: CodeText, move: FileMove, folder: str, tree: Tree) -> Iterator[StaleUse]:
    """Yield the paths in `file` that refer to the old file. `folder` is where the step ran."""
    name = basename(move.old)
    for row in sorted({row for row, _ in file.places_of(name, in_strings=True)}):
        line = file.uncommented[row]
        for match in _PATH.finditer(line):
            written, start = match[0].rstrip("."), match.start()
            if basename(written) != name:
                continue
            if _AFTER_VARIABLE.search(line[:start] + written.partition("/")[0]) and "$" in line:
                skipped = written.find("/") + 1
                written, start = written[skipped:], start + skipped
            bases = dict.fromkeys([dirname(file.path), folder.rstrip("/"), ""])
            targets = {normpath(join(base, written)): base for base in bases}
            if any(map(tree.has, targets)):
                continue
            if "/" not in written and not _is_the_file(file, line, start, move, tree):
                continue
            if move.old in targets:
                new = move.new and written_like(written, move.new, targets[move.old])
                yield StaleUse(file.path, row, start, written, new)
            elif file.language == "dart" and line[:start].endswith("package:"):
                inside = written.partition("/")[2]
                if f"/{move.old}".endswith(f"/lib/{inside}"):
                    column = start + len(written) - len(inside)
                    yield StaleUse(file.path, row, column, inside, _new_ending(inside, move))
            elif _is_ending(written, move.old, tree):
                yield StaleUse(file.path, row, start, written, _new_ending(written, move))


def uses_as_folder(file: CodeText, move: FileMove) -> Iterator[StaleUse]:
    """Yield the uses of the old folder's path, written from the repository's root.

    A plain word that merely equals the folder's name does not count.
    """
    for row, column in file.places_of(move.old, in_strings=True):
        line = file.uncommented[row]
        left, right = line[:column].removesuffix("./"), line[column + len(move.old) :]
        is_path = "/" in move.old or right[:1] == "/" or len(left) < column
        is_text = file.language in (None, "sh") or file.bare[row][column] == " "
        starts_here = left[-1:] in ("", " ", "'", '"', "=")
        if is_path and is_text and starts_here and right[:1] not in (".", "-"):
            yield StaleUse(file.path, row, column, move.old, move.new)


def written_like(written: str, path: str, base: str) -> str:
    """Return `path` relative to `base`, with a leading `./` if `written` has one."""
    relative = relpath(f"/{path}", f"/{base}")
    return f"./{relative}" if written.startswith("./") and relative[:3] != "../" else relative


def _is_the_file(file: CodeText, line: str, column: int, move: FileMove, tree: Tree) -> bool:
    """Return whether a bare file name refers to the old file.

    It may instead be another file's name, a word of a sentence, or joined to the new folder.
    """
    name = basename(move.old)
    if set(tree.named(name)) - {move.new}:
        return False
    if (
        move.new
        and basename(move.new) == name
        and basename(dirname(move.new)) in words_of(line[:column])
    ):
        return False
    is_whole_string = {line[column - 1 : column], line[column + len(name) :][:1]} <= set("'\"`<>")
    return is_whole_string or file.language in (None, "sh", "ps1")


def _is_ending(written: str, old: str, tree: Tree) -> bool:
    """Return whether `written` is the end of the old path, and of no existing file's path.

    That is the case where the code joins a path from parts.
    """
    ending = "/" + written.lstrip("./")
    remains = any(f"/{path}".endswith(ending) for path in tree.named(basename(old)))
    return f"/{old}".endswith(ending) and bool(splitext(old)[1]) and not remains


def _new_ending(written: str, move: FileMove) -> str | None:
    """Return the replacement for the end of a path, or None if the unwritten folders changed."""
    ending = written.lstrip("./")
    unwritten = move.old.removesuffix(ending)
    if not move.new or not move.new.startswith(unwritten):
        return None
    return written.removesuffix(ending) + move.new.removeprefix(unwritten)
