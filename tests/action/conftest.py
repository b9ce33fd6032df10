import pytest

from tests.action.site import Site


@pytest.fixture
def site(github, tmp_path):
    return Site(github, tmp_path)
