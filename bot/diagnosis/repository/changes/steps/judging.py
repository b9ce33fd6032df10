"""Decide which difference in a step or a script, if any, may have caused an error.

An edit is ruled out if it cannot make a step fail, lies below the failed command, or the error is
transient. For a fault in the code, it must also make a check stricter or share words with the
error. For a refusal or a timeout, it must share words with the error or concern credentials, the
last command or the time limit. Otherwise it is named if it shares words with the error, or if no
other changed file fits.
"""

from collections.abc import Sequence
from itertools import islice

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.steps.statements import (
    Difference,
    Statement,
    words_in,
)
from bot.diagnosis.repository.changes.steps.strictness import checks_more, stricter_among
from bot.diagnosis.repository.changes.steps.symptoms import Symptoms, distinctive_words
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.steps.shell import calls_in

MAX_DIFFERENCES = 200
MAX_VALUE_CHARS = 40
MAX_ROWS_SEARCHED = 5_000

_ONLY_PRINTS = Pattern(
    r"(?:echo|printf|ls|pwd|cat|head|tail|tree|env|printenv|which|date|df|du|free|sleep|true|grep"
    r"|wc|sort|whoami|Write-(?:Host|Output)|docker (?:compose )?(?:logs|ps|images)|mkdir -p"
    r"|git (?:status|log)|set [-+]x|\S+ (?:--version|-version|version))(?: |$)"
)
_PREPARES = Pattern(
    r"(?:sudo |python3? -m )?(?:chmod \+x"
    r"|(?:pip3?|apt|apt-get|brew|gem) (?:-\S+ )*(?:install|update))"
    r"(?:[^;&|]|&& (?:sudo )?apt)*$"
)
_WRITES = Pattern(r">\s*[\"$\w./]")
_SILENCED = Pattern(r"\d?>+\s*(?:/dev/null|\"?\$\{?GITHUB_STEP_SUMMARY)")
_SHELL_ERROR = Pattern(
    r"(?i)syntax error|unexpected (?:EOF|end)|bad substitution|unbound var|ParserError"
)
_WAITS = Pattern(r"(?i)\bfor\b|\bseq\b|sleep|time.?out|retr(?:y|ies)|attempts|wait")
_NUMBER = Pattern(r"\d+")
_VERBOSITY = Pattern(
    r"(?i)^(?:v+|verbose|debug|trace|info|stacktrace|q|quiet|\w*(?:log_?level|debug))$"
)
_CREDENTIAL = Pattern(r"(?i)secrets\.|token|password|credential|api.?key|username|role")
_SHA = Pattern(r"@[0-9a-f]{40}$")


def cause_among(
    changes: Sequence[Difference],
    new_statements: Sequence[Statement],
    symptoms: Symptoms,
    index: DiffIndex,
) -> Difference | None:
    """Return the change that most likely caused the error, or None if none may have.

    `new_statements` are all the statements of the step or script after the change.
    """
    if not changes or symptoms.is_transient:
        return None
    if len(changes) > MAX_DIFFERENCES:
        # The checks below take quadratic time. Keep first those that share words with the error.
        changes = sorted(changes, key=lambda change: not shared_words(change, symptoms))[
            :MAX_DIFFERENCES
        ]
    last_line = _last_line_run(changes, new_statements, symptoms)
    commands = (statement.text for statement in new_statements if statement.is_command)
    only_prepares = all(_PREPARES.match(text) or only_prints(text) for text in commands)
    candidates = [
        difference
        for difference in changes
        if (difference.statement.key != "run" or difference.row.line <= last_line)
        and _can_fail(difference, changes, symptoms, only_prepares=only_prepares)
    ]
    if not candidates:
        return None
    likeliest = most_relevant(candidates, symptoms)
    shares_words = bool(shared_words(likeliest, symptoms))
    if symptoms.is_fault_in_code:
        if is_in_other_changed_file(symptoms, index, likeliest.edit.path):
            return None
        if stricter := stricter_among(candidates):
            return stricter
        if not shares_words or _only_bumps(candidates):
            stricter_checks = [change for change in candidates if checks_more(change, changes)]
            if not stricter_checks or has_rival_change(symptoms, index, likeliest.edit.path):
                return None
            return most_relevant(stricter_checks, symptoms)
    if shares_words:
        return likeliest
    if symptoms.is_from_outside:
        return _cause_of_refusal_or_timeout(candidates, new_statements, symptoms)
    return None if has_rival_change(symptoms, index, likeliest.edit.path) else likeliest


def _cause_of_refusal_or_timeout(
    candidates: Sequence[Difference], new_statements: Sequence[Statement], symptoms: Symptoms
) -> Difference | None:
    if symptoms.finding.kind == "timeout":
        return next(
            (change for change in candidates if change.statement.key == "timeout-minutes"), None
        )
    if symptoms.finding.kind != "permission":
        return None
    removed = [change.statement for change in candidates if not change.is_added]
    commands = [statement for statement in new_statements if statement.is_command]
    if commands and any(statement.key == "uses" for statement in removed):
        return None  # A script replaced an action, and the action may have been refused too.
    # A line added above a refused command is usually an attempted fix, so only the last one counts.
    last = [command for command in commands if not only_prints(command.text)][-1:]
    old_starts = [statement.text.split()[:2] for statement in removed]
    for difference in candidates:
        statement = difference.statement
        is_new_command = statement in last and statement.text.split()[:2] not in old_starts
        if is_new_command or _CREDENTIAL.search(f"{statement.key} {statement.text}"):
            return difference
    return None


def most_relevant(changes: Sequence[Difference], symptoms: Symptoms) -> Difference:
    """Return the likeliest change.

    Prefer an added line that opens a quote or block which the shell found unclosed, then the most
    words shared with the error, then an added line, then a command.
    """

    def weight(difference: Difference) -> tuple[int, ...]:
        statement = difference.statement
        return (
            difference.is_added and symptoms.is_left_open(statement.text),
            len(shared_words(difference, symptoms)),
            len(distinctive_words(words_in(statement.text)) & symptoms.words),
            difference.is_added,
            (statement.is_command or statement.key == "uses") and not only_prints(statement.text),
        )

    return max(changes, key=weight)


def replaced_value(changes: Sequence[Difference], chosen: Difference) -> tuple[str, str, str]:
    """Return the name of the chosen change's key, with its old and its new value.

    All three are empty unless exactly one short value of that key was replaced.
    """
    key = chosen.statement.key
    same_key = [change for change in changes if change.statement.key == key]
    if not _is_one_replacement(same_key) or key in ("run", "if") or key.endswith(".script"):
        return "", "", ""
    name = chosen.statement.name
    after, before = (change.statement.text for change in same_key)
    if key == "uses" and after.partition("@")[0] == before.partition("@")[0]:
        name, _, after = after.partition("@")
        before = before.partition("@")[2]
    if max(len(before), len(after)) > MAX_VALUE_CHARS:
        return "", "", ""
    # The redactor recognises many secrets only by their name, so check the values with the name.
    lines = f"{name}: {before}\n{name}: {after}"
    if Redactor(()).redact(lines) != lines:
        return "", "", ""
    return name, before, after


def _is_one_replacement(changes: Sequence[Difference]) -> bool:
    """Return whether the changes are one added statement followed by one removed statement."""
    return len(changes) == 2 and changes[0].is_added and not changes[1].is_added


def is_in_other_changed_file(symptoms: Symptoms, index: DiffIndex, path: str) -> bool:
    """Return whether the failure is located in a changed file other than `path`."""
    place = symptoms.finding.location
    return bool(place and place.path != path and place.path in index.by_path)


def has_rival_change(symptoms: Symptoms, index: DiffIndex, path: str) -> bool:
    """Return whether another changed file may have caused the error just as well as `path`."""
    others = [
        file for file in index.files if file.path != path and not file.path.startswith(".github/")
    ]
    if symptoms.is_fault_in_code:
        rivals = [
            file for file in others if not (symptoms.is_single_file_lint and language_of(file.path))
        ]
        return bool(rivals) or index.diff.partial or is_in_other_changed_file(symptoms, index, path)
    if any(file.path.rpartition("/")[2].lower() in symptoms.words for file in others):
        return True
    rows = (row for file in others for edit in file.edits for row in edit.added)
    text = "\n".join(row.text for row in islice(rows, MAX_ROWS_SEARCHED)).lower()
    return any(name in text for name in symptoms.names if not name.isalpha())


def shared_words(difference: Difference, symptoms: Symptoms) -> set[str]:
    programs = difference.words & symptoms.programs - {"error", "fatal", "warning"}
    return distinctive_words(difference.words) & symptoms.words | programs


def _last_line_run(
    changes: Sequence[Difference], new_statements: Sequence[Statement], symptoms: Symptoms
) -> float:
    """Return the last line that may have run, or infinity if that is unknown.

    A script stops at its failed line, so a change below that line cannot be the cause.
    """
    place, path = symptoms.finding.location, changes[0].edit.path
    if place and place.line and place.path == path and not _SHELL_ERROR.search(symptoms.message):
        return place.line
    if any(shared_words(difference, symptoms) for difference in changes):
        return float("inf")
    commands = [statement for statement in new_statements if statement.key == "run"]
    failed_lines = [
        command.line
        for command in commands
        if command.text.partition(" ")[0].lower() in symptoms.programs
    ]
    if failed_lines:
        for command in commands:
            if command.line > failed_lines[-1] and command.text[0].isalpha():
                return command.line - 1
    return float("inf")


def _can_fail(
    difference: Difference,
    changes: Sequence[Difference],
    symptoms: Symptoms,
    *,
    only_prepares: bool,
) -> bool:
    """Return whether the difference is able to make the step fail with this error.

    `only_prepares` says that the step does nothing but install, so that an install is what failed.
    """
    statement = difference.statement
    if statement.key == "if":
        return False  # A condition only decides whether the step runs.
    if statement.key == "continue-on-error":
        # The step gets stricter if `false` is added or another value is removed.
        if difference.is_added:
            return statement.text == "false"
        return statement.text != "false"
    if statement.key == "uses" and _only_bumps(changes) and _is_pinning(changes):
        return bool(shared_words(difference, symptoms))
    if _waits_longer(difference, changes) or _only_ignores_failure(difference, changes):
        return False
    if statement.key == "timeout-minutes":
        return symptoms.finding.kind == "timeout" and difference.is_added
    words = {
        word for other in changes if other.statement.key == statement.key for word in other.words
    }
    if is_about_verbosity(statement.name) or (words and all(map(is_about_verbosity, words))):
        return bool(words & symptoms.words)
    if statement.is_command and only_prints(statement.text):
        if words_in(statement.text) & (symptoms.programs - {"error"}):
            return True
        if _SHELL_ERROR.search(symptoms.message):
            return True
        # Without its `mkdir`, a folder is missing for later commands.
        return not difference.is_added and "mkdir" in statement.text
    if statement.key == "run" and _PREPARES.match(statement.text):
        # Installing one more package or setting an executable bit can fail only that command.
        is_lost = not difference.is_added and bool(difference.words)
        is_installer_error = symptoms.finding.kind == "dependency" and not symptoms.is_about_absence
        is_its_error = only_prepares or is_installer_error or symptoms.finding.exit_code_only
        return is_lost or is_its_error or bool(shared_words(difference, symptoms))
    return True


def is_about_verbosity(word: str) -> bool:
    return bool(_VERBOSITY.match(word))


def only_prints(line: str) -> bool:
    """Return whether the line only prints or waits, or is only a condition or a shell keyword.

    `mkdir -p` counts too, because it rarely fails.
    """
    if _WRITES.search(_SILENCED.sub("", line)):
        return False
    calls = (call for call in calls_in(line) if not call.is_condition)
    is_folder_change = line.startswith(("cd ", "pushd ", "popd"))
    return not is_folder_change and all(_ONLY_PRINTS.match(" ".join(call.words)) for call in calls)


def _waits_longer(difference: Difference, changes: Sequence[Difference]) -> bool:
    """Return whether the difference only raises the numbers of a wait, a timeout or a retry."""
    statement = difference.statement
    if not _WAITS.search(f"{statement.key} {statement.text}"):
        return False
    without_numbers = _NUMBER.sub("", statement.text)
    same_key = [
        change
        for change in changes
        if change.statement.key == statement.key and len(change.statement.text) < 200
    ]
    pair = [
        change
        for change in same_key[:50]
        if _NUMBER.sub("", change.statement.text) == without_numbers
    ]
    if not _is_one_replacement(pair):
        return False
    after, before = (
        [int(number[0]) for number in _NUMBER.finditer(change.statement.text)] for change in pair
    )
    return all(new >= old for new, old in zip(after, before, strict=False))


def _only_ignores_failure(difference: Difference, changes: Sequence[Difference]) -> bool:
    """Return whether the line's only change is that it gained an `|| true`."""
    added = {change.statement.text for change in changes if change.is_added}
    removed = {change.statement.text for change in changes if not change.is_added}
    bare = difference.statement.text.removesuffix(" || true")
    return bare in removed and f"{bare} || true" in added


def _only_bumps(changes: Sequence[Difference]) -> bool:
    """Return whether nothing changed but the version of one action."""
    actions = {change.statement.text.partition("@")[0] for change in changes}
    return len(actions) == 1 and all(change.statement.key == "uses" for change in changes)


def _is_pinning(changes: Sequence[Difference]) -> bool:
    """Return whether a commit hash replaces an action's tag or branch."""
    if len(changes) != 2:
        return False
    new, old = changes
    return bool(_SHA.search(new.statement.text)) and not _SHA.search(old.statement.text)
