"""Building webhook events. Each payload shows the state at the moment when it is built."""

from bot.demo.github import action_payloads, payloads
from bot.demo.github.git import GitRepository
from bot.demo.github.objects import FakeInstallation, Json
from bot.demo.github.pulls import FakeComment, FakePull
from bot.demo.github.repository import FakeRepository
from bot.demo.github.runs import FakeCheckRun, FakeRun
from bot.demo.github.webhooks import FakeEvent
from bot.demo.github.world import World


class EventFactory:
    def __init__(self, world: World) -> None:
        self._world = world

    def workflow_run(
        self, run: FakeRun, action: str = "completed", *, attempt: int | None = None
    ) -> FakeEvent:
        """Build the event for the given attempt of a run, by default the latest."""
        run_attempt = run.attempts[attempt - 1] if attempt else run.latest
        details = {
            "workflow_run": action_payloads.run(run_attempt),
            "workflow": action_payloads.workflow(run),
        }
        return self._repository_event(
            run.repo, "workflow_run", action, run.head_repo.owner, details
        )

    def workflow_job(self, run: FakeRun, name: str, action: str = "completed") -> FakeEvent:
        """Build the event for a job of the run's latest attempt."""
        details = {"workflow_job": action_payloads.job(run.latest, run.job(name))}
        return self._repository_event(
            run.repo, "workflow_job", action, run.head_repo.owner, details
        )

    def pull_request(self, pull: FakePull, action: str = "opened") -> FakeEvent:
        details: Json = {"number": pull.number, "pull_request": payloads.pull(pull)}
        if action == "synchronize":
            details |= {"before": (pull.head.parent or pull.head).sha, "after": pull.head_sha}
        return self._repository_event(pull.repo, "pull_request", action, pull.author, details)

    def issue_comment(
        self, comment: FakeComment, action: str = "created", *, on_issue: bool = False
    ) -> FakeEvent:
        """Build the event for a comment. `on_issue` presents its pull request as a plain issue."""
        issue = payloads.issue(comment.pull)
        if on_issue:
            del issue["pull_request"]
        details = {"issue": issue, "comment": payloads.comment(comment)}
        return self._repository_event(
            comment.pull.repo, "issue_comment", action, comment.author, details
        )

    def check_run(
        self, check: FakeCheckRun, *, button: str | None = None, sender: str | None = None
    ) -> FakeEvent:
        """Build the event for a press of the identified button, or else of GitHub's "Re-run"."""
        details: Json = {"check_run": action_payloads.check_run(check)}
        if button:
            details["requested_action"] = {"identifier": button}
        else:
            check.repo.queued_suites.add(check.head_sha)
        action = "requested_action" if button else "rerequested"
        return self._repository_event(
            check.repo, "check_run", action, sender or check.repo.owner, details
        )

    def check_run_created(self, check: FakeCheckRun) -> FakeEvent:
        """Build the event that every App that may write checks gets for anyone's new check run."""
        details = {"check_run": action_payloads.check_run(check)}
        return self._repository_event(check.repo, "check_run", "created", check.repo.owner, details)

    def check_suite(
        self,
        repo: FakeRepository,
        sha: str,
        action: str = "rerequested",
        *,
        sender: str | None = None,
    ) -> FakeEvent:
        """Build the event for a push (`requested`) or for "Re-run all checks" (`rerequested`).

        The latter also queues the suite again.
        """
        if action == "rerequested":
            repo.queued_suites.add(sha)
        details = {"check_suite": action_payloads.check_suite(repo, sha)}
        return self._repository_event(repo, "check_suite", action, sender or repo.owner, details)

    def installation(self, installation: FakeInstallation, action: str) -> FakeEvent:
        """Apply the action `deleted`, `suspend`, `unsuspend` or `created`, and build its event."""
        if action in ("suspend", "unsuspend"):
            installation.suspended = action == "suspend"
        if action in ("deleted", "created"):
            installation.deleted = action == "deleted"
        covered = [repo for repo in self._world.repositories if repo.installation is installation]
        details = {
            "repositories": [_short_repository(repo) for repo in covered if not repo.removed]
        }
        return self._installation_event(installation, "installation", action, details)

    def installation_repositories(self, repo: FakeRepository, action: str = "removed") -> FakeEvent:
        """Apply the action `removed` or `added` to the repository, and build its event."""
        repo.removed = action == "removed"
        details: Json = {"repositories_added": [], "repositories_removed": [], "requester": None}
        details |= {
            f"repositories_{action}": [_short_repository(repo)],
            "repository_selection": "selected",
        }
        name = "installation_repositories"
        return self._installation_event(repo.installation, name, action, details)

    def repositories_selected(
        self, installation: FakeInstallation, *kept: FakeRepository
    ) -> FakeEvent:
        """Narrow an installation from all repositories to `kept`, and build the event.

        As on GitHub, the event does not name the repositories that were removed.
        """
        for repo in self._world.repositories:
            if repo.installation is installation:
                repo.removed = repo not in kept
        details: Json = {"repositories_added": [], "repositories_removed": [], "requester": None}
        details["repository_selection"] = "selected"
        name = "installation_repositories"
        return self._installation_event(installation, name, "removed", details)

    def ping(self) -> FakeEvent:
        return FakeEvent("ping", {"zen": "Keep it green.", "hook_id": 1})

    def _repository_event(
        self, repo: GitRepository, name: str, action: str, sender: str, details: Json
    ) -> FakeEvent:
        common = {
            "action": action,
            "repository": payloads.repository(repo),
            "installation": payloads.ids(repo.installation.id),
            "sender": payloads.user(self._world, sender),
        }
        return FakeEvent(name, common | details)

    def _installation_event(
        self, installation: FakeInstallation, name: str, action: str, details: Json
    ) -> FakeEvent:
        common = {
            "action": action,
            "installation": payloads.installation(self._world, installation),
            "sender": payloads.user(self._world, installation.account),
        }
        return FakeEvent(name, common | details)


def _short_repository(repo: FakeRepository) -> Json:
    names = {"name": repo.name, "full_name": repo.full_name}
    return payloads.ids(repo.id) | names | {"private": repo.private}
