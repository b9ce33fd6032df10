"""Use `continue-on-error` and `if:` to decide whether a failed step failed its job."""

from collections.abc import Iterator, Mapping

from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.workflows.expressions import condition_holds
from bot.diagnosis.repository.workflows.finding import Workflows
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import with_composite_callers
from bot.diagnosis.steps.outcome import Consequence

MAX_FAILED_STEPS = 10
LATER_STEPS = 3
"""This many of the steps that ran after a failure are looked up."""

_STATUS = Pattern(r"(?i)\b(?:always|failure|cancelled|success) *\(")
_ONLY_SUCCESS = Pattern(r"(?i)^(?:\$\{\{)?\s*success\(\)[^|]*$")
_NO_FAILURE = {"failure()": "false", "cancelled()": "false", "success()": "true"}


def consequences_in(
    workflows: Workflows, job: JobFacts, scripts: Mapping[int, str], path: str = ""
) -> dict[int, Consequence]:
    """Return the consequence of each failed step, where the workflow shows it.

    The keys of `scripts` and of the result are the numbers of the steps' first lines in the log.
    """
    consequences = {}
    failed = [index for index, logged in enumerate(job.steps) if logged.failed and logged.title]
    for index in failed[:MAX_FAILED_STEPS]:
        logged = job.steps[index]
        if step := workflows.find(job, logged, scripts.get(logged.log_line, ""), path):
            later = (
                workflows.find(job, after, scripts.get(after.log_line, ""), path)
                for after in job.steps[index + 1 : index + 1 + LATER_STEPS]
                if after.title
            )
            if consequence := _consequence(step, later):
                consequences[logged.log_line] = consequence
    return consequences


def _consequence(step: WorkflowStep, later: Iterator[WorkflowStep | None]) -> Consequence | None:
    job_step = step.job_step
    tolerated = [_is_tolerated(level) for level in with_composite_callers(step)]
    if any(tolerated):
        return "survived"
    # The job's next steps start before a concurrent step has failed, so they prove nothing.
    is_concurrent = job_step.node["background"] or job_step.node not in job_step.job["steps"].items
    if step.only_calls or is_concurrent:
        return None
    following = list(later)
    # An action can print an error and still pass. Then the steps that need success go on.
    if any(after and not after.only_calls and _needs_success(after) for after in following):
        return "survived"
    if None in tolerated or (step.node["uses"] and None in following):
        return None
    return "follows" if any(map(_needs_failure, with_composite_callers(step))) else "fatal"


def _is_tolerated(step: WorkflowStep) -> bool | None:
    setting = step.node["continue-on-error"]
    return condition_holds(setting.printed, step.values) if setting else False


def _needs_success(step: WorkflowStep) -> bool:
    """Whether the step runs only after success, as one without a status function in `if:` does."""
    conditions = (level.node["if"].text.strip() for level in with_composite_callers(step))
    return all(not _STATUS.search(text) or _ONLY_SUCCESS.match(text) for text in conditions)


def _needs_failure(step: WorkflowStep) -> bool:
    condition = step.node["if"].text
    return (
        "failure()" in condition
        and condition_holds(condition, {**step.values, **_NO_FAILURE}) is False
    )
