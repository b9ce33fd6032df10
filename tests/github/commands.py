"""Running the `whyred` command beside the stand-in, which needs the test's event loop to go on."""

import asyncio
import os
from typing import NamedTuple

import pytest

from bot.cli import main
from bot.server.settings import Settings


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def whyred(github, tmp_path, monkeypatch, capsys):
    """In an empty folder, with no settings but the stand-in's address."""
    ours = {name.upper() for name in Settings.model_fields}
    ours |= {"GITHUB_TOKEN", "GH_TOKEN", "FORCE_COLOR", "NO_COLOR"}
    for name in ours & set(os.environ):
        monkeypatch.delenv(name)
    monkeypatch.setenv("GITHUB_API_URL", github.api_url)
    monkeypatch.chdir(tmp_path)

    async def run(*words):
        capsys.readouterr()
        status = await asyncio.to_thread(main, words)
        return Result(status, *capsys.readouterr())

    return run
