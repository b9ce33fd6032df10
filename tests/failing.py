"""A pull request whose right report is known, and a server to tell of it."""

from tests.harness.jobs import FILES, failed
from tests.harness.quick_server import QuickServer


def server_for(github, folder, server_type=QuickServer, **settings):
    unpaced = {"WRITES_PER_MINUTE": 100_000, "WRITES_PER_HOUR": 1_000_000}
    return server_type(folder, **{**github.environment(), **unpaced, **settings})


def fail_a_pull(github, key="region", repository=None):
    """A pull request with one failed run, and the event that says so."""
    repository = repository or github.repository(
        f"octo/shop-{len(github.repositories)}", files=FILES
    )
    pull = repository.open_pull()
    return pull, github.events.workflow_run(
        repository.run(pull, [failed(error=f"KeyError: '{key}'")])
    )


def reports(pull, key="region"):
    """Whether the pull request has exactly one comment, and it names the error."""
    return [f"KeyError: '{key}'" in comment.body for comment in pull.app_comments] == [True]
