"""Advise on a missing path, script, command or module by looking it up in the repository."""

from bot.diagnosis.repository.hints.advice import Advice
from bot.diagnosis.repository.hints.lookups.android import advice_on_sdk_level
from bot.diagnosis.repository.hints.lookups.checkout import advice_on_unlisted_submodule
from bot.diagnosis.repository.hints.lookups.commands import advice_on_command
from bot.diagnosis.repository.hints.lookups.docker import advice_on_docker
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.imports import advice_on_file_import
from bot.diagnosis.repository.hints.lookups.locks import advice_on_lock
from bot.diagnosis.repository.hints.lookups.migrations import advice_on_migration
from bot.diagnosis.repository.hints.lookups.node_modules import advice_on_node_module
from bot.diagnosis.repository.hints.lookups.other_modules import advice_on_other_module
from bot.diagnosis.repository.hints.lookups.paths import advice_on_path
from bot.diagnosis.repository.hints.lookups.pins import advice_on_pin
from bot.diagnosis.repository.hints.lookups.projects import advice_on_project
from bot.diagnosis.repository.hints.lookups.python_modules import advice_on_python_module
from bot.diagnosis.repository.hints.lookups.tasks import advice_on_task
from bot.diagnosis.repository.subject import FailureInContext

_ADVISORS = (
    advice_on_unlisted_submodule,
    advice_on_lock,
    advice_on_project,
    advice_on_docker,
    advice_on_command,
    advice_on_task,
    advice_on_python_module,
    advice_on_node_module,
    advice_on_pin,
    advice_on_file_import,
    advice_on_other_module,
    advice_on_sdk_level,
    advice_on_migration,
    advice_on_path,
)
"""The first advice wins. `advice_on_path` matches the most general messages, so it comes last."""


def advice_on_missing(subject: FailureInContext) -> Advice | None:
    if not subject.snapshot.tree.complete or not subject.snapshot.tree.paths:
        return None
    failure = FailureContext(subject)
    return next(filter(None, (advisor(failure) for advisor in _ADVISORS)), None)
