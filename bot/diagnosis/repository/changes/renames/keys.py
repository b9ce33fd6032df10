"""Find the edit that renamed or removed a key of a dictionary or of a data file."""

from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.index.removals import NameBinding
from bot.diagnosis.repository.changes.renames.stale_uses import (
    StaleUse,
    locations_of_uses,
    patch_of,
    peers_missing,
    reported_locations,
)
from bot.diagnosis.repository.changes.renames.successors import successor_of
from bot.diagnosis.repository.changes.ties import Tie, tie_to_adjacent_edits
from bot.diagnosis.repository.code.code_text import Codebase, pattern_with_name
from bot.diagnosis.repository.code.outline import head_of, words_of
from bot.diagnosis.repository.diff import Suspects
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext

_LOOKUP = r"""([\w$]*)(?:\[|\.(?:get|pop|fetch)\()["':](NAME)(?:["'\]]|\))"""
"""Captures the dictionary and the key in a lookup like `PRICES["tea"]` or `prices.get("tea")`."""


def tie_to_key(key: str, subject: FailureInContext, index: DiffIndex) -> Tie | None:
    suspects = _removals_of(key, subject, index)
    tie = tie_to_adjacent_edits("symbol", None, suspects)
    if not tie or not tie.row:
        return None
    edit = next(iter(suspects))
    successor = successor_of(key, NameBinding(edit, tie.row, "member"), index.files)
    heads = map(head_of, [*index.definitions.enclosing_blocks[edit][-1:], tie.row.text])
    tables = {head.name for head in heads if head and head.kind == "value" and head.name.isupper()}
    new = successor.name if successor and successor.is_drop_in else None
    peers = [peer for peer in peers_missing(subject, key) if edit in _removals_of(key, peer, index)]
    reported, codebase = reported_locations([subject, *peers]), Codebase(subject.snapshot)
    paths = [place.path for place in reported]
    reported_lines = {(place.path, place.line) for place in reported}
    uses = []
    for file in codebase.files_with(key, paths, language_of(paths[0]) if paths else None):
        lookups = [
            (row, match)
            for row in sorted({row for row, _ in file.places_of(key, in_strings=True)})
            for match in pattern_with_name(key, _LOOKUP).finditer(file.uncommented[row])
        ]
        failing = [(row, match) for row, match in lookups if (file.path, row + 1) in reported_lines]
        for row, match in lookups:
            failing_on_row = [other for other_row, other in failing if other_row == row]
            # Only the name of a constant identifies a dictionary, since a variable may hold any.
            is_certain = match[1] in tables or failing_on_row == [match]
            if is_certain or any(match[1] == other[1] for _, other in failing):
                uses.append(
                    StaleUse(file.path, row, match.start(2), key, new if is_certain else None)
                )
    tie = tie._replace(subject=key, uses=locations_of_uses(uses, key, reported, codebase))
    if not successor:
        return tie
    patch = patch_of(uses, codebase)
    return Tie(
        "rename", None, successor.edit, successor.row, key, key, successor.name, tie.uses, patch
    )


def _removals_of(key: str, subject: FailureInContext, index: DiffIndex) -> Suspects:
    excerpt_words = words_of(" ".join(line.text for line in subject.finding.excerpt))
    paths = [frame.path for frame in subject.stack[:1]]
    return index.removals.edits_removing_key(
        key, paths, {*excerpt_words, *map(str.lower, excerpt_words)}
    )
