import pytest

from tests.github.fixtures import app, calls, github, repo, repository  # noqa: F401


@pytest.fixture
def transport():
    return None
