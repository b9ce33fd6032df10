"""Find a change to the failed step, to what it ran, or to its job."""

import posixpath

from bot.diagnosis.model import ChangeDetail
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.steps.job_edits import tie_to_job
from bot.diagnosis.repository.changes.steps.judging import (
    cause_among,
    has_rival_change,
    is_in_other_changed_file,
    most_relevant,
    replaced_value,
)
from bot.diagnosis.repository.changes.steps.predecessors import old_job, old_step
from bot.diagnosis.repository.changes.steps.scripts import Scripts
from bot.diagnosis.repository.changes.steps.sides import Side, Sides, sides_of
from bot.diagnosis.repository.changes.steps.statements import (
    Difference,
    Statement,
    differences,
    statements_of,
)
from bot.diagnosis.repository.changes.steps.symptoms import Symptoms, distinctive_words
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import (
    action_of,
    is_a_step,
    is_in_action,
    with_callers,
)


def tie_to_step(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    if not index.files:
        return None
    symptoms = Symptoms(subject)
    changed = [
        (step, sides)
        for step in (with_callers(subject.step) if subject.step else ())
        if (sides := sides_of(step.path, subject.snapshot, index))
    ]
    if subject.step and subject.step.named_line:
        if not changed:
            return None
        step, sides = changed[0]
        return _tie_to_set_up(step, sides, symptoms)
    for step, sides in changed:
        if is_a_step(step) and (tie := _tie_to_own_edit(step, sides, symptoms, index)):
            return tie
    if tie := Scripts(subject, index, symptoms).tie():
        return tie
    if tie := _tie_to_local_action(subject, symptoms, index):
        return tie
    for step, sides in changed:
        if tie := tie_to_job(subject, step, sides, symptoms, index):
            return tie
    return None


def _tie_to_own_edit(
    step: WorkflowStep, sides: Sides, symptoms: Symptoms, index: DiffIndex
) -> Tie | None:
    """Tie the failure to an edit of the step itself, or to the step being new."""
    if not (sides.old.root or sides.is_added):
        return None  # The old version could not be parsed, so nothing is known to be new.
    job_before = old_job(sides, step.job)
    before, statements = old_step(step.node, step.job, job_before), statements_of(step.node)
    changes = differences(sides, statements_of(before), statements)
    if before:
        if (chosen := cause_among(changes, statements, symptoms, index)) is None:
            return None
        edit = sides.part_of(chosen.edit, before.lines, step.node.lines)
        values = replaced_value(changes, chosen) if len(changes) == 2 else ("", "", "")
        return Tie("workflow", "step", edit, chosen.row, *values)
    # A step that moved to a new job may miss what the steps of its old job provided.
    was_moved = _was_moved(statements, index) and (
        job_before or is_in_action(step) or not symptoms.is_about_absence
    )
    if not changes or was_moved or symptoms.is_transient:
        return None
    chosen = most_relevant(changes, symptoms)
    if _has_other_cause(step, chosen, symptoms, index):
        return None
    detail: ChangeDetail = "new-step" if job_before or is_in_action(step) else "new-workflow"
    return Tie("workflow", detail, sides.part_of(chosen.edit, (), step.node.lines), chosen.row)


def _has_other_cause(
    new_step: WorkflowStep, chosen: Difference, symptoms: Symptoms, index: DiffIndex
) -> bool:
    if symptoms.is_fault_in_code and symptoms.finding.kind != "dependency":
        # A new check finds existing problems, and often comes with a settings file for its tool.
        may_be_new_fault = index.changes_code and not symptoms.is_single_file_lint
        return may_be_new_fault or is_in_other_changed_file(symptoms, index, new_step.path)
    action = action_of(new_step.node)
    is_setup_action = "setup" in action or action.startswith("actions/")
    is_named = (
        bool(distinctive_words(chosen.words) & symptoms.words) and not symptoms.is_fault_in_code
    )
    return not (is_setup_action or is_named) and has_rival_change(symptoms, index, new_step.path)


def _was_moved(statements: list[Statement], index: DiffIndex) -> bool:
    """Return whether all the step's statements come from another job, workflow or action."""
    files = (file for file in index.files if file.path.endswith((".yml", ".yaml")))
    rows = (row.text for file in files for edit in file.edits for row in edit.removed)
    texts = (row.strip().removeprefix("- ").removesuffix("\\").strip() for row in rows)
    removed = {form for text in texts for form in (text, text.partition(": ")[2].strip("'\""))}
    return all(statement.text in removed for statement in statements if statement.key != "shell")


def _tie_to_local_action(
    subject: FailureInContext, symptoms: Symptoms, index: DiffIndex
) -> Tie | None:
    """Tie the failure to an edit inside the local action that the step uses.

    It is not known which of the action's steps failed, so the edit must have the error's words.
    """
    folder = subject.step.node["uses"].text if subject.step else ""
    if not folder.startswith("./"):
        return None
    for name in ("action.yml", "action.yaml"):
        path = posixpath.normpath(f"{folder}/{name}")
        if sides := sides_of(path, subject.snapshot, index):
            old, new = _statements_of_action(sides.old), _statements_of_action(sides.new)
            changes = differences(sides, old, new)
            named = [
                change for change in changes if distinctive_words(change.words) & symptoms.words
            ]
            if chosen := cause_among(named, new, symptoms, index):
                return Tie("workflow", "script", chosen.edit, chosen.row, path)
    return None


def _statements_of_action(side: Side) -> list[Statement]:
    steps = side.root["runs"]["steps"].items
    return [statement for step in steps for statement in statements_of(step)]


def _tie_to_set_up(step: WorkflowStep, sides: Sides, symptoms: Symptoms) -> Tie | None:
    """Tie an action or an image that the runner could not get to the edit that introduced it."""
    if step.named_line not in sides.new.changed or symptoms.is_transient:
        return None
    edit, row = sides.new.changed[step.named_line]
    name = row.text.partition(": ")[2].partition(" #")[0].strip("'\" ")
    if not name or any(name in line for line in sides.old.lines):
        return None
    shown = sides.part_of(edit, (), step.node.lines) if not edit.removed else edit
    return Tie("workflow", "job", shown, row, name)
