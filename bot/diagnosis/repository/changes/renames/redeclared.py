"""Find the changed declaration that an unchanged line does not fit.

The change may be a return type, a member made private or optional, a new case of an enumeration
or a new method of an interface. The check does not depend on knowing each compiler's message.
"""

from bot.diagnosis.model import Finding, StackFrame
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.index.removals import NameBinding
from bot.diagnosis.repository.changes.renames.namesakes import may_refer_to
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.code.code_text import Codebase
from bot.diagnosis.repository.code.declarations import declaration_in
from bot.diagnosis.repository.code.outline import SCANNED_CHARS, code_in, words_of
from bot.diagnosis.repository.code.scopes import shadows_of
from bot.diagnosis.repository.messages.absences import missing_in_finding
from bot.diagnosis.repository.messages.context import failing_line
from bot.diagnosis.repository.messages.kinds import is_about_types
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext

MAX_NAMES = 20
MAX_DECLARATIONS = 5

_NOT_HANDLED = Pattern(
    r"(?i)abstract (?:\w+ )?(?:method|member|class)|(?:not|n't|incorrectly) implement"
    r"|missing (?:\w+ )?(?:method|implementation|case)|trait items|not conform"
    r"|exhaustive|not (?:covered|handled)|unhandled match"
)
_DECLARED_TWICE = Pattern(r"(?i)redefin|redeclar|already (?:been )?(?:defined|declared)|duplicate")
_WORDS_FOR_MARKER = {
    "?": ("null", "nullable", "undefined", "optional"),
    "async ": ("Promise", "Future", "Task", "Coroutine", "await"),
    "const ": ("constant",),
}
"""The words that compilers use in errors for each marker in a declaration."""


def tie_to_declaration(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    finding, place = subject.finding, subject.place
    if not place or not place.line or not language_of(place.path):
        return None
    if language_of(place.path) not in index.changed_languages:
        return None
    if _DECLARED_TWICE.search(finding.message):
        added = _new_declarations(finding.message, place, index).items()
        return _tie_to_new_declaration(
            {
                name: binding
                for name, binding in added
                if _is_declared_twice(name, binding, place, subject)
            }
        )
    if _NOT_HANDLED.search(finding.message):
        details = (line.text for line in finding.excerpt if "missing" in line.text)
        added = _new_declarations(" ".join([finding.message, *details]), place, index).items()
        return _tie_to_new_declaration(
            {name: binding for name, binding in added if _must_be_handled(binding, finding)}
        )
    return _tie_to_changed_declaration(subject, place, index) if is_about_types(finding) else None


def _tie_to_changed_declaration(
    subject: FailureInContext, place: StackFrame, index: DiffIndex
) -> Tie | None:
    """Tie the error to a changed declaration that the failing line uses and the error is about."""
    finding, codebase, row = subject.finding, Codebase(subject.snapshot), (place.line or 0) - 1
    if (file := codebase.file(place.path)) is None or row >= len(file.lines):
        return None
    names = list(dict.fromkeys(words_of(file.bare[row][:SCANNED_CHARS])))[:MAX_NAMES]
    # A missing name is never the redeclared one. The line's own words are ignored in the excerpt,
    # because a tool's excerpt repeats the line.
    message_words = [] if missing_in_finding(finding) else words_of(finding.message)
    error_words = _words_of_error(finding).difference(names)
    ties = {
        name: Tie("frame", "declaration", binding.edit, binding.row, name)
        for name in names
        for binding in reversed(_added_declarations(name, place, index))
        if (gained := _words_gained_by(name, binding, index)) is not None
        if name in message_words or gained & error_words
        if binding.scope == "member"
        or binding.edit.path == place.path
        or row not in shadows_of(file, name)
        if may_refer_to(place.path, name, binding.edit.path, binding.owner, codebase)
    }
    return next(iter(ties.values())) if len(ties) == 1 else None


def _words_of_error(finding: Finding) -> set[str]:
    return set(words_of(" ".join([finding.message, *(line.text for line in finding.excerpt)])))


def _added_declarations(name: str, place: StackFrame, index: DiffIndex) -> list[NameBinding]:
    """Return the added lines that declare the name for other code, or none if it is too common."""
    bindings = [
        binding
        for binding in index.removals.added_bindings(name)
        if binding.scope in ("module", "member")
        and language_of(binding.edit.path) == language_of(place.path)
    ]
    return bindings if len(bindings) <= MAX_DECLARATIONS else []


def _old_declarations(name: str, binding: NameBinding, index: DiffIndex) -> list[NameBinding]:
    removed = index.removals.removed_bindings(name)
    return [
        old for old in removed if (old.edit.path, old.owner) == (binding.edit.path, binding.owner)
    ]


def _words_gained_by(name: str, binding: NameBinding, index: DiffIndex) -> set[str] | None:
    """Return the words that only the new declaration would bring into an error message.

    Return None if the declaration is new or unchanged. Type annotations count as a change here,
    although `Restyling` treats them as style.
    """
    new = _without_body(binding)
    old_codes = [_without_body(old) for old in _old_declarations(name, binding, index)]
    if not old_codes or any(
        _without_whitespace(old).startswith(_without_whitespace(new)) for old in old_codes
    ):
        return None
    old = " ".join(old_codes)
    gained = {word for word in words_of(new) if len(word) > 1}.difference(words_of(old))
    for marker, words in _WORDS_FOR_MARKER.items():
        if new.count(marker) > old.count(marker):
            gained.update(words)
    return gained


def _without_body(binding: NameBinding) -> str:
    """Return the declaration without its body or value.

    A different value seldom changes how a name may be used.
    """
    code = code_in(binding.row.text, binding.edit.path).partition("{")[0]
    before_value = code.partition(" = ")[0]
    is_function = "(" in before_value or "=>" in code
    return code if is_function else before_value


def _without_whitespace(code: str) -> str:
    return "".join(code.split()).rstrip(",;(")


def _new_declarations(text: str, place: StackFrame, index: DiffIndex) -> dict[str, NameBinding]:
    """Return the declarations that the diff added for the names in `text`."""
    return {
        name: binding
        for name in list(dict.fromkeys(words_of(text)))[: 3 * MAX_NAMES]
        for binding in reversed(_added_declarations(name, place, index))
        if not _old_declarations(name, binding, index)
        if (binding.edit.path, binding.row.line) != (place.path, place.line)
    }


def _is_declared_twice(
    name: str, binding: NameBinding, place: StackFrame, subject: FailureInContext
) -> bool:
    """Return whether the reported line declares the same name in the same file."""
    line = failing_line(subject) if binding.edit.path == place.path else ""
    return declaration_in(line, name, language_of(place.path)) is not None


def _must_be_handled(binding: NameBinding, finding: Finding) -> bool:
    """Return whether the new member is one that other code must implement or handle."""
    if binding.scope != "member":
        return False
    above = binding.edit.rows[: binding.edit.rows.index(binding.row)][-1:]
    is_abstract = "abstract" in " ".join(row.text for row in (*above, binding.row))
    return is_abstract or binding.owner in _words_of_error(finding)


def _tie_to_new_declaration(added: dict[str, NameBinding]) -> Tie | None:
    """Tie the error to the first of the new declarations, if they all belong to one type."""
    if len({(binding.edit.path, binding.owner) for binding in added.values()}) != 1:
        return None
    name, binding = next(iter(added.items()))
    return Tie("line", "word", binding.edit, binding.row, name)
