"""Find the remaining uses of a removed member. Types are read from the source, never inferred."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.model import Location
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.renames.stale_uses import StaleUse
from bot.diagnosis.repository.code.code_text import CodeText, pattern_with_name
from bot.diagnosis.repository.code.declarations import TYPE_FIRST, is_distinctive, type_around
from bot.diagnosis.repository.code.outline import words_of
from bot.diagnosis.repository.code.scopes import (
    declares,
    opening_of,
    qualifier_at,
    scope_of,
    shadows_of,
)

_UNTYPED_ENDINGS = (".py", ".rb", ".php", "js", ".jsx")
_SELF_NAMES = ("self", "this", "cls", "Self", "$this", "static")
_DECLARED_AS = (
    r"(?:^|[^\w$.])NAME(?:\??: *&?(?:mut )?| +\*?|(?:, (?:err|_))? *:?= *(?:new +|&)?)"
    r"(?:\w+\.)?(?:New)?"
    r"(?P<after>[A-Z]\w*)(?:::(?:new|default)\b|[^\w.:]|$)|(?P<before>[A-Z]\w*)[ *&]+NAME *[=;,)({]"
)
"""Captures the type of a variable, as in `cart: Cart`, `cart = new Cart(` or `Cart cart;`."""
_ASSIGNED = r"(?:^|[^\w$.])NAME(?:, \w+)* *:?=[^=]|\bfor \(?(?:\w+,? )*NAME\b"
_CONSTRUCTOR_CALL = Pattern(r"(\w+)(?:::new)?(?:\([^()]*\)|\{[^{}]*\})\)?\.$")
_TYPED_VALUE = Pattern(r": (\w+) = $")
_FIELD = r"^\s*(?:(?:self|this)\.NAME *(?::[^=]+)?=[^=]|(?:\w+ )*NAME\??(?:: | +[\w*\[]))"


def member_uses(
    name: str, owner: str, new: str | None, files: Sequence[CodeText], reported: Sequence[Location]
) -> list[StaleUse]:
    """Return the uses of the member `name` of the type `owner`.

    A use on a value of unknown type is listed if no other member has that name, but is not fixed.
    """
    has_namesake = any(_has_member(file, name) for file in files)
    is_unique = is_distinctive(name) and not has_namesake
    uses = []
    for file in files:
        places = list(_receivers(file, name, owner))
        for row, column, receiver in places:
            types_on_line = [type_name for other_row, _, type_name in places if other_row == row]
            is_reported = Location(file.path, row + 1) in reported and owner not in types_on_line
            # Without static types, the failing line may also handle other types with this member.
            is_shared = has_namesake and receiver is None and file.path.endswith(_UNTYPED_ENDINGS)
            is_only_candidate = is_reported and len(types_on_line) == 1 and not is_shared
            if (owner and receiver == owner) or is_only_candidate:
                uses.append(StaleUse(file.path, row, column, name, new))
            elif is_reported or (receiver is None and is_unique):
                uses.append(StaleUse(file.path, row, column, name, None))
    return uses


def _receivers(file: CodeText, name: str, owner: str) -> Iterator[tuple[int, int, str | None]]:
    """Yield the row and column of each use as a member, with the receiver's type if it is known."""
    shadowed = shadows_of(file, name) if file.language in (*TYPE_FIRST, "rb") else None
    for row, column in file.places_of(name):
        line, qualifier = file.bare[row], qualifier_at(file, row, column)
        if qualifier in _SELF_NAMES:
            yield row, column, type_around(file.bare, row) or None
        elif qualifier:
            is_type = qualifier.rpartition(".")[2] == owner
            yield row, column, owner if is_type else _type_of(file, qualifier, row)
        elif qualifier is not None:
            constructor = _CONSTRUCTOR_CALL.search(line[:column])
            yield (
                row,
                column,
                constructor[1] if constructor and constructor[1][0].isupper() else None,
            )
        elif line[column + len(name) :].lstrip()[:1] in (":", "=") and (
            literal_type := _type_of_literal(file, row, column)
        ):
            yield row, column, literal_type
        elif shadowed is not None and row not in shadowed:
            enclosing_type = type_around(file.bare, row) or None
            yield row, column, owner if enclosing_type == owner else None


def _type_of_literal(file: CodeText, row: int, column: int) -> str | None:
    """Return the type of the literal or constructor call that sets a field at this place."""
    bracket, before = opening_of(file, row, column)
    if file.bare[row][:column].rstrip()[-1:] not in ("", "{", "(", ","):
        return None
    words = words_of(before)
    if not words or not words[-1][0].isupper() or {"struct", "class", "interface"} & set(words):
        return None
    if file.language == "js":
        typed = _TYPED_VALUE.search(before)
        return typed[1] if typed and bracket == "{" else None
    is_literal = bracket == ("{" if file.language in ("go", "rs", "cs") else "(")
    return words[-1] if is_literal and "->" not in before else None


def _type_of(file: CodeText, variable: str, row: int) -> str | None:
    """Return the variable's type from its nearest declaration above, within the same function."""
    for above in range(row, max(scope_of(file, row).start, row - 100) - 1, -1):
        if variable in (line := file.bare[above][:200]):
            if match := pattern_with_name(variable, _DECLARED_AS).search(line):
                return str(match["after"] or match["before"])
            if pattern_with_name(variable, _ASSIGNED).search(line):
                return None
    return None


def _has_member(file: CodeText, name: str) -> bool:
    field = pattern_with_name(name, _FIELD)
    rows = {row for row, _ in file.places_of(name)}
    return any(declares(file, name, row) or field.match(file.bare[row]) for row in rows)
