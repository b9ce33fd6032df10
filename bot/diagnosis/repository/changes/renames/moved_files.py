"""Find the file or folder that the error misses among those that the diff moved or removed."""

from collections.abc import Iterator, Sequence
from itertools import islice
from posixpath import basename, dirname, join, normpath, splitext

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.renames.file_uses import imports_broken_by_move, uses_of_files
from bot.diagnosis.repository.changes.renames.stale_uses import (
    locations_of_uses,
    patch_of,
    reported_locations,
)
from bot.diagnosis.repository.changes.renames.written_paths import FileMove
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.code.code_text import Codebase
from bot.diagnosis.repository.code.imports import module_path, module_refers_to
from bot.diagnosis.repository.diff import ChangedFile, Edit
from bot.diagnosis.repository.messages.absences import MissingName
from bot.diagnosis.repository.messages.context import failing_line
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.tree import Tree

MAX_FILES_OF_FOLDER = 100
MAX_PATHS_IN_MESSAGE = 10

_PATH = Pattern(r"[\w./@+-]*\w[./]\w[\w./@+-]*|\b\w+file\b")
_JVM_IMPORT = Pattern(r"import (?:static )?([\w.]+)")
_SAYS_ABSENT = Pattern(
    r"(?i)exist|not (?:be )?found|no such|missing|ENOENT|did not match|not a file"
    r"|(?:not|n't|unable to|failed to) (?:find|open|read|load|stat|access|locate|resolve)"
)


def tie_to_file(
    missing: MissingName | None, subject: FailureInContext, index: DiffIndex
) -> Tie | None:
    tree = subject.snapshot.tree
    gone = [
        file for file in index.diff.files if file.removed_path and not tree.has(file.removed_path)
    ]
    if not gone:
        return None
    names = _names_of(missing, gone, subject) if missing else _paths_in_message(subject)
    for name in names:
        files = [
            file for file in gone if _refers_to(file.removed_path or "", name, missing, subject)
        ]
        if missing and (folder := _folder_named(name, files, gone, tree)):
            files = [file for file in gone if (file.removed_path or "").startswith(f"{folder}/")]
            return _tie_to_move(folder, files, subject, index)
        if len(files) == 1:
            tie = _tie_to_move(None, files, subject, index)
            failing_paths = {place.path for place in reported_locations([subject])}
            # A message may name a file for other reasons, so the code must still refer to it.
            if missing or any(use.path in failing_paths or not failing_paths for use in tie.uses):
                return tie
    return _tie_to_importer(subject, index) if missing and missing.kind == "file" else None


def _names_of(
    missing: MissingName, gone: list[ChangedFile], subject: FailureInContext
) -> Iterator[str]:
    """Yield the name that the missing thing has if it is a file or a folder."""
    place = subject.place
    if missing.kind == "file":
        yield missing.name.replace("\\\\", "/").replace("\\", "/")
    elif missing.kind == "member" and missing.owner:
        yield f"{missing.owner}.{missing.name}"  # `from package import module`
    elif place and place.line and any(language_of(file.path) == "java" for file in gone):
        # On the JVM a class has its own file, and a package its own folder.
        imported = _JVM_IMPORT.match(failing_line(subject))
        if imported and missing.name in (parts := imported[1].split(".")):
            yield "/".join(parts[: parts.index(missing.name) + 1])
        elif language_of(place.path) == "java":
            yield join(dirname(place.path), missing.name)


def _paths_in_message(subject: FailureInContext) -> Iterator[str]:
    """Yield the paths in the message that may be missing.

    The message must say that something is absent. A test can say that in any words, so for a test
    it is enough that no existing file, including the moved one, ends with the path.
    """
    finding, tree = subject.finding, subject.snapshot.tree
    says_absent = _SAYS_ABSENT.search(finding.message)
    for match in islice(_PATH.finditer(finding.message.replace("\\", "/")), MAX_PATHS_IN_MESSAGE):
        path = match[0].rstrip(".")
        if says_absent or (finding.test and not _ending_with(path, tree)):
            yield path


def _ending_with(ending: str, tree: Tree) -> list[str]:
    return [path for path in tree.named(basename(ending)) if f"/{path}".endswith(f"/{ending}")]


def _refers_to(old: str, name: str, missing: MissingName | None, subject: FailureInContext) -> bool:
    """Return whether `name`, as the message gives it, refers to the removed path `old`."""
    tree, language = subject.snapshot.tree, language_of(old)
    importer = subject.place.path if subject.place else ""
    if missing and missing.kind == "file" and missing.owner:
        importer = tree.resolve(missing.owner, subject.folder) or importer
    if language == "py" and "/" not in name and not name.endswith(".py"):
        return module_refers_to(
            importer if language_of(importer) == "py" else "-.py", name, old, tree
        )
    if missing and missing.kind != "file":
        return language == "java" and f"/{module_path(old)}".endswith(f"/{name}")
    if (
        language_of(importer) == "js"
        and tree.has(importer)
        and module_refers_to(importer, name, old, tree)
    ):
        return True
    if name.startswith("/") or name[1:2] == ":":
        inside = Tree([old, *tree.named(basename(name))]).resolve(name)
        return inside == old or (language == "js" and name.endswith(f"/{module_path(old)}"))
    if name.startswith("package:"):  # This is a Dart import.
        return f"/{old}".endswith(f"/lib/{name.partition('/')[2]}")
    if old in (normpath(join(base, name)) for base in (subject.folder, dirname(importer))):
        return True
    ending = name.lstrip("./")
    # One existing file with the same bare name is allowed, since it may be the moved file itself.
    allowed_matches = 0 if "/" in ending else 1
    if len(_ending_with(ending, tree)) > allowed_matches:
        return False
    if language == "js":
        is_module = not importer and name.startswith(".")
    else:
        is_module = language in ("rb", "rs") and language_of(importer) in (None, language)
    names = (old, module_path(old)) if is_module else (old,)
    return any(f"/{known_as}".endswith(f"/{ending}") for known_as in names)


def _folder_named(
    name: str, files: list[ChangedFile], gone: Sequence[ChangedFile], tree: Tree
) -> str | None:
    """Return the folder that `name` refers to, if none of its files is left.

    `files` are the removed files that `name` refers to, and `gone` are all the removed files.
    """
    if files:
        # A file such as `__init__.py` stands for its folder.
        folders = {module_path(file.removed_path or "") for file in files}
    else:
        path = "/" + (name if "/" in name else name.replace(".", "/")).strip("./")
        is_word = "/" not in path[1:]
        folders = {
            folder
            for folder in {parent for file in gone for parent in _parents(file.removed_path or "")}
            if path.endswith(f"/{folder}") or (not is_word and f"/{folder}".endswith(path))
        }
    if len(folders) != 1:
        return None
    folder = folders.pop()
    if tree.below(f"{folder}/"):
        return None
    inside = [file for file in gone if (file.removed_path or "").startswith(f"{folder}/")]
    return folder if len(inside) > len(files) else None


def _parents(path: str) -> Iterator[str]:
    while path := dirname(path).rstrip("/"):
        yield path


def _tie_to_move(
    folder: str | None, files: list[ChangedFile], subject: FailureInContext, index: DiffIndex
) -> Tie:
    moves = [
        FileMove(file.removed_path or "", _new_path(file, index))
        for file in files[:MAX_FILES_OF_FOLDER]
    ]
    old, new = overall_move = _move_of_folder(folder, moves) if folder else moves[0]
    reported, codebase = reported_locations([subject]), Codebase(subject.snapshot)
    word = basename(old if folder else module_path(old) or splitext(old)[0])
    # The step's other failures are included, so that all of them get the same patch.
    peer_places = reported_locations(
        subject.for_peer(peer) for peer in subject.peers if word in peer.message
    )
    first_paths = [
        place.path for place in (*reported, *peer_places, subject.finding.workflow) if place
    ]
    uses = uses_of_files(overall_move, moves, word, first_paths, subject.folder, codebase)
    places, file = locations_of_uses(uses, word, reported, codebase), files[0]
    if not new:
        edit = (
            file.edits[0]
            if file.edits and file.removed_path == file.path
            else Edit(file.path, [], 0, 0)
        )
        return Tie("symbol", "file", edit, subject=old, uses=places)
    # The edits inside a moved file are unrelated to the move, so none is shown.
    edit = Edit(moves[0].new or file.path, [], 0, 0)
    return Tie("rename", "file", edit, None, old, old, new, places, patch_of(uses, codebase))


def _move_of_folder(folder: str, moves: list[FileMove]) -> FileMove:
    """Return the folder's move. It has a new path only if its kept files all moved there alike."""
    kept = [(move.old.removeprefix(folder), move.new) for move in moves if move.new]
    destinations = {new.removesuffix(rest) if new.endswith(rest) else None for rest, new in kept}
    return FileMove(folder, destinations.pop() if len(destinations) == 1 else None)


def _new_path(file: ChangedFile, index: DiffIndex) -> str | None:
    """Return the path that the file moved to, or None if it was removed.

    Git shows a file that was moved and heavily edited as a removed file and a new one. So a new
    file with the same name and more than a third of the old lines counts as the moved file.
    """
    if file.removed_path != file.path:
        return file.path
    lines = {row.text for edit in file.edits for row in edit.removed if row.text.strip()}
    candidates = [
        other.path
        for other in index.diff.files
        if not other.removed_path
        and basename(other.path) == basename(file.path)
        and len(other.edits) == 1
        if len(other.edits[0].added) == len(other.edits[0].rows)
        and 3 * len(lines & {row.text for row in other.edits[0].added}) > len(lines)
    ]
    return candidates[0] if len(candidates) == 1 else None


def _tie_to_importer(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie the failure to a move of the failing file itself, which broke its relative imports."""
    place = subject.place
    file = index.by_path.get(place.path) if place else None
    if not place or not file or not file.removed_path or file.removed_path == file.path:
        return None
    codebase = Codebase(subject.snapshot)
    uses = imports_broken_by_move(FileMove(file.removed_path, file.path), codebase)
    if not any(place.line in (None, use.row + 1) for use in uses):
        return None
    edit, patch = Edit(file.path, [], 0, 0), patch_of(uses, codebase)
    return Tie(
        "rename", "file", edit, None, file.removed_path, file.removed_path, file.path, patch=patch
    )
