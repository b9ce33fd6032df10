"""Everything that whyred asks of one repository."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, get_args

from pydantic import Base64Bytes

from bot.github import checks
from bot.github.answers import parsed
from bot.github.caches import Caches
from bot.github.errors import NotFound, TooLarge
from bot.github.logs import LogStream, open_log
from bot.github.models import (
    Annotation,
    Button,
    CheckConclusion,
    CheckOutput,
    CheckRun,
    Comment,
    Comparison,
    Job,
    Model,
    Permission,
    Pull,
    Reaction,
    RepositoryInfo,
    Run,
    Tree,
)
from bot.github.session import PAGE_SIZE, Request, Session

_PREFIX = "/repos/{owner}/{repo}"
LARGEST_FILE = 1_000_000
"""Past this the contents API leaves the content out."""
MOST_RUNS = 1_000
"""A filtered listing of runs ends here."""


class Repository:
    """From `App.repository` or `Client.repository`. Making one costs no call.

    A server ignores a filter that it does not know, so listings are filtered here as well.
    """

    def __init__(
        self,
        session: Session,
        caches: Caches,
        full_name: str,
        repository_id: int | None = None,
        granted: Callable[[], Awaitable[Mapping[str, str]]] | None = None,
    ) -> None:
        self.full_name = full_name
        self._session = session
        self._caches = caches
        self._key = (repository_id, full_name)
        self._granted = granted

    # Runs and jobs

    async def run(self, run_id: int, attempt: int | None = None) -> Run:
        """That attempt, or the latest."""
        route = "/actions/runs/{run_id}"
        if attempt:
            with suppress(NotFound):
                request = self._get(route + "/attempts/{attempt}", run_id=run_id, attempt=attempt)
                return await self._session.one(Run, request)
        latest = await self._session.one(Run, self._get(route, run_id=run_id))
        if attempt and attempt != latest.attempt:
            raise NotFound(f"run {run_id} has no attempt {attempt}", 404)
        return latest

    async def runs_at(self, head_sha: str) -> list[Run]:
        """The latest attempt of every run on a commit, finished or not, newest first."""
        request = self._get("/actions/runs", {"head_sha": head_sha})
        found = await self._session.many(Run, request, "workflow_runs", limit=MOST_RUNS)
        return [run for run in found if run.head_sha == head_sha]

    async def workflow_runs(
        self,
        workflow_id: int,
        *,
        branch: str | None = None,
        event: str | None = None,
        status: str | None = None,
        limit: int = 20,
    ) -> list[Run]:
        """Newest first. `status` may be a conclusion. `branch` matches forks' branches too."""
        size = min(limit, PAGE_SIZE)
        query = {"branch": branch, "event": event, "status": status, "per_page": size}
        request = self._get("/actions/workflows/{id}/runs", query, id=workflow_id)
        return await self._session.many(Run, request, "workflow_runs", limit=limit)

    async def jobs(self, run_id: int, attempt: int, *, limit: int | None = None) -> list[Job]:
        """The attempt's jobs, with those that a partial re-run carried over."""
        route = "/actions/runs/{run_id}/attempts/{attempt}/jobs"
        request = self._get(route, run_id=run_id, attempt=attempt)
        return await self._session.many(Job, request, "jobs", limit=limit)

    async def job(self, job_id: int) -> Job:
        return await self._session.one(Job, self._get("/actions/jobs/{id}", id=job_id))

    async def job_annotations(self, job: Job) -> list[Annotation]:
        """What the runner and GitHub said about the job. One call: the first hundred."""
        return await self.check_annotations(job.check_run_id, limit=PAGE_SIZE)

    def job_log(
        self, job_id: int, *, retry_missing: bool = False
    ) -> AbstractAsyncContextManager[LogStream]:
        """`async with repository.job_log(id) as log: async for chunk in log: ...`

        Entering raises NotFound or Gone when there is no log; `retry_missing` asks a few times
        first, for a job that has only just ended. Iterating raises Unavailable if the download
        is cut: start again, with a new reader.
        """
        request = self._get("/actions/jobs/{id}/logs", id=job_id)
        return open_log(self._session, request, retry_missing=retry_missing)

    async def rerun_failed_jobs(self, run_id: int) -> None:
        """Sent once. Forbidden without `actions: write`, or if the run is going or too old."""
        route = "/actions/runs/{run_id}/rerun-failed-jobs"
        await self._session.send(self._write("POST", route, {}, once=True, run_id=run_id))

    # Pull requests and comments

    async def pull(self, number: int) -> Pull:
        return await self._session.one(Pull, self._get("/pulls/{number}", number=number))

    async def pulls_from(self, owner: str, branch: str) -> list[Pull]:
        """The open pull requests from a branch, which may be a fork's."""
        query = {"state": "open", "head": f"{owner}:{branch}"}
        found = await self._session.many(Pull, self._get("/pulls", query))
        return [pull for pull in found if pull.is_open and pull.head_ref == branch]

    async def open_pulls(self, *, limit: int = 300) -> list[Pull]:
        """The most recently updated first."""
        query = {"state": "open", "sort": "updated", "direction": "desc"}
        return await self._session.many(Pull, self._get("/pulls", query), limit=limit)

    async def comments(self, number: int) -> list[Comment]:
        """Oldest first."""
        request = self._get("/issues/{number}/comments", number=number)
        return await self._session.many(Comment, request)

    async def comment(self, comment_id: int) -> Comment:
        return await self._session.one(Comment, self._get("/issues/comments/{id}", id=comment_id))

    async def create_comment(self, number: int, body: str) -> Comment:
        """Sent once: after Unavailable, look for it in `comments` before trying again."""
        route = "/issues/{number}/comments"
        request = self._write("POST", route, {"body": body}, once=True, number=number)
        return await self._session.one(Comment, request)

    async def update_comment(self, comment_id: int, body: str) -> Comment:
        """NotFound if it has been deleted."""
        request = self._write("PATCH", "/issues/comments/{id}", {"body": body}, id=comment_id)
        return await self._session.one(Comment, request)

    async def delete_comment(self, comment_id: int) -> None:
        """One that is gone already is no error."""
        request = self._write("DELETE", "/issues/comments/{id}", None, id=comment_id)
        with suppress(NotFound):
            await self._session.send(request)

    async def react(self, comment_id: int, reaction: Reaction) -> None:
        """May be Forbidden: GitHub's pages disagree on whether it takes `issues: write`."""
        route = "/issues/comments/{id}/reactions"
        await self._session.send(self._write("POST", route, {"content": reaction}, id=comment_id))

    # Check runs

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

    # The repository itself

    async def info(self) -> RepositoryInfo:
        """Cached for five minutes."""
        if (info := self._caches.infos.get(self._key)) is None:
            info = await self._session.one(RepositoryInfo, self._get(""))
            self._caches.infos[self._key] = info
        return info

    async def permission(self, login: str) -> Permission:
        """Cached for a minute. Anyone has `read` on a public repository."""
        key = (self._key, login.lower())
        if (permission := self._caches.permissions.get(key)) is None:
            permission = "none"
            request = self._get("/collaborators/{login}/permission", login=login)
            with suppress(NotFound):
                told = (await self._session.one(_Collaborator, request)).permission
                permission = next((p for p in get_args(Permission) if p == told), "none")
            self._caches.permissions[key] = permission
        return permission

    async def granted_permissions(self) -> Mapping[str, str]:
        """What the installation may do now, such as `{"actions": "read"}`. Empty for a Client."""
        return await self._granted() if self._granted else {}

    async def file(
        self, path: str, *, ref: str | None = None, max_bytes: int = LARGEST_FILE
    ) -> bytes | None:
        """A file at `ref` or on the default branch; None if it is not there. Not cached."""
        request = self._get("/contents/{path}", {"ref": ref}, path=path)
        try:
            data = await self._session.json(request)
        except NotFound:
            return None
        # A folder is a list.
        if not isinstance(data, dict) or data.get("type") != "file":
            return None
        file = parsed(_File, data, request.label)
        if file.size > (allowed := min(max_bytes, LARGEST_FILE)):
            raise TooLarge(f"the file has {file.size:,} bytes, and the limit is {allowed:,}")
        return file.content

    async def tree(self, sha: str) -> Tree:
        """Cached for ten minutes, so give a commit's SHA and not a branch."""
        if (tree := self._caches.trees.get((self._key, sha))) is None:
            request = self._get("/git/trees/{sha}", {"recursive": 1}, sha=sha)
            listing = await self._session.one(_Listing, request)
            files = (entry["path"] for entry in listing.tree if entry.get("type") == "blob")
            tree = self._caches.trees[self._key, sha] = Tree(frozenset(files), listing.truncated)
        return tree

    async def compare(self, base: str, head: str) -> Comparison:
        """What `head` has changed since its merge base with `base`, as `git diff base...head`."""
        # Only commits are paged; every file comes with the first page.
        request = self._get("/compare/{base}...{head}", {"per_page": 1}, base=base, head=head)
        return await self._session.one(Comparison, request)

    def _get(self, route: str, query: Mapping[str, Any] | None = None, **names: object) -> Request:
        return Request("GET", _PREFIX + route, self._names(names), query or {})

    def _write(
        self, method: str, route: str, body: object, *, once: bool = False, **names: object
    ) -> Request:
        return Request(method, _PREFIX + route, self._names(names), body=body, once=once)

    def _names(self, names: dict[str, object]) -> dict[str, object]:
        owner, _, repo = self.full_name.partition("/")
        return names | {"owner": owner, "repo": repo}


class _Collaborator(Model):
    permission: str


class _File(Model):
    size: int
    content: Base64Bytes


class _Listing(Model):
    tree: list[dict[str, Any]]
    truncated: bool = False
