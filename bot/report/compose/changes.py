"""The sentences that say what a pull request has to do with a failure."""

from collections.abc import Sequence

from bot.diagnosis.model import Change, Location, StackFrame
from bot.report.compose.names import Namer
from bot.report.scrubbing import Scrubber
from bot.report.text import cut
from bot.report.view import Phrase, Piece

NAME_WIDTH = 100
MAX_USES = 4

_WITH_HUNK = ("line", "frame", "symbol", "signature", "workflow")
_SAID_IN_FULL = ("file", "whole-file", "new-step", "new-workflow")


def needs_hunk(change: Change) -> bool:
    """Elsewhere the sentence says all that the diff's lines would."""
    return change.reason in _WITH_HUNK and change.detail not in _SAID_IN_FULL


def new_tests_sentence(number: int) -> Phrase:
    tests = {1: "The test is", 2: "Both tests are"}.get(number, f"All {number:,} tests are")
    return (Piece(f"{tests} new in this pull request"),)


class Sentences:
    """Each is without its final stop."""

    def __init__(self, scrub: Scrubber, names: Namer) -> None:
        self._scrub, self._names = scrub, names

    def of_change(self, change: Change, *, tests: int = 1, beside: Piece | None = None) -> Phrase:
        """The change's place is left out if the sentence stands `beside` that very place."""
        place = self._names.in_head(Location(change.path, change.line))
        if change.reason == "new-test":
            where = (Piece(", in"), place) if tests == 1 and beside is None else ()
            return (*new_tests_sentence(tests), *where)
        words = [Piece("This pull request"), *self._deed(change)]
        if change.detail != "file" and place != beside:
            words += Piece(", in"), place
        if change.uses:
            name = "path" if change.detail == "file" else "name"
            old = f"The old {name} is still" if change.reason == "rename" else "It is still used"
            shown = sorted(change.uses[:MAX_USES], key=lambda use: (use.path, use.line or 0))
            uses = [self._names.in_head(use) for use in shown]
            words += Piece(f". {old} in"), *_listed(uses, len(change.uses))
        return tuple(words)

    def of_leads(self, leads: Sequence[StackFrame], subject: str) -> Phrase:
        """A list, with no word of blame. `subject` is such as `The test reaches`."""
        functions: list[Phrase] = []
        for lead in leads:
            place = self._names.in_head(Location(lead.path, lead.line))
            functions.append((self._code(lead.function or ""), Piece("in"), place))
        opening = Piece(f"{subject} code that this pull request changed:")
        return (opening, *_listed(functions, len(leads))) if leads else ()

    def of_untouched(self, untouched: str | None) -> Phrase:
        if untouched and untouched.startswith("*."):
            return Piece("This pull request changes no"), self._code(untouched[1:]), Piece("file")
        return (Piece("This pull request does not change this file"),) if untouched else ()

    def _deed(self, change: Change) -> Sequence[Piece]:
        subject, before, after = map(self._code, (change.subject, change.before, change.after))
        values = [Piece("from"), before, Piece("to"), after] * bool(change.before and change.after)
        match change.reason, change.detail:
            case "line", "added":
                return [Piece("added the failing line")]
            case "line", "whole-file":
                return [Piece("changed the file")]
            case "line", "brackets":
                return [Piece("left a bracket without its partner")]
            case "line", "word":
                return [Piece("added"), subject, Piece(", which the log names")]
            case "line", "statement":
                return [Piece("changed the failing statement")]
            case "line", "setting":
                return [Piece("changed"), subject, Piece(", which the message names")]
            case "line", _:
                return [Piece("changed the failing line")]
            case "frame", "stack-line":
                return [Piece("changed a line in the stack")]
            case "frame", "declaration":
                return [Piece("changed the declaration of"), subject]
            case "frame", "last-use":
                return [Piece("removed the last use of"), subject]
            case "frame", _:
                return [Piece("changed what the failing line depends on")]
            case "rename", "file":
                return [Piece("moved"), before, Piece("to"), after]
            case "rename", _ if change.subject != change.before:
                return [Piece("moved"), subject, *values]
            case "rename", _:
                return [Piece("renamed"), before, Piece("to"), after]
            case "symbol", "text" if values:
                return [Piece("changed a value that the test compares"), *values]
            case "symbol", "text":
                return [Piece("removed"), subject, Piece(", which the test looks for")]
            case "symbol", "call":
                return [Piece("removed a call of"), subject, Piece(", which the test expects")]
            case "symbol", _:
                return [Piece("removed"), subject if change.subject else Piece("what is missing")]
            case "signature", _:
                return [Piece("changed the parameters of"), subject]
            case "dependency", _:
                return _package_deed(change, subject, values)
            case _:
                return _workflow_deed(change, subject, values)

    def _code(self, text: str) -> Piece:
        return Piece(cut(self._scrub.line(text), NAME_WIDTH), code=True)


def _package_deed(change: Change, package: Piece, versions: list[Piece]) -> list[Piece]:
    if not change.subject:
        return [Piece("changes nothing but the versions of packages")]
    if change.detail == "bump" and versions:
        return [Piece("does nothing but change"), package, *versions]
    if change.before == change.after:
        words = [Piece("changed the entry of"), package]
    elif versions:
        words = [Piece("changed"), package, *versions]
    else:
        words = [Piece("added" if change.after else "removed"), package]
    return words + [Piece(", which the failing file imports")] * (change.detail == "import")


def _workflow_deed(change: Change, subject: Piece, values: list[Piece]) -> list[Piece]:
    match change.detail:
        case "new-step":
            return [Piece("added the failed step")]
        case "new-workflow":
            return [Piece("added the failed job")]
        case "script":
            return [Piece("changed"), subject, Piece(", which the step runs")]
        case "dropped":
            return [Piece("took a line with"), subject, Piece("out of the job")]
        case "job" if values:
            return [Piece("changed the job's"), subject, *values]
        case "job":
            return [Piece("changed a line of the job that has"), subject]
        case _ if values:
            return [Piece("changed the failed step's"), subject, *values]
        case _:
            return [Piece("changed the failed step")]


def _listed(items: Sequence[Piece | Phrase], total: int) -> list[Piece]:
    """`a, b and c`, or `a, b and 7 more`."""
    phrases = [(item,) if isinstance(item, Piece) else item for item in items]
    if total > len(items):
        phrases.append((Piece(f"{total - len(items):,} more"),))
    words: list[Piece] = []
    for number, phrase in enumerate(phrases, 1):
        if number > 1:
            words.append(Piece("and" if number == len(phrases) else ","))
        words += phrase
    return words
