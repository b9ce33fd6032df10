"""The payload of each webhook event, as things stand at the moment that it is built."""

from bot.demo.github import action_shapes, shapes
from bot.demo.github.objects import FakeCheckRun, FakeComment, FakeInstallation, FakePull, Json
from bot.demo.github.repository import FakeRepository
from bot.demo.github.runs import FakeRun
from bot.demo.github.webhooks import Event
from bot.demo.github.world import World

__all__ = ["Event", "Events"]


class Events:
    def __init__(self, world: World) -> None:
        self._world = world

    def workflow_run(
        self, run: FakeRun, action: str = "completed", *, attempt: int | None = None
    ) -> Event:
        """For the latest attempt, unless another is named."""
        which = run.attempts[attempt - 1] if attempt else run.latest
        details = {
            "workflow_run": action_shapes.run(which),
            "workflow": action_shapes.workflow(run),
        }
        return self._about(run.repo, "workflow_run", action, run.head_repo.owner, details)

    def workflow_job(self, run: FakeRun, name: str, action: str = "completed") -> Event:
        """For a job of the latest attempt."""
        details = {"workflow_job": action_shapes.job(run.latest, run.job(name))}
        return self._about(run.repo, "workflow_job", action, run.head_repo.owner, details)

    def pull_request(self, pull: FakePull, action: str = "opened") -> Event:
        details: Json = {"number": pull.number, "pull_request": shapes.pull(pull)}
        if action == "synchronize":
            details |= {"before": (pull.head.parent or pull.head).sha, "after": pull.head_sha}
        return self._about(pull.repo, "pull_request", action, pull.author, details)

    def issue_comment(
        self, comment: FakeComment, action: str = "created", *, on_issue: bool = False
    ) -> Event:
        """`on_issue` presents the thread as a plain issue."""
        issue = shapes.issue(comment.pull)
        if on_issue:
            del issue["pull_request"]
        details = {"issue": issue, "comment": shapes.comment(comment)}
        return self._about(comment.pull.repo, "issue_comment", action, comment.author, details)

    def check_run(
        self, check: FakeCheckRun, *, button: str | None = None, sender: str | None = None
    ) -> Event:
        """A press of the button with that identifier, or else GitHub's own "Re-run"."""
        details: Json = {"check_run": action_shapes.check_run(check)}
        if button:
            details["requested_action"] = {"identifier": button}
        else:
            check.repo.queued_suites.add(check.head_sha)
        action = "requested_action" if button else "rerequested"
        return self._about(check.repo, "check_run", action, sender or check.repo.owner, details)

    def check_run_created(self, check: FakeCheckRun) -> Event:
        """GitHub sends it to every App that may write checks, whoever made the check run."""
        details = {"check_run": action_shapes.check_run(check)}
        return self._about(check.repo, "check_run", "created", check.repo.owner, details)

    def check_suite(
        self,
        repo: FakeRepository,
        sha: str,
        action: str = "rerequested",
        *,
        sender: str | None = None,
    ) -> Event:
        """A push's `requested`, or "Re-run all checks", which queues the suite again."""
        if action == "rerequested":
            repo.queued_suites.add(sha)
        details = {"check_suite": action_shapes.check_suite(repo, sha)}
        return self._about(repo, "check_suite", action, sender or repo.owner, details)

    def installation(self, installation: FakeInstallation, action: str) -> Event:
        """Also does what it tells of: `deleted`, `suspend`, `unsuspend` or `created`."""
        if action in ("suspend", "unsuspend"):
            installation.suspended = action == "suspend"
        if action in ("deleted", "created"):
            installation.deleted = action == "deleted"
        covered = [r for r in self._world.repositories if r.installation is installation]
        details = {"repositories": [_brief(repo) for repo in covered if not repo.removed]}
        return self._about_installation(installation, "installation", action, details)

    def installation_repositories(self, repo: FakeRepository, action: str = "removed") -> Event:
        """Also does what it tells of: `removed` or `added`."""
        repo.removed = action == "removed"
        details: Json = {"repositories_added": [], "repositories_removed": [], "requester": None}
        details |= {f"repositories_{action}": [_brief(repo)], "repository_selection": "selected"}
        name = "installation_repositories"
        return self._about_installation(repo.installation, name, action, details)

    def repositories_selected(self, installation: FakeInstallation, *kept: FakeRepository) -> Event:
        """Also does what it tells of: from all repositories to these. The others go unnamed."""
        for repo in self._world.repositories:
            if repo.installation is installation:
                repo.removed = repo not in kept
        details: Json = {"repositories_added": [], "repositories_removed": [], "requester": None}
        details["repository_selection"] = "selected"
        name = "installation_repositories"
        return self._about_installation(installation, name, "removed", details)

    def ping(self) -> Event:
        return Event("ping", {"zen": "Keep it green.", "hook_id": 1})

    def _about(
        self, repo: FakeRepository, name: str, action: str, sender: str, details: Json
    ) -> Event:
        common = {
            "action": action,
            "repository": shapes.repository(repo),
            "installation": shapes.ids(repo.installation.id),
            "sender": shapes.user(self._world, sender),
        }
        return Event(name, common | details)

    def _about_installation(
        self, installation: FakeInstallation, name: str, action: str, details: Json
    ) -> Event:
        common = {
            "action": action,
            "installation": shapes.installation(self._world, installation),
            "sender": shapes.user(self._world, installation.account),
        }
        return Event(name, common | details)


def _brief(repo: FakeRepository) -> Json:
    names = {"name": repo.name, "full_name": repo.full_name}
    return shapes.ids(repo.id) | names | {"private": repo.private}
