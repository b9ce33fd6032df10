"""Find the edit that renamed, moved or removed what the error reports as missing."""

from posixpath import basename

from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.index.removals import NameBinding
from bot.diagnosis.repository.changes.renames.keys import tie_to_key
from bot.diagnosis.repository.changes.renames.moved_definitions import uses_of_old_file
from bot.diagnosis.repository.changes.renames.moved_files import tie_to_file
from bot.diagnosis.repository.changes.renames.namesakes import provided_missing_name
from bot.diagnosis.repository.changes.renames.stale_uses import (
    locations_of_uses,
    patch_of,
    peers_missing,
    reported_locations,
)
from bot.diagnosis.repository.changes.renames.successors import (
    Successor,
    moved_definition_of,
    successor_of,
)
from bot.diagnosis.repository.changes.renames.uses import RemovedName, RemovedNameScope, uses_of
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.code.code_text import Codebase
from bot.diagnosis.repository.code.imports import module_path
from bot.diagnosis.repository.code.outline import words_of
from bot.diagnosis.repository.messages.absences import MissingName, missing_in_finding
from bot.diagnosis.repository.sources import is_test_file, language_of
from bot.diagnosis.repository.subject import FailureInContext

MAX_BINDINGS = 10


def tie_to_absence(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    missing, tie = missing_in_finding(subject.finding), None
    if missing and missing.kind == "key":
        tie = tie_to_key(missing.name, subject, index)
    elif missing and missing.kind in ("name", "member"):
        tie = _tie_to_name(missing, subject, index)
    return tie or tie_to_file(missing, subject, index)


def _tie_to_name(missing: MissingName, subject: FailureInContext, index: DiffIndex) -> Tie | None:
    name, codebase = missing.name, Codebase(subject.snapshot)
    binding, successor = _cause_of(subject, index, codebase)
    if not binding:
        return None
    peers = [
        peer
        for peer in peers_missing(subject, name)
        if _cause_of(peer, index, codebase)[0] == binding
    ]
    edit, row, reported = binding.edit, binding.row, reported_locations([subject, *peers])
    all_removed = index.removals.lost_bindings(name)
    importers = tuple(other.edit.path for other in all_removed if other.scope == "import")
    new = successor.name if successor and successor.is_drop_in else None
    scope: RemovedNameScope
    if binding.scope != "import":
        scope = binding.scope
    elif missing.kind == "name":
        scope = "file"  # The file misses a name that it imported for its own use.
    else:
        scope = "module"  # Another file misses a name that this import re-exported.
    removed = RemovedName(name, edit.path, row.line, row.text, scope, binding.owner, new, importers)
    uses = uses_of(removed, reported, codebase)
    before, after = name, successor.name if successor else ""
    if not successor and (successor := moved_definition_of(name, edit, row, index.files)):
        before, after = edit.path, successor.edit.path
        uses = uses_of_old_file(removed, successor, uses, codebase)
    places = locations_of_uses(uses, name, reported, codebase)
    if not successor:
        return Tie("symbol", None, edit, row, name, uses=places)
    patch = patch_of(uses, codebase)
    return Tie("rename", None, successor.edit, successor.row, name, before, after, places, patch)


def _cause_of(
    subject: FailureInContext, index: DiffIndex, codebase: Codebase
) -> tuple[NameBinding | None, Successor | None]:
    """Return the removed binding of the missing name, and the definition that replaces it."""
    if (missing := missing_in_finding(subject.finding)) is None:
        return None, None
    path = subject.place.path if subject.place else ""
    removed = index.removals.lost_bindings(missing.name)
    candidates = [
        binding
        for binding in removed
        if language_of(path) in (None, language_of(binding.edit.path))
    ]
    # Prefer bindings in the failing file, and definitions to imports.
    candidates.sort(key=lambda binding: (binding.edit.path != path, binding.scope == "import"))
    candidates = candidates[:MAX_BINDINGS]
    bindings = [
        binding
        for binding in candidates
        if provided_missing_name(binding, missing, subject.place, codebase)
    ]
    return _as_one_change(missing.name, bindings, candidates, index) if bindings else (None, None)


def _as_one_change(
    name: str, bindings: list[NameBinding], candidates: list[NameBinding], index: DiffIndex
) -> tuple[NameBinding | None, Successor | None]:
    """Return one binding and its successor to stand for all of `bindings`, if they changed alike.

    A definition, its declarations and its imports count as one change. `candidates` also has the
    name's removed bindings that the failing line does not use directly.
    """

    def successor(binding: NameBinding) -> Successor | None:
        return successor_of(name, binding, index.files)

    definitions = [binding for binding in bindings if binding.scope != "import"]
    if not definitions:
        # The import may have been updated for a renamed definition, while a use was forgotten.
        added_words = {
            word
            for binding in bindings
            for row in binding.edit.added
            for word in words_of(row.text)
        }
        for other in (other for other in candidates if other.scope == "module"):
            if (replacement := successor(other)) and replacement.name in added_words:
                return other, replacement
    chosen = sorted(definitions or bindings, key=lambda binding: is_test_file(binding.edit.path))
    successors = [successor(binding) for binding in chosen]
    if len({other.name if other else None for other in successors}) > 1:
        return None, None
    modules = {basename(module_path(binding.edit.path)) for binding in chosen}
    if (
        successors[0]
        or len(modules) == 1
        or len({binding.row.text.strip() for binding in chosen}) == 1
    ):
        return chosen[0], successors[0]
    return None, None
