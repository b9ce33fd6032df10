"""Find the edit that changed the parameters of a function which is then called wrongly."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.definitions import edits_by_hunk
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.renames.namesakes import may_refer_to
from bot.diagnosis.repository.changes.steps.sides import Side, Sides, sides_of
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.code.code_text import Codebase, CodeText, is_own_code
from bot.diagnosis.repository.code.declarations import declaration_in
from bot.diagnosis.repository.code.outline import SCANNED_CHARS, is_code, words_of
from bot.diagnosis.repository.code.parameters import (
    CONSTRUCTORS,
    MAX_LIST_LINES,
    Signature,
    arity_of,
    parameters_at,
    signatures_in,
)
from bot.diagnosis.repository.code.scopes import opening_of
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit
from bot.diagnosis.repository.messages.absences import missing_in_finding
from bot.diagnosis.repository.messages.kinds import is_about_types
from bot.diagnosis.repository.messages.wrong_calls import WrongCall, wrong_call_in
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext

MAX_FILES_COMPARED = 3
MAX_HUNKS_COMPARED = 20
MAX_ROWS_COMPARED = 1_000
MAX_CALLS_IN_LINE = 6

_CALLED = Pattern(r"([A-Za-z_$][\w$]*)(?:<[\w, .]*>)?(?:\.new)? ?\(|<([A-Z]\w*)")
_MAY_BE_PARAMETER = Pattern(r"^\s+[\w$*&@{][^(]*$|,\s*$")


class ChangedSignature(NamedTuple):
    """A function whose parameters differ between the two sides of the diff."""

    name: str
    before: Signature
    after: Signature
    edit: Edit
    row: DiffRow


def tie_to_signature(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie a wrong call to the change of the called function's parameters.

    A compiler's error counts whatever its wording, if the call's arguments fit only the old ones.
    """
    finding, place, codebase = subject.finding, subject.place, Codebase(subject.snapshot)
    reported_call = wrong_call_in(finding.message)
    if not reported_call and (
        not is_about_types(finding) or missing_in_finding(finding) or not place
    ):
        return None
    call = reported_call or WrongCall("any", "", "", "")
    language = language_of(place.path) if place else None
    files = [
        file
        for file in index.files
        if file.edits and is_own_code(file.path) and language_of(file.path)
        if language in (None, language_of(file.path))
    ]
    if not files:
        return None
    if call.function in CONSTRUCTORS and call.owner:
        call = call._replace(function=call.owner, owner="")
    names = [call.function] if call.function else []
    if place and place.line and (not names or call.function in CONSTRUCTORS):
        names = _called_at(codebase.file(place.path), place.line - 1)
    changes = [
        change
        for file in _likeliest_files(files, names, call)
        for sides in _sides_of(file, subject, index)
        for name in names
        for change in _changes_in(file.path, sides, name)
        if (reported_call and _can_cause(change, reported_call, finding.message))
        or _no_longer_fits(change, subject)
        if _is_the_callee(change, call, [frame.path for frame in subject.stack[:3]], codebase)
    ]
    # A declaration and its definitions change together, and count as one change.
    distinct = {
        (change.name, arity_of(change.before.parameters), len(change.after.parameters))
        for change in changes
    }
    if len(distinct) != 1:
        return None
    change = changes[0]
    before, after = (f"({', '.join(side.parameters)})" for side in (change.before, change.after))
    return Tie("signature", None, change.edit, change.row, change.name, before, after)


def _called_at(file: CodeText | None, row: int) -> list[str]:
    """Return the names that the line calls, and the call in which the line is an argument.

    Ruby reports the line of the `def`, whose name is found in the same way.
    """
    if not file or row >= len(file.lines):
        return []
    bracket, before = opening_of(file, row, 0)
    outer = words_of(before)[-1:] if bracket == "(" else []
    line = file.bare[row][:SCANNED_CHARS]
    inner = [match[1] or match[2] for match in _CALLED.finditer(line)]
    return list(dict.fromkeys([*inner[:MAX_CALLS_IN_LINE], *outer]))


def _likeliest_files(
    files: list[ChangedFile], names: list[str], call: WrongCall
) -> list[ChangedFile]:
    """Return the files that most likely have the changed signature.

    A long list of parameters may begin above its hunk, so the function's name need not be in it.
    """
    wanted = {*names, call.owner} - {""}

    def rank(file: ChangedFile) -> int:
        """Return 3 for a changed signature, or else 0 to 2 for signs of a changed parameter."""
        hunks = [(edits, _text_of(edits)) for edits in edits_by_hunk(file)]
        hunks_with_name = [edits for edits, text in hunks if any(name in text for name in wanted)]
        for sides in map(_sides_of_hunk, hunks_with_name[:MAX_HUNKS_COMPARED]):
            if any(any(_changes_in(file.path, sides, name)) for name in names):
                return 3
        changed = (
            row.text[:SCANNED_CHARS] for edit in file.edits for row in (*edit.added, *edit.removed)
        )
        relevant = (
            text
            for text in changed
            if hunks_with_name or (call.parameter and call.parameter in text)
        )
        parameter_lines = list(
            filter(_MAY_BE_PARAMETER.search, islice(relevant, MAX_ROWS_COMPARED))
        )
        if not parameter_lines:
            return 0
        score = 1 if hunks_with_name else 0
        if call.parameter and any(call.parameter in text for text in parameter_lines):
            score += 1
        return score

    if not names:
        return []
    ranks = {file.path: rank(file) for file in files}
    best = max(ranks.values(), default=0)
    if best == 0:
        return []
    return [file for file in files if ranks[file.path] == best][:MAX_FILES_COMPARED]


def _sides_of(file: ChangedFile, subject: FailureInContext, index: DiffIndex) -> list[Sides]:
    """Return the sides of the whole file or, if it cannot be read, those of each hunk."""
    whole = sides_of(file.path, subject.snapshot, index)
    return [whole] if whole else list(map(_sides_of_hunk, edits_by_hunk(file)))


def _text_of(hunk: list[Edit]) -> str:
    return "\n".join([hunk[0].heading, *(row.text for row in hunk[0].rows)])


def _sides_of_hunk(edits: list[Edit]) -> Sides:
    edit_of = {id(row): edit for edit in edits for row in (*edit.added, *edit.removed)}

    def side(sign: str) -> Side:
        rows = [row for row in edits[0].rows if row.sign in (" ", sign)]
        # Line 1 is the hunk's heading.
        changed = {
            line: (edit_of[id(row)], row) for line, row in enumerate(rows, 2) if row.sign != " "
        }
        return Side([edits[0].heading, *(row.text for row in rows)], changed)

    return Sides(side("-"), side("+"))


def _changes_in(path: str, sides: Sides, name: str) -> Iterator[ChangedSignature]:
    """Yield the changed signatures of the function `name`, ignoring overloads on both sides."""
    before, after = (signatures_in(side.lines, name, path) for side in sides)
    for owner in dict.fromkeys(signature.owner for signature in before):
        old = [signature for signature in before if signature.owner == owner]
        new = [signature for signature in after if signature.owner == owner]
        removed, added = _signatures_not_in(old, new), _signatures_not_in(new, old)
        if len(removed) != 1 or len(added) != 1:
            continue
        changed = [
            (edit, row)
            for side, signature in ((sides.new, added[0]), (sides.old, removed[0]))
            for line, (edit, row) in side.changed.items()
            if line > signature.start and is_code(row.text)
        ]
        if changed:
            edit, row = min(changed, key=lambda pair: pair[1].line)
            yield ChangedSignature(name, removed[0], added[0], edit, row)


def _signatures_not_in(signatures: list[Signature], others: list[Signature]) -> list[Signature]:
    return [
        signature
        for signature in signatures
        if all(signature.parameters != other.parameters for other in others)
    ]


def _can_cause(change: ChangedSignature, call: WrongCall, message: str) -> bool:
    """Return whether a call that fitted the old parameters can fail this way with the new ones."""
    old, new = change.before.parameters, change.after.parameters
    if call.parameter and call.fault != "type":
        named_in_old = [parameter for parameter in old if call.parameter in words_of(parameter)]
        named_in_new = [parameter for parameter in new if call.parameter in words_of(parameter)]
        if call.fault == "too-many":
            if named_in_new:
                return False
            return bool(named_in_old) or any(parameter.startswith("**") for parameter in old)
        if named_in_new and arity_of(named_in_new).minimum > arity_of(named_in_old).minimum:
            return True
    old_arity, new_arity = arity_of(old), arity_of(new)
    needs_more, takes_fewer = (
        new_arity.minimum > old_arity.minimum,
        new_arity.maximum < old_arity.maximum,
    )
    differing = [
        (before, after) for before, after in zip(old, new, strict=False) if before != after
    ]
    new_words = {
        word for before, after in differing for word in set(words_of(after)) - set(words_of(before))
    }
    return {
        "too-few": needs_more,
        "too-many": takes_fewer,
        "count": needs_more or takes_fewer,
        "type": not new_words.isdisjoint(words_of(message)),
        "any": needs_more or takes_fewer or bool(differing),
    }[call.fault]


def _no_longer_fits(change: ChangedSignature, subject: FailureInContext) -> bool:
    """Return whether the failing call has a number of arguments that only the old version takes."""
    place = subject.place
    if not place or not place.line or not is_about_types(subject.finding):
        return False
    lines = (subject.snapshot.text(place.path) or "").split("\n")[place.line - 1 :]
    if not lines or declaration_in(lines[0], change.name, language_of(place.path)):
        return False
    if (arguments := parameters_at(lines[:MAX_LIST_LINES], change.name)) is None:
        return False
    old, new = arity_of(change.before.parameters), arity_of(change.after.parameters)
    return (
        old.minimum <= len(arguments) <= old.maximum
        and not new.minimum <= len(arguments) <= new.maximum
    )


def _is_the_callee(
    change: ChangedSignature, call: WrongCall, callers: list[str], codebase: Codebase
) -> bool:
    owner = change.after.owner
    if call.owner and owner:
        return call.owner == owner
    if call.owner and language_of(change.edit.path) == "py":
        return False
    # Several callers are tried, since the deepest frame may be a decorator from an unrelated file.
    path = change.edit.path
    return not callers or any(
        may_refer_to(caller, change.name, path, owner, codebase) for caller in callers
    )
