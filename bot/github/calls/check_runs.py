"""Check runs and their annotations."""

from collections.abc import Sequence

from bot.github import checks
from bot.github.calls.base import Calls
from bot.github.models import (
    Annotation,
    Button,
    CheckConclusion,
    CheckOutput,
    CheckRun,
    WorkflowJob,
)
from bot.github.session import PAGE_SIZE


class CheckCalls(Calls):
    async def check_runs(
        self, sha: str, *, app_id: int | None = None, name: str | None = None
    ) -> list[CheckRun]:
        """Newest first, with those that a later one of the same name has replaced."""
        query = {"app_id": app_id, "check_name": name, "filter": "all"}
        request = self._get("/commits/{sha}/check-runs", query, sha=sha)
        found = await self._session.many(CheckRun, request, "check_runs")
        if app_id:
            found = [check for check in found if check.app_id in (app_id, None)]
        found = [check for check in found if name in (check.name, None)]
        return sorted(found, key=lambda check: check.id, reverse=True)

    async def check_run(self, check_run_id: int) -> CheckRun:
        return await self._session.one(CheckRun, self._get("/check-runs/{id}", id=check_run_id))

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
        """Sent once: after Unavailable, look for it in `check_runs` before trying again."""
        body = checks.body(output, conclusion, external_id, buttons)
        body |= {"name": name, "head_sha": head_sha}
        request = self._write("POST", "/check-runs", body, once=True)
        return await self._session.one(CheckRun, request)

    async def update_check_run(
        self,
        check_run_id: int,
        output: CheckOutput,
        *,
        conclusion: CheckConclusion | None = None,
        external_id: str | None = None,
        buttons: Sequence[Button] | None = None,
    ) -> CheckRun:
        """Replace the text and append the annotations. What is None stays as it is.

        With annotations it is sent once: after Unavailable, read `annotations_count` first.
        """
        body = checks.body(output, conclusion, external_id, buttons)
        once = bool(output.annotations)
        request = self._write("PATCH", "/check-runs/{id}", body, once=once, id=check_run_id)
        return await self._session.one(CheckRun, request)

    async def check_annotations(
        self, check_run_id: int, *, limit: int | None = None
    ) -> list[Annotation]:
        request = self._get("/check-runs/{id}/annotations", id=check_run_id)
        return await self._session.many(Annotation, request, limit=limit)

    async def stop_automatic_suites(self, app_id: int) -> None:
        """Otherwise GitHub queues a check suite for the App on every push."""
        body = {"auto_trigger_checks": [{"app_id": app_id, "setting": False}]}
        await self._session.send(self._write("PATCH", "/check-suites/preferences", body))

    async def job_annotations(self, job: WorkflowJob) -> list[Annotation]:
        """What the runner and GitHub said about the job. One call: the first hundred."""
        return await self.check_annotations(job.check_run_id, limit=PAGE_SIZE)
