import pytest

from tests.github.fixtures import app, calls, clock, github, repo, repository  # noqa: F401


@pytest.fixture
def transport():
    return None
