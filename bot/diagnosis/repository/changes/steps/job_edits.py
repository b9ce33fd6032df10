"""Find an edit elsewhere in the failed step's job that has something in common with the error."""

from collections.abc import Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.steps.judging import (
    has_rival_change,
    is_about_verbosity,
    replaced_value,
)
from bot.diagnosis.repository.changes.steps.lost_steps import tie_to_lost_step
from bot.diagnosis.repository.changes.steps.predecessors import old_job, old_step
from bot.diagnosis.repository.changes.steps.runtime_edits import (
    runtimes_named_in,
    runtimes_used_by,
    tie_to_runtime,
)
from bot.diagnosis.repository.changes.steps.sides import Sides
from bot.diagnosis.repository.changes.steps.statements import (
    MAX_STEPS,
    Difference,
    Statement,
    differences,
    statements_of,
    words_in,
)
from bot.diagnosis.repository.changes.steps.strictness import STRICT
from bot.diagnosis.repository.changes.steps.symptoms import Symptoms, distinctive_words
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.diff import DiffRow
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.permissions import (
    allows,
    block_of,
    granted_by,
    needed_after,
    refusal_in,
)
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import action_of, steps_before, texts_in

_PROVIDES = Pattern(r"\b(?:install|add|mkdir|download|setup|chmod|touch)\b")
_IGNORED_ACTIONS = ("actions/cache", "actions/upload-artifact", "swatinem/rust-cache")
_IGNORED_JOB_KEYS = (
    "steps",
    "if",
    "needs",
    "outputs",
    "concurrency",
    "permissions",
    "timeout-minutes",
)


def tie_to_job(
    subject: FailureInContext,
    step: WorkflowStep,
    sides: Sides,
    symptoms: Symptoms,
    index: DiffIndex,
) -> Tie | None:
    job_before = old_job(sides, step.job)
    if not job_before or symptoms.is_transient:
        return None
    if refusal := refusal_in(subject.finding, step):
        return _tie_to_permissions(refusal, step, job_before, sides)
    step_before = old_step(step.node, step.job, job_before)
    old = _statements_before(step_before, job_before, sides.old.root)
    new = _statements_before(step.node, step.job, sides.new.root)
    if not (changes := differences(sides, old, new)):
        return None
    tie = (
        tie_to_runtime(subject, changes, old, runtimes_named_in(symptoms.message))
        or _tie_by_word(changes, old, new, symptoms)
        or tie_to_lost_step(subject, changes, new, symptoms)
        or _tie_to_removed_step(step, job_before, sides, symptoms)
    )
    if tie or has_rival_change(symptoms, index, step.path):
        return tie
    # No other changed file can be the cause, so a setting that the step depends on is enough.
    runtimes = [] if symptoms.is_from_outside else runtimes_used_by(subject)
    return tie_to_runtime(subject, changes, old, runtimes) or _tie_to_setting(
        step, changes, symptoms
    )


def _tie_to_setting(
    step: WorkflowStep, changes: Sequence[Difference], symptoms: Symptoms
) -> Tie | None:
    """Tie the failure to the first changed setting that the step depends on."""
    is_only_change = len({difference.statement.key for difference in changes}) == 1
    step_words = words_in(" ".join(texts_in(step.node)))
    for difference in changes:
        statement = difference.statement
        key, name, text = statement.key, statement.name, statement.text
        if symptoms.is_from_outside:
            is_relevant = (
                key.startswith("services.") and name == "ports" and _has_port(text, symptoms)
            )
        elif key.startswith("env.") and _is_inherited(difference, step):
            is_used = not step_words.isdisjoint((name.lower(), key.lower()))
            # A variable that is only added is often an attempt to fix the same failure.
            is_only_removal = is_only_change and not difference.is_added
            is_relevant = is_used or bool(STRICT.search(text)) or is_only_removal
        elif key.startswith("defaults.run."):
            is_relevant = bool(step.node["run"]) and not step.node[name]
        else:
            is_relevant = name == "version" and _sets_up_tool_of(step, difference)
        if is_relevant and not is_about_verbosity(name):
            same_key = [other for other in changes if other.statement.key == key]
            _, before, after = replaced_value(same_key, difference)
            return Tie("workflow", "job", same_key[0].edit, same_key[0].row, name, before, after)
    return None


def _has_port(mapping: str, symptoms: Symptoms) -> bool:
    return mapping.partition(":")[0] in symptoms.words


def _is_inherited(variable: Difference, step: WorkflowStep) -> bool:
    """Return whether the step inherits the variable from the job or the workflow.

    An earlier step's variable is not inherited, nor is one that the step itself overrides.
    """
    step_lines = step.job["steps"].lines
    return variable.row.line not in step_lines[1:] and not step.node["env"][variable.statement.name]


def _sets_up_tool_of(step: WorkflowStep, version: Difference) -> bool:
    """Return whether the version is for a tool that the step runs, as with `pnpm/action-setup`."""
    setup_step = next(
        (node for node in steps_before(step) if version.row.line in node.lines), Node()
    )
    return not distinctive_words([action_of(setup_step)]).isdisjoint(step.node["run"].text.split())


def _statements_before(step: Node, job: Node, root: Node) -> list[Statement]:
    """Return the statements of the workflow's and the job's settings, and of the earlier steps."""
    skipped_keys = root.entries.keys() - {"env", "defaults"}
    statements = [*statements_of(root, skipped_keys), *statements_of(job, _IGNORED_JOB_KEYS)]
    for node in job["steps"].items[:MAX_STEPS]:
        if node.line == step.line:
            break
        if action_of(node).startswith(_IGNORED_ACTIONS):
            continue
        of_step = statements_of(node, ("if", "timeout-minutes"))
        statements += [statement._replace(condition=node["if"].text) for statement in of_step]
    return statements


def _tie_to_permissions(
    refusal: str, step: WorkflowStep, job_before: Node, sides: Sides
) -> Tie | None:
    """Tie a refused token to the edit that took away a permission which the step needs.

    Without `permissions` a job has the repository's default, which may allow writing. So a newly
    added block without any `write` counts too.
    """
    old, new = block_of(job_before, sides.old.root), block_of(step.job, sides.new.root)
    for scope, level in needed_after(refusal, step).items():
        grants = granted_by(new)
        is_tightened = not old and new and "write" not in grants.values() and scope != "id-token"
        was_allowed = allows(granted_by(old), scope, level) or is_tightened
        if allows(grants, scope, level) or not was_allowed:
            continue
        rows = (
            sides.new.changed.get(new[scope].line),
            sides.old.changed.get(old[scope].line),
            sides.new.changed.get(new.line),
        )
        for edit, row in filter(None, rows):
            if old[scope] and new[scope]:
                return Tie("workflow", "job", edit, row, scope, old[scope].text, new[scope].text)
            return Tie("workflow", "job", edit, row, scope if scope in row.text else "permissions")
    return None


def _tie_to_removed_step(
    step: WorkflowStep, job_before: Node, sides: Sides, symptoms: Symptoms
) -> Tie | None:
    """Tie the failure to a removed earlier step whose name shares two words with the error."""
    failed_before = old_step(step.node, step.job, job_before)
    remaining_words = words_in(
        " ".join(node["name"].text for node in step.job["steps"].items[:MAX_STEPS])
    )
    for node in job_before["steps"].items[:MAX_STEPS]:
        if node.line >= failed_before.line:
            break
        shared = sorted(
            distinctive_words(words_in(node["name"].text) - remaining_words) & symptoms.words,
            key=len,
        )
        is_gone = all(statement.line in sides.old.changed for statement in statements_of(node))
        if len(shared) > 1 and is_gone and (changed := sides.old.changed.get(node["name"].line)):
            edit = sides.part_of(changed[0], node.lines, ())
            return Tie("workflow", "dropped", edit, changed[1], _as_written(shared[-1], changed[1]))
    return None


def _tie_by_word(
    changes: Sequence[Difference],
    old: Sequence[Statement],
    new: Sequence[Statement],
    symptoms: Symptoms,
) -> Tie | None:
    """Tie the failure to the change that has the longest of the names in the error."""
    if symptoms.is_fault_in_code and not symptoms.is_about_absence:
        return None
    known = {word for statement in old for word in words_in(statement.text)}
    still_provided = {
        (word, statement.condition)
        for statement in new
        if _PROVIDES.search(statement.text)
        for word in distinctive_words(words_in(statement.text))
    }
    fitting = [
        (word, difference)
        for difference in changes
        for word in sorted(_linking_words(difference, known, symptoms) & symptoms.names)
        if difference.is_added or (word, difference.statement.condition) not in still_provided
    ]
    if not fitting:
        return None
    word, chosen = max(fitting, key=lambda pair: len(pair[0]))
    name, before, after = replaced_value(changes, chosen)
    subject = name or _as_written(word, chosen.row)
    return Tie("workflow", "job", chosen.edit, chosen.row, subject, before, after)


def _as_written(word: str, row: DiffRow) -> str:
    """Return the lower-case `word` in the spelling that the row has."""
    start = row.text.lower().find(word)
    return row.text[start : start + len(word)] if start >= 0 else word


def _linking_words(difference: Difference, known: set[str], symptoms: Symptoms) -> set[str]:
    """Return the words of the difference that would link it to the error.

    `known` are the words that the job had before the change.
    """
    statement = difference.statement
    if statement.text.startswith(("echo ", "ls ")) and ">" not in statement.text:
        return set()
    if not difference.is_added:
        if statement.key == "uses":  # For example, `pnpm/action-setup` provides `pnpm`.
            return distinctive_words(difference.words) if symptoms.is_about_absence else set()
        is_lost = symptoms.is_about_absence or symptoms.is_from_outside
        return distinctive_words(difference.words) if is_lost else set()
    # A line that was added to provide what is still missing is an attempted fix, not the cause.
    if statement.key == "uses" or (symptoms.is_about_absence and _PROVIDES.search(statement.text)):
        return set()
    # An added line must match a whole word of the error, not just a part such as a file's stem.
    words = distinctive_words(difference.words - known) & words_in(symptoms.message)
    if symptoms.is_about_absence:
        words -= distinctive_words([statement.name.lower()])
    return words
