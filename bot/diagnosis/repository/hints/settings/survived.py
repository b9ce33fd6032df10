"""Advise on something that is missing because an earlier step failed and the job went on."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.messages.missing_files import MissingFiles
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.steps import WorkflowStep

MAX_QUOTED_CHARS = 150

_NO_PACKAGE = Pattern(r"No module named|Cannot find (?:module|package)|: (?:command )?not found")
_INSTALLS = Pattern(r"\b(?:install|ci|sync|restore)\b")


def advice_on_survived_step(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    finding, job = subject.finding, subject.job
    for earlier in subject.survived:
        logged = job.step_at(earlier.log_line)
        is_before = (earlier.log_line or 0) < (finding.log_line or 0)
        if not (logged and logged.failed and is_before) or logged is subject.logged_step:
            continue
        if not earlier.exit_code_only and _provides(logged.title, subject):
            return Advice(
                f"The earlier step {code(logged.title)} failed with"
                f" {code(earlier.headline[:MAX_QUOTED_CHARS])}, and the job went on."
                " Mend that first."
            )
    return None


def _provides(command: str, subject: FailureInContext) -> bool:
    """Return whether `command` may have been meant to provide what the failure misses."""
    message = subject.finding.message
    is_install = bool(_NO_PACKAGE.search(message) and _INSTALLS.search(command))
    return is_install or MissingFiles(message, subject.snapshot.tree).may_come_from(command)
