"""The check run: a commit's full report, with annotations.

GitHub can only append annotations. So the existing ones are read first and the missing ones added.
When an annotation has to go, a new check run of the same name takes the old one's place.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.github import (
    ANNOTATIONS_PER_REQUEST,
    Annotation,
    Button,
    CheckOutput,
    CheckRun,
    Forbidden,
    NotFound,
    Rejected,
)
from bot.report.agent import render_agent
from bot.report.annotations import annotations_for
from bot.report.compose.commit import build_report
from bot.report.markdown import check as text
from bot.report.markdown.fit import MAX_CHECK_BYTES
from bot.report.state import CommitState
from bot.triage.concurrency import in_thread_if_large
from bot.triage.context import Context
from bot.triage.identity import ANALYSE_AGAIN, CHECK_NAME
from bot.triage.load.report import load_report
from bot.triage.load.survey import load_survey
from bot.triage.publish.handover import DIGEST_PREFIX, without_duplicate_annotations
from bot.triage.state.report import LoadedReport
from bot.triage.state.survey import Survey
from bot.triage.tasks import BlankChecks, CompleteSuite, PublishCheck, Task

_RERUNS_SEPARATOR = " reruns:"
"""In a check run's `external_id`, it stands between the digest and the number of re-runs."""
_BUTTONS = (
    Button(
        label="Analyse again",
        description="Download and analyse the logs again",
        identifier=ANALYSE_AGAIN,
    ),
)
_NOTHING_YET = CheckOutput(
    title="No failure to report", summary="If a job fails on this commit, its cause is shown here."
)


async def publish_check(task: PublishCheck, context: Context) -> list[Task]:
    """Bring the commit's check run in line with what is known. A green commit gets no new one."""
    survey = await load_survey(context, task.sha, to_report=True)
    checks = await context.github.check_runs(task.sha, name=CHECK_NAME)
    current = next(filter(context.writer.made, checks), None)
    if not survey.failures:
        if current is None:
            return []
        if survey.forgotten:
            return await blank_checks(BlankChecks(sha=task.sha), context)

    report = await load_report(context, survey)
    await _write_report(task, context, report, current, checks)
    again = task.again_after(context.delays.ask_again) if report.commit.partial else []
    return [*again, *report.retries_due]


async def complete_suite(task: CompleteSuite, context: Context) -> list[Task]:
    """Complete the App's queued check suite with a new check run, since merge bots wait for it.

    The new check run copies the last one, if there is any.
    """
    github, app_id = context.github, context.writer.app_id
    if task.automatic and app_id:
        with suppress(Forbidden, NotFound, Rejected):
            await github.stop_automatic_suites(app_id)
    current = next(iter(await _own_checks(context, task.sha)), None)
    if current is None:
        with suppress(Rejected):  # The commit is gone.
            await _write_check(context, task.sha, None, _NOTHING_YET, [])
    elif not task.automatic:
        output = CheckOutput(
            title=current.title or CHECK_NAME,
            summary=current.summary or "",
            text=current.text or "",
        )
        annotations = (
            await github.check_annotations(current.id) if current.annotations_count else []
        )
        await _write_check(context, task.sha, None, output, annotations)
    return []


async def blank_checks(task: BlankChecks, context: Context) -> list[Task]:
    """Blank all our check runs on a commit, since those that were replaced can still be opened."""
    checks = await _own_checks(context, task.sha)
    blank = _as_output(text.forgotten_check())
    postscript = await context.postscripts.for_blank_check(task.sha)
    blank = replace(blank, summary=blank.summary + postscript)
    for check in checks:
        await _update_text(context, check, blank)
    # Only a new check run hides the annotations of the last.
    has_annotations = bool(checks and checks[0].annotations_count)
    # The Action has nowhere but a check run to note what is forgotten.
    lacks_postscript = bool(postscript) and not checks
    if has_annotations or lacks_postscript:
        with suppress(Rejected):  # The commit is gone.
            await _write_check(context, task.sha, None, blank, [])
    return []


async def _write_report(
    task: PublishCheck,
    context: Context,
    report: LoadedReport,
    current: CheckRun | None,
    checks: Sequence[CheckRun],
) -> None:
    """Render and write the report. `current` is our newest among the commit's `checks`."""
    survey, is_partial = report.survey, report.commit.partial
    # An annotation cannot be moved, so in an outage it waits one try for its exact line.
    annotate = survey.loaded_config.config.annotations and (task.tries > 0 or not is_partial)
    rendered, annotations = await in_thread_if_large(
        partial(_render, report.commit, annotate=annotate), report.size
    )
    output = await _with_postscript(context, rendered, report, current)
    if output is None:
        return
    if is_partial and current and current.annotations_count:
        await _update_text(context, current, output)
        return
    reruns = _reruns_that_hide_checks(context, survey)
    if current and _reruns_before(current) < reruns:
        current = None
    annotations = await without_duplicate_annotations(context, annotations, checks)
    await _write_check(context, task.sha, current, output, annotations, reruns)


async def _with_postscript(
    context: Context, output: CheckOutput, report: LoadedReport, current: CheckRun | None
) -> CheckOutput | None:
    """Add the postscript to the summary. Return None if the check run must be left alone."""
    posted = current.summary if current else None
    room = MAX_CHECK_BYTES - len(output.summary.encode())
    postscript = await context.postscripts.for_check(posted or "", report, room)
    if postscript is None:
        return None
    return replace(output, summary=output.summary + postscript)


def _reruns_that_hide_checks(context: Context, survey: Survey) -> int:
    """Count the commit's re-runs if the writer is the Action, which needs a new check after each.

    GitHub files a workflow's check run under some run on the commit, and hides it when that run is
    run again (JetBrains/qodana-action#599).
    """
    if not context.writer.is_workflow:
        return 0
    return sum(run.attempt - 1 for run in survey.live)


def _reruns_before(check: CheckRun) -> int:
    """Return how many re-runs the commit had when the check run was made."""
    count = check.external_id.partition(_RERUNS_SEPARATOR)[2]
    return int(count) if count.isdecimal() else 0


async def _own_checks(context: Context, sha: str) -> list[CheckRun]:
    """Return the writer's check runs on a commit, newest first."""
    checks = await context.github.check_runs(sha, app_id=context.writer.app_id, name=CHECK_NAME)
    return [check for check in checks if context.writer.made(check)]


async def _update_text(context: Context, check: CheckRun, output: CheckOutput) -> None:
    """Replace a check run's text if it differs, and leave its annotations alone."""
    if not _has_text(check, output):
        await context.github.update_check_run(check.id, output)


async def _write_check(
    context: Context,
    sha: str,
    check: CheckRun | None,
    output: CheckOutput,
    wanted: Sequence[Annotation],
    reruns: int = 0,
) -> None:
    """Update `check`, or create a check run if there is none or one of its annotations must go."""
    buttons = () if context.writer.is_workflow else _BUTTONS
    external_id = _digest(wanted)
    if reruns:
        external_id += f"{_RERUNS_SEPARATOR}{reruns}"
    to_add = wanted
    if check:
        missing = await _missing_annotations(context, check, wanted)
        if missing is None:
            check = None
        elif not missing and _has_text(check, output):
            return
        else:
            to_add = missing
    # Even with no annotation to add, one request is needed for the text.
    for start in range(0, max(len(to_add), 1), ANNOTATIONS_PER_REQUEST):
        part = replace(output, annotations=tuple(to_add[start : start + ANNOTATIONS_PER_REQUEST]))
        if check:
            await context.github.update_check_run(
                check.id, part, external_id=external_id, buttons=buttons
            )
        else:
            check = await context.github.create_check_run(
                CHECK_NAME, sha, part, external_id=external_id, buttons=buttons
            )


async def _missing_annotations(
    context: Context, check: CheckRun, wanted: Sequence[Annotation]
) -> Sequence[Annotation] | None:
    """Return the annotations that a check run lacks.

    Return None if it has an annotation that is unwanted, or has one twice.
    """
    if check.annotations_count == 0:
        return wanted
    if check.annotations_count == len(wanted) and check.external_id.startswith(_digest(wanted)):
        return []
    posted = await context.github.check_annotations(check.id)
    present = set(map(_annotation_key, posted))
    has_duplicates = len(present) < len(posted)
    if has_duplicates or not present <= set(map(_annotation_key, wanted)):
        return None
    return [annotation for annotation in wanted if _annotation_key(annotation) not in present]


def _render(commit: CommitState, *, annotate: bool) -> tuple[CheckOutput, list[Annotation]]:
    report = build_report(commit)
    annotations = []
    if annotate:
        annotations = [
            Annotation(
                path=annotation.path,
                start_line=annotation.line,
                level=annotation.level,
                title=annotation.title,
                message=annotation.message,
            )
            for annotation in annotations_for(report)
        ]
    return _as_output(text.render_check(report, render_agent(report))), annotations


def _as_output(rendered: text.CheckRunText) -> CheckOutput:
    return CheckOutput(title=rendered.title, summary=rendered.summary, text=rendered.text)


def _has_text(check: CheckRun, output: CheckOutput) -> bool:
    """Tell whether a check run already has this title, summary and text."""
    pairs = (
        (check.title, output.title),
        (check.summary, output.summary),
        (check.text, output.text),
    )
    return all((shown or "").strip() == wanted.strip() for shown, wanted in pairs)


def _annotation_key(annotation: Annotation) -> tuple[str, int, str]:
    """Identify an annotation. The title is left out, since it names whichever test failed first."""
    return annotation.path, annotation.start_line, annotation.message.strip()


def _digest(annotations: Sequence[Annotation]) -> str:
    """Return a hash for `external_id`, by which the annotations are known without listing them."""
    listing = ascii(sorted(map(_annotation_key, annotations))).encode()
    return DIGEST_PREFIX + hashlib.sha256(listing).hexdigest()[:16]
