"""A file for each run, so that an interrupted reading loses nothing and two can share a folder."""

import os
import time
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from pydantic import ValidationError

from bot.config import LoadedConfig
from bot.diagnosis import FINGERPRINT_VERSION
from bot.trends.records import KeptRun

FORMAT = 1
KEPT_DAYS = 90
"""As long as GitHub keeps logs by default."""


class Cache:
    """Of one repository. With no folder it keeps nothing; with an unwritable one it says so."""

    def __init__(self, folder: Path | None, repository: str, settings: LoadedConfig) -> None:
        self._folder = folder and folder / _digest(repository)
        shaping = settings.config.model_dump_json(include={"rules", "ignore", "redact", "skip"})
        withheld = settings.withhold_log_text
        self._recipe = _digest((FORMAT, FINGERPRINT_VERSION, _release(), shaping, withheld))
        self.problem = ""

    def get(self, run_id: int) -> KeptRun:
        if self._folder:
            with suppress(OSError, ValidationError):
                kept = KeptRun.model_validate_json((self._folder / f"{run_id}.json").read_bytes())
                if kept.recipe == self._recipe:
                    return kept
        return KeptRun(recipe=self._recipe)

    def put(self, run_id: int, kept: KeptRun) -> None:
        if not self._folder or self.problem:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            new = self._folder / f"{run_id}.{os.getpid()}.new"
            new.write_text(kept.model_dump_json(), encoding="utf-8")
            new.replace(self._folder / f"{run_id}.json")
        except OSError as error:
            self.problem = error.strerror or type(error).__name__

    def prune(self) -> None:
        before = time.time() - KEPT_DAYS * 86_400
        with suppress(OSError):
            for path in self._folder.iterdir() if self._folder else ():
                if path.stat().st_mtime < before:
                    path.unlink()


def _release() -> str:
    with suppress(PackageNotFoundError):
        return version("whyred")
    return ""


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:16]
