"""Calls about check runs and their annotations."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from bot.github.calls.base import RepositoryCallsBase
from bot.github.models import (
    Annotation,
    Button,
    CheckConclusion,
    CheckOutput,
    CheckRun,
    WorkflowJob,
)
from bot.github.session import PAGE_SIZE


class CheckCalls(RepositoryCallsBase):
    async def check_runs(
        self, sha: str, *, app_id: int | None = None, name: str | None = None
    ) -> list[CheckRun]:
        """Return the commit's check runs, newest first.

        The list includes those that a later check run of the same name has replaced.
        """
        query = {"app_id": app_id, "check_name": name, "filter": "all"}
        request = self._get("/commits/{sha}/check-runs", query, sha=sha)
        checks = await self._session.fetch_list(CheckRun, request, "check_runs")
        if app_id:
            checks = [check for check in checks if check.app_id in (app_id, None)]
        if name is not None:
            checks = [check for check in checks if check.name == name]
        return sorted(checks, key=lambda check: check.id, reverse=True)

    async def check_run(self, check_run_id: int) -> CheckRun:
        return await self._session.fetch(CheckRun, self._get("/check-runs/{id}", id=check_run_id))

    async def create_check_run(
        self,
        name: str,
        head_sha: str,
        output: CheckOutput,
        *,
        conclusion: CheckConclusion = "neutral",
        external_id: str | None = None,
        buttons: Sequence[Button] = (),
    ) -> CheckRun:
        """Create a completed check run.

        The request is sent only once. After Unavailable, look for the check run in `check_runs`
        before trying again.
        """
        body = _check_run_body(output, conclusion, external_id, buttons)
        body |= {"name": name, "head_sha": head_sha}
        request = self._write("POST", "/check-runs", body, once=True)
        return await self._session.fetch(CheckRun, request)

    async def update_check_run(
        self,
        check_run_id: int,
        output: CheckOutput,
        *,
        conclusion: CheckConclusion | None = None,
        external_id: str | None = None,
        buttons: Sequence[Button] | None = None,
    ) -> CheckRun:
        """Replace the text and append the annotations. An argument that is None changes nothing.

        A request with annotations is sent only once. After Unavailable, read the check run's
        `annotations_count` before trying again.
        """
        body = _check_run_body(output, conclusion, external_id, buttons)
        once = bool(output.annotations)
        request = self._write("PATCH", "/check-runs/{id}", body, once=once, id=check_run_id)
        return await self._session.fetch(CheckRun, request)

    async def check_annotations(
        self, check_run_id: int, *, limit: int | None = None
    ) -> list[Annotation]:
        request = self._get("/check-runs/{id}/annotations", id=check_run_id)
        return await self._session.fetch_list(Annotation, request, limit=limit)

    async def job_annotations(self, job: WorkflowJob) -> list[Annotation]:
        """Return the first hundred annotations that the runner and GitHub left on the job."""
        return await self.check_annotations(job.check_run_id, limit=PAGE_SIZE)

    async def stop_automatic_suites(self, app_id: int) -> None:
        """Stop GitHub from queuing a check suite for the App on every push."""
        body = {"auto_trigger_checks": [{"app_id": app_id, "setting": False}]}
        await self._session.send(self._write("PATCH", "/check-suites/preferences", body))


def _check_run_body(
    output: CheckOutput,
    conclusion: CheckConclusion | None,
    external_id: str | None,
    buttons: Sequence[Button] | None,
) -> dict[str, Any]:
    return _without_nulls(
        status="completed" if conclusion else None,
        conclusion=conclusion,
        external_id=external_id,
        actions=None if buttons is None else [asdict(button) for button in buttons],
        output=_without_nulls(
            title=output.title,
            summary=output.summary,
            # An empty text is sent too, because an update without the field keeps the old text.
            text=output.text,
            annotations=[_annotation_body(annotation) for annotation in output.annotations] or None,
        ),
    )


def _annotation_body(annotation: Annotation) -> dict[str, Any]:
    return _without_nulls(
        path=annotation.path,
        start_line=annotation.start_line,
        end_line=annotation.end_line or annotation.start_line,
        annotation_level=annotation.level,
        title=annotation.title,
        message=annotation.message,
        raw_details=annotation.raw_details,
    )


def _without_nulls(**fields: object) -> dict[str, Any]:
    """Drop the fields that are None, because GitHub rejects a null in an optional field."""
    return {name: value for name, value in fields.items() if value is not None}
