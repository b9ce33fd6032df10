"""The attempts that have been read, on disk.

Each run has a file of its own, so that an interrupted reading loses nothing and two processes can
share the folder.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from pydantic import BaseModel, ValidationError

from bot.config import LoadedConfig
from bot.diagnosis import FINGERPRINT_VERSION
from bot.triage.records import RunRecord

FORMAT = 2
KEPT_DAYS = 90
"""Files are kept for as long as GitHub keeps logs by default."""


class _CacheFile(BaseModel):
    recipe: str
    """A digest of the release and the config. Findings that were made with others are not used."""
    attempts: list[RunRecord]


class AttemptCache:
    """One repository's part of the cache. Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None, repository: str, settings: LoadedConfig) -> None:
        self._folder = folder / _digest(repository) if folder else None
        config = settings.config.model_dump_json(include={"rules", "ignore", "redact", "skip"})
        withheld = settings.withhold_log_text
        self._recipe = _digest((FORMAT, FINGERPRINT_VERSION, _release(), config, withheld))
        self.write_error = ""
        """Why a write failed, if one did. No further write is tried."""

    def load(self, run_id: int) -> list[RunRecord]:
        """Return a run's attempts. A missing, damaged or outdated file gives none."""
        if self._folder:
            with suppress(OSError, ValidationError):
                content = (self._folder / f"{run_id}.json").read_bytes()
                cached = _CacheFile.model_validate_json(content)
                if cached.recipe == self._recipe:
                    return cached.attempts
        return []

    def save(self, run_id: int, attempts: Iterable[RunRecord]) -> None:
        """Replace a run's file atomically."""
        if not self._folder or self.write_error:
            return
        cached = _CacheFile(recipe=self._recipe, attempts=list(attempts))
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            temporary = self._folder / f"{run_id}.{os.getpid()}.new"
            temporary.write_text(cached.model_dump_json(exclude_defaults=True), encoding="utf-8")
            temporary.replace(self._folder / f"{run_id}.json")
        except OSError as error:
            self.write_error = error.strerror or type(error).__name__

    def prune(self) -> None:
        """Delete the files that have not been written for `KEPT_DAYS`."""
        if not self._folder:
            return
        cutoff = time.time() - KEPT_DAYS * 86_400
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.stat().st_mtime < cutoff:
                    path.unlink()


def _release() -> str:
    with suppress(PackageNotFoundError):
        return version("whyred")
    return ""


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:16]
