"""From a task to the function that does it.

A task may be killed halfway, done twice, or overlap itself in another process. So each function
reads the present state before it writes, and can write the same thing again without harm.
"""

import asyncio
import time
from collections.abc import Sequence

from bot.triage import tasks
from bot.triage.analyse.use_cases import analyse_again, analyse_job, analyse_missed_run, analyse_run
from bot.triage.commands.forget import forget, spread_forget
from bot.triage.commands.run import recheck, run_command
from bot.triage.context import Context, Extension, UseCase
from bot.triage.publish.check_run import blank_checks, complete_suite, publish_check
from bot.triage.publish.comment import publish_comment
from bot.triage.retry.start import retry_run
from bot.triage.tasks import AttemptTask, RetryRun, Task

_USE_CASES: dict[type[Task], UseCase] = {
    tasks.AnalyseRun: analyse_run,
    tasks.RecordPass: analyse_run,
    tasks.AnalyseJob: analyse_job,
    tasks.AnalyseMissedRun: analyse_missed_run,
    tasks.AnalyseAgain: analyse_again,
    tasks.RetryRun: retry_run,
    tasks.PublishComment: publish_comment,
    tasks.PublishCheck: publish_check,
    tasks.CompleteSuite: complete_suite,
    tasks.Recheck: recheck,
    tasks.RunCommand: run_command,
    tasks.SpreadForget: spread_forget,
    tasks.Forget: forget,
    tasks.BlankChecks: blank_checks,
}


def use_cases(extensions: Sequence[Extension]) -> dict[type[Task], UseCase]:
    known = dict(_USE_CASES)
    for extension in extensions:
        known.update(extension.use_cases())
    return known


async def perform(task: Task, context: Context) -> list[Task]:
    """Do a task, and return the tasks that follow from it. Raises GitHubError."""
    use_case = use_cases(context.extensions)[type(task)]
    follow_ups = await use_case(task, context)
    for extension in context.extensions:
        follow_ups = [*follow_ups, *await extension.after(task, context)]
    return follow_ups


async def perform_all(context: Context, *first_tasks: Task, longest_wait: float = 0) -> None:
    """Do these tasks and all that follow from them, without a queue.

    A task with a delay of more than `longest_wait` seconds is dropped. Analyses and retries go
    before publishing, and equal tasks are merged, so that a report is written once.
    """
    due_at: dict[Task, float] = {}  # It is 0 for a task without a delay.

    def schedule(new_tasks: Sequence[Task]) -> None:
        for task in new_tasks:
            if task.delay <= longest_wait:
                moment = time.monotonic() + task.delay if task.delay else 0
                due_at.setdefault(task.but(delay=0, batched=False, deduplicated=False), moment)

    schedule(first_tasks)
    while due_at:
        next_task = min(
            due_at, key=lambda task: (due_at[task], not isinstance(task, AttemptTask | RetryRun))
        )
        if moment := due_at.pop(next_task):
            await asyncio.sleep(max(0, moment - time.monotonic()))
            context.github.clear_response_cache()
        schedule(await perform(next_task, context))
