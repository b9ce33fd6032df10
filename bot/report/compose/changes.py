"""The sentences that say what a pull request has to do with a failure."""

from collections.abc import Sequence

from bot.diagnosis.model import Change, Location, StackFrame
from bot.report.compose.names import Namer
from bot.report.scrubbing import Scrubber
from bot.report.text import cut
from bot.report.view import Phrase, TextPiece

NAME_WIDTH = 100
MAX_USES = 4

_REASONS_WITH_HUNK = ("line", "frame", "symbol", "signature", "workflow")
_DETAILS_WITHOUT_HUNK = ("file", "whole-file", "new-step", "new-workflow")


def needs_hunk(change: Change) -> bool:
    """Whether to show the changed lines. For other changes the sentence says all that they do."""
    return change.reason in _REASONS_WITH_HUNK and change.detail not in _DETAILS_WITHOUT_HUNK


def new_tests_sentence(number: int) -> Phrase:
    tests = {1: "The test is", 2: "Both tests are"}.get(number, f"All {number:,} tests are")
    return (TextPiece(f"{tests} new in this pull request"),)


class ChangeSentences:
    """Writes the sentences about a pull request's changes. None has a final full stop."""

    def __init__(self, scrub: Scrubber, names: Namer) -> None:
        self._scrub, self._names = scrub, names

    def of_change(
        self, change: Change, *, tests: int = 1, beside: TextPiece | None = None
    ) -> Phrase:
        """Say what the pull request did, and where, unless that is the place shown `beside` it."""
        place = self._names.in_head(Location(change.path, change.line))
        if change.reason == "new-test":
            where = (TextPiece(", in"), place) if tests == 1 and beside is None else ()
            return (*new_tests_sentence(tests), *where)
        words = [TextPiece("This pull request"), *self._action(change)]
        if change.detail != "file" and place != beside:
            words += TextPiece(", in"), place
        if change.uses:
            name = "path" if change.detail == "file" else "name"
            old = f"The old {name} is still" if change.reason == "rename" else "It is still used"
            shown = sorted(change.uses[:MAX_USES], key=lambda use: (use.path, use.line or 0))
            uses = [self._names.in_head(use) for use in shown]
            words += TextPiece(f". {old} in"), *_listed(uses, len(change.uses))
        return tuple(words)

    def of_leads(self, leads: Sequence[StackFrame], subject: str) -> Phrase:
        """List the changed functions, without blame, after a subject like `The test reaches`."""
        functions: list[Phrase] = []
        for lead in leads:
            place = self._names.in_head(Location(lead.path, lead.line))
            functions.append((self._code(lead.function or ""), TextPiece("in"), place))
        opening = TextPiece(f"{subject} code that this pull request changed:")
        return (opening, *_listed(functions, len(leads))) if leads else ()

    def of_untouched(self, untouched: str | None) -> Phrase:
        if untouched and untouched.startswith("*."):
            return (
                TextPiece("This pull request changes no"),
                self._code(untouched[1:]),
                TextPiece("file"),
            )
        return (TextPiece("This pull request does not change this file"),) if untouched else ()

    def _action(self, change: Change) -> Sequence[TextPiece]:
        """Return the words that follow `This pull request`."""
        subject, before, after = map(self._code, (change.subject, change.before, change.after))
        from_to = []
        if change.before and change.after:
            from_to = [TextPiece("from"), before, TextPiece("to"), after]
        match change.reason, change.detail:
            case "line", "added":
                return [TextPiece("added the failing line")]
            case "line", "whole-file":
                return [TextPiece("changed the file")]
            case "line", "brackets":
                return [TextPiece("left a bracket without its partner")]
            case "line", "word":
                return [TextPiece("added"), subject, TextPiece(", which the log names")]
            case "line", "statement":
                return [TextPiece("changed the failing statement")]
            case "line", "setting":
                return [TextPiece("changed"), subject, TextPiece(", which the message names")]
            case "line", _:
                return [TextPiece("changed the failing line")]
            case "frame", "stack-line":
                return [TextPiece("changed a line in the stack")]
            case "frame", "declaration":
                return [TextPiece("changed the declaration of"), subject]
            case "frame", "last-use":
                return [TextPiece("removed the last use of"), subject]
            case "frame", _:
                return [TextPiece("changed what the failing line depends on")]
            case "rename", "file":
                return [TextPiece("moved"), before, TextPiece("to"), after]
            case "rename", _ if change.subject != change.before:
                return [TextPiece("moved"), subject, *from_to]
            case "rename", _:
                return [TextPiece("renamed"), before, TextPiece("to"), after]
            case "symbol", "text" if from_to:
                return [TextPiece("changed a value that the test compares"), *from_to]
            case "symbol", "text":
                return [TextPiece("removed"), subject, TextPiece(", which the test looks for")]
            case "symbol", "call":
                return [
                    TextPiece("removed a call of"),
                    subject,
                    TextPiece(", which the test expects"),
                ]
            case "symbol", _:
                return [
                    TextPiece("removed"),
                    subject if change.subject else TextPiece("what is missing"),
                ]
            case "signature", _:
                return [TextPiece("changed the parameters of"), subject]
            case "dependency", _:
                return _package_action(change, subject, from_to)
            case _:
                return _workflow_action(change, subject, from_to)

    def _code(self, text: str) -> TextPiece:
        return TextPiece(cut(self._scrub.line(text), NAME_WIDTH), code=True)


def _package_action(
    change: Change, package: TextPiece, from_to: list[TextPiece]
) -> list[TextPiece]:
    if not change.subject:
        return [TextPiece("changes nothing but the versions of packages")]
    if change.detail == "bump" and from_to:
        return [TextPiece("does nothing but change"), package, *from_to]
    if change.before == change.after:
        words = [TextPiece("changed the entry of"), package]
    elif from_to:
        words = [TextPiece("changed"), package, *from_to]
    else:
        words = [TextPiece("added" if change.after else "removed"), package]
    if change.detail == "import":
        words.append(TextPiece(", which the failing file imports"))
    return words


def _workflow_action(
    change: Change, subject: TextPiece, from_to: list[TextPiece]
) -> list[TextPiece]:
    match change.detail:
        case "new-step":
            return [TextPiece("added the failed step")]
        case "new-workflow":
            return [TextPiece("added the failed job")]
        case "script":
            return [TextPiece("changed"), subject, TextPiece(", which the step runs")]
        case "dropped":
            return [TextPiece("took a line with"), subject, TextPiece("out of the job")]
        case "job" if from_to:
            return [TextPiece("changed the job's"), subject, *from_to]
        case "job":
            return [TextPiece("changed a line of the job that has"), subject]
        case _ if from_to:
            return [TextPiece("changed the failed step's"), subject, *from_to]
        case _:
            return [TextPiece("changed the failed step")]


def _listed(items: Sequence[TextPiece | Phrase], total: int) -> list[TextPiece]:
    """List the items, as in `a, b and c` or `a, b and 7 more`."""
    phrases = [(item,) if isinstance(item, TextPiece) else item for item in items]
    if total > len(items):
        phrases.append((TextPiece(f"{total - len(items):,} more"),))
    words: list[TextPiece] = []
    for number, phrase in enumerate(phrases, 1):
        if number > 1:
            words.append(TextPiece("and" if number == len(phrases) else ","))
        words += phrase
    return words
