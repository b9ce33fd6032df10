"""The check run: a commit's full report, with annotations.

GitHub can only append annotations. So what is there is read first, what is missing is added, and
when one has to go, a new check run of the same name takes the old one's place.
"""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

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
from bot.triage.context import Context
from bot.triage.identity import ANALYSE_AGAIN, CHECK_NAME
from bot.triage.load.report import load_report
from bot.triage.load.survey import load_survey
from bot.triage.publish.handover import DIGEST_PREFIX, without_those_shown
from bot.triage.tasks import BlankChecks, CompleteSuite, PublishCheck, Task

_RERUNS = " reruns:"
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


async def publish_check(work: PublishCheck, context: Context) -> list[Task]:
    """Bring the commit's check run in line with what is known. One that is green gets none."""
    state = await load_survey(context, work.sha, to_report=True)
    checks = await context.github.check_runs(work.sha, name=CHECK_NAME)
    current = next(filter(context.writer.made, checks), None)
    if not state.failures and (current is None or state.forgotten):
        return await blank_checks(BlankChecks(sha=work.sha), context) if current else []

    report = await load_report(context, state)
    is_partial = report.commit.partial
    follow_ups = work.again_after(context.delays.ask_again) if is_partial else []
    # An annotation cannot be moved, so in an outage it waits a moment for its exact line.
    annotate = state.settings.config.annotations and (work.tries > 0 or not is_partial)
    output, wanted = await asyncio.to_thread(_render, report.commit, annotate=annotate)
    posted = (current and current.summary) or ""
    room = MAX_CHECK_BYTES - len(output.summary.encode())
    if (postscript := await context.postscripts.for_check(posted, report, room)) is None:
        return follow_ups
    output = replace(output, summary=output.summary + postscript)
    if is_partial and current and current.annotations_count:
        if not _says(current, output):
            await context.github.update_check_run(current.id, output)
        return follow_ups
    # GitHub files a workflow's check run under some run on the commit, and hides it when that run
    # is run again (JetBrains/qodana-action#599). So after a re-run the Action makes a new one.
    reruns = sum(run.attempt - 1 for run in state.live) if context.writer.is_workflow else 0
    if current and _reruns_before(current) < reruns:
        current = None
    wanted = await without_those_shown(context, wanted, checks)
    await _show(context, work.sha, current, output, wanted, reruns)
    return follow_ups


async def complete_suite(work: CompleteSuite, context: Context) -> list[Task]:
    """Merge bots wait for a suite that is queued. A new check run takes over what the last said."""
    github, app_id = context.github, context.writer.app_id
    if work.automatic and app_id:
        with suppress(Forbidden, NotFound, Rejected):
            await github.stop_automatic_suites(app_id)
    current = next(iter(await _own_checks(context, work.sha)), None)
    if current is None:
        with suppress(Rejected):  # The commit is gone.
            await _show(context, work.sha, None, _NOTHING_YET, [])
    elif not work.automatic:
        said = CheckOutput(
            title=current.title or CHECK_NAME,
            summary=current.summary or "",
            text=current.text or "",
        )
        notes = await github.check_annotations(current.id) if current.annotations_count else []
        await _show(context, work.sha, None, said, notes)
    return []


async def blank_checks(work: BlankChecks, context: Context) -> list[Task]:
    """Those that were replaced can still be opened, so they are blanked too."""
    checks = await _own_checks(context, work.sha)
    blank = _output(text.forgotten_check())
    postscript = await context.postscripts.for_blank_check(work.sha)
    blank = replace(blank, summary=blank.summary + postscript)
    for check in checks:
        if not _says(check, blank):
            await context.github.update_check_run(check.id, blank)
    # The Action has nowhere else to note what is forgotten.
    if checks[0].annotations_count if checks else postscript:
        with suppress(Rejected):  # The commit is gone.
            await _show(context, work.sha, None, blank, [])
    return []


async def _own_checks(context: Context, sha: str) -> list[CheckRun]:
    """Newest first."""
    named = await context.github.check_runs(sha, app_id=context.writer.app_id, name=CHECK_NAME)
    return [check for check in named if context.writer.made(check)]


async def _show(
    context: Context,
    sha: str,
    check: CheckRun | None,
    output: CheckOutput,
    wanted: Sequence[Annotation],
    reruns: int = 0,
) -> None:
    buttons = () if context.writer.is_workflow else _BUTTONS
    digest = f"{_digest(wanted)}{_RERUNS}{reruns}" if reruns else _digest(wanted)
    missing = await _missing(context, check, wanted) if check else None
    if check and missing is not None:
        if not missing and _says(check, output):
            return
    else:
        check, missing = None, wanted
    for start in range(0, len(missing) or 1, ANNOTATIONS_PER_REQUEST):
        part = replace(output, annotations=tuple(missing[start : start + ANNOTATIONS_PER_REQUEST]))
        if check:
            await context.github.update_check_run(
                check.id, part, external_id=digest, buttons=buttons
            )
        else:
            check = await context.github.create_check_run(
                CHECK_NAME, sha, part, external_id=digest, buttons=buttons
            )


async def _missing(
    context: Context, check: CheckRun, wanted: Sequence[Annotation]
) -> Sequence[Annotation] | None:
    """What the check run lacks; None if it has an annotation that is unwanted, or has one twice."""
    if check.annotations_count == 0:
        return wanted
    if check.annotations_count == len(wanted) and check.external_id.startswith(_digest(wanted)):
        return []
    present = [_identity(each) for each in await context.github.check_annotations(check.id)]
    if len(set(present)) < len(present) or not set(present) <= set(map(_identity, wanted)):
        return None
    return [each for each in wanted if _identity(each) not in present]


def _reruns_before(check: CheckRun) -> int:
    """How many re-runs its commit had when it was made."""
    count = check.external_id.partition(_RERUNS)[2]
    return int(count) if count.isdecimal() else 0


def _render(commit: CommitState, *, annotate: bool) -> tuple[CheckOutput, list[Annotation]]:
    report = build_report(commit)
    annotations = [
        Annotation(
            path=each.path,
            start_line=each.line,
            level=each.level,
            title=each.title,
            message=each.message,
        )
        for each in (annotations_for(report) if annotate else ())
    ]
    return _output(text.render_check(report, render_agent(report))), annotations


def _output(rendered: text.CheckRunText) -> CheckOutput:
    return CheckOutput(title=rendered.title, summary=rendered.summary, text=rendered.text)


def _says(check: CheckRun, output: CheckOutput) -> bool:
    pairs = (
        (check.title, output.title),
        (check.summary, output.summary),
        (check.text, output.text),
    )
    return all((shown or "").strip() == wanted.strip() for shown, wanted in pairs)


def _identity(annotation: Annotation) -> tuple[str, int, str]:
    """Without the title, which names whichever test was first seen to fail there."""
    return annotation.path, annotation.start_line, annotation.message.strip()


def _digest(annotations: Sequence[Annotation]) -> str:
    listing = ascii(sorted(map(_identity, annotations))).encode()
    return DIGEST_PREFIX + hashlib.sha256(listing).hexdigest()[:16]
