from dataclasses import replace

import pytest

from bot.action import events
from bot.triage import tasks as work
from tests.action.site import Site


@pytest.fixture
def site(github, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(events, "PATIENCE", replace(events.PATIENCE, backoff=0.001))
    monkeypatch.setattr(work, "COME_BACK_SECONDS", (0.01, 0.02, 300))
    return Site(github, tmp_path)
