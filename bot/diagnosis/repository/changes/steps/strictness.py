"""Recognise edits that make a step fail on an existing problem that it would otherwise let pass."""

from collections.abc import Sequence
from itertools import takewhile

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.steps.statements import Difference

MAX_TARGETS = 20

_WIDENING_OPTION = Pattern(
    r" (?:--all\S*|--workspace|--release|--features|--parallel|-race|-n|--select)\b"
)
_NARROWING_OPTION = Pattern(
    r" (?:--ignore\S*|--exclude\S*|--skip\S*|--deselect|-k|-x \w|-DskipTests|-short)"
)
_LENIENT = Pattern(r"\|\| *(?:true|:|echo|exit 0)|--exit-zero|set \+e|--passWithNoTests")
STRICT = Pattern(
    r"-Werror|-D ?warnings|--deny\b|--max-warnings|--strict|--fatal-|-W ?error|fail.under"
    r"|(?i:warnings?.?as.?errors?|warnaserror)|--frozen-lockfile|--locked|--immutable|\bnpm ci\b"
)


def checks_more(difference: Difference, changes: Sequence[Difference]) -> bool:
    """Return whether the difference can expose an existing problem.

    Most options do not: they only change how a problem is reported.
    """
    statement = difference.statement
    removed = [change.statement for change in changes if not change.is_added]
    if not statement.is_command:
        # A setting that is only added is often an attempt to fix the same failure.
        return any(other.key == statement.key for other in removed)
    old = [other.text for other in removed if other.is_command]
    if not difference.is_added:
        return len(old) == len(changes)
    return (
        _targets(statement.text) not in map(_targets, old)
        or (
            bool(_WIDENING_OPTION.search(statement.text))
            and not any(map(_WIDENING_OPTION.search, old))
        )
        or (
            any(map(_NARROWING_OPTION.search, old)) and not _NARROWING_OPTION.search(statement.text)
        )
    )


def _targets(command: str) -> list[str]:
    """Return the words of a command up to its first option or redirection."""
    words = command.replace(" -m ", " ", 1).split(maxsplit=MAX_TARGETS)[:MAX_TARGETS]
    return list(takewhile(lambda word: not word.startswith(("-", "|", ">", "2>")), words))


def stricter_among(changes: Sequence[Difference]) -> Difference | None:
    """Return the change that makes the step stricter, such as `-Werror` or a removed `|| true`."""
    added = [change for change in changes if change.is_added]
    removed = [change for change in changes if not change.is_added]
    if not removed and not any(change.statement.key == "continue-on-error" for change in added):
        return _first_matching(STRICT, added)
    for pattern, having, lacking in ((_LENIENT, removed, added), (STRICT, added, removed)):
        chosen = _first_matching(pattern, having)
        if chosen and not _first_matching(pattern, lacking):
            return chosen
    return next((change for change in changes if change.statement.key == "continue-on-error"), None)


def _first_matching(pattern: Pattern, changes: Sequence[Difference]) -> Difference | None:
    return next((change for change in changes if pattern.search(change.statement.text)), None)
