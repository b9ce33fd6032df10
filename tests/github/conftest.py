from tests.github.commands import whyred  # noqa: F401
from tests.github.fixtures import app, calls, clock, github, repo, repository, transport  # noqa: F401
