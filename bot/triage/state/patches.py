"""The files that a report's patches are checked against. A log does not show CRLF, for one."""

from collections.abc import Mapping
from dataclasses import replace

from bot.diagnosis.repository.patches import (
    MAX_CHECKED_FILES,
    files_to_check,
    with_checked_patches,
)
from bot.report.state import FailedJob, Run
from bot.triage.analysis.together import each_of
from bot.triage.context import Context
from bot.triage.state.survey import Survey


async def load_patched_files(context: Context, state: Survey) -> dict[str, bytes | None]:
    """As the head has them, for as many jobs as the limit allows."""
    paths: list[str] = []
    jobs = (job for run in state.failures for job in run.failed_jobs)
    for diagnosis in () if state.settings.withhold_log_text else (job.diagnosis for job in jobs):
        more = [p for p in files_to_check(diagnosis) if p not in paths] if diagnosis else []
        if len(paths) + len(more) <= MAX_CHECKED_FILES:
            paths += more
    code, github = context.shared.code, context.github
    contents = await each_of(paths, lambda path: code.file(github, state.sha, path))
    return dict(zip(paths, contents, strict=True))


def with_patches_that_apply(run: Run, files: Mapping[str, bytes | None]) -> Run:
    def checked(job: FailedJob) -> FailedJob:
        return replace(job, diagnosis=job.diagnosis and with_checked_patches(job.diagnosis, files))

    return replace(run, jobs=tuple(map(checked, run.jobs)))
