"""Advise on an undefined name or member by looking it up in the repository."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.code_text import Codebase, CodeText
from bot.diagnosis.repository.code.outline import lines_around
from bot.diagnosis.repository.hints.advice import Advice
from bot.diagnosis.repository.hints.names.near_names import advice_on_member
from bot.diagnosis.repository.hints.names.unimported import advice_on_import
from bot.diagnosis.repository.messages.absences import missing_in_finding
from bot.diagnosis.repository.subject import FailureInContext

_TOOL_SUGGESTS = Pattern(
    r"(?i)did you (?:mean|forget)|maybe \"|similar(?:ly)? name|consider importing|but does have"
)


def advice_on_name(subject: FailureInContext) -> Advice | None:
    finding, place = subject.finding, subject.place
    missing = missing_in_finding(finding)
    if not missing or missing.kind not in ("name", "member") or not place:
        return None
    if not subject.snapshot.tree.complete or not subject.snapshot.tree.has(place.path):
        return None
    # This advice may replace a general hint, but not the tool's own suggestion.
    if _TOOL_SUGGESTS.search(f"{finding.message} {finding.hint or ''}"):
        return None
    codebase = Codebase(subject.snapshot)
    if (file := codebase.file(place.path)) is None:
        return None
    if missing.kind == "member":
        return advice_on_member(missing, file, codebase)
    uses = (position for position in file.places_of(missing.name) if position[0] + 1 == place.line)
    if (use := next(uses, None)) is None:
        return None
    advice = advice_on_import(missing.name, file, use, codebase)
    is_in_doubt = advice and not advice.patch and _follows_from_another_error(subject, file, use[0])
    return None if is_in_doubt else advice


def _follows_from_another_error(subject: FailureInContext, file: CodeText, row: int) -> bool:
    """Return whether the error on line `row` may only follow from another unresolved name.

    That is so if a wildcard import failed. In Kotlin it is also so if an enclosing call failed,
    since a lambda looks names up on the receiver that the call gives it.
    """
    rows = {
        index for index, line in enumerate(file.bare) if line.rstrip("; ").endswith((".*", " *"))
    }
    if file.path.endswith((".kt", ".kts")):
        rows.update(lines_around(file.bare, row))
    unresolved = (
        subject.for_peer(peer) for peer in subject.peers if rows and missing_in_finding(peer)
    )
    places = (place for other in unresolved for place in other.places if place.path == file.path)
    return any((place.line or 0) - 1 in rows for place in places)
