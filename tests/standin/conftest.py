from tests.github.fixtures import app, calls, github, repo, repository  # noqa: F401
