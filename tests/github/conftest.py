from tests.github.commands import whyred  # noqa: F401
from tests.github.fixtures import app, calls, github, repo, repository, transport  # noqa: F401
