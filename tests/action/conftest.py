import pytest

from tests.action.site import Site


@pytest.fixture
def site(github, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Site(github, tmp_path)
