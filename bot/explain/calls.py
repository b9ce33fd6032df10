"""The calls that were made: the cache of replies, and the count that the daily limits are on."""

import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel, Field, ValidationError

from bot.explain.errors import Unanswered
from bot.report.state import Explanation

DAY = 86_400
KEPT_DAYS = 30


class Call(BaseModel):
    """With no explanation and no reason for dropping one, it has had no answer."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    key: str
    pull: int = 0
    at: float = Field(default_factory=time.time)
    explanation: Explanation | None = None
    dropped: str = ""


class Calls(Protocol):
    """Of one repository."""

    async def latest(self, keys: Collection[str]) -> dict[str, Call]: ...

    async def begin(self, call: Call, *, in_all: int, here: int) -> bool:
        """Count the call, unless so many were made in the last 24 hours."""

    async def end(self, call: Call) -> bool:
        """Keep its outcome. False if it has been forgotten meanwhile."""

    async def forget(self, pull: int) -> None:
        """Delete the replies. The calls still count."""


class CallsInFolder:
    """A file for each call, for the command line and the Action. The folder is one account."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def latest(self, keys: Collection[str]) -> dict[str, Call]:
        calls = (call for key in keys for call in self._read(f"{key}.*.json"))
        return {call.key: call for call in sorted(calls, key=lambda call: call.at)}

    async def begin(self, call: Call, *, in_all: int, here: int) -> bool:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            earlier = list(self._read("*.json"))
            for old in (each for each in earlier if each.at < call.at - KEPT_DAYS * DAY):
                self._path(old).unlink(missing_ok=True)
            if sum(each.at > call.at - DAY for each in earlier) >= min(in_all, here):
                return False
            self._write(call)
        except OSError as error:
            problem = f"The folder that counts the model's calls is not writable: {error.strerror}."
            raise Unanswered(problem) from None
        return True

    async def end(self, call: Call) -> bool:
        with suppress(OSError):
            if not self._path(call).exists():
                return False
            self._write(call)
        return True

    async def forget(self, pull: int) -> None:
        for call in [each for each in self._read("*.json") if each.pull == pull]:
            self._path(call).unlink(missing_ok=True)
            self._write(Call(key="forgotten", at=call.at))

    def _read(self, pattern: str) -> Iterator[Call]:
        with suppress(OSError):
            for path in self._folder.glob(pattern):
                with suppress(OSError, ValidationError):
                    yield Call.model_validate_json(path.read_bytes())

    def _write(self, call: Call) -> None:
        self._path(call).write_text(call.model_dump_json(), encoding="utf-8")

    def _path(self, call: Call) -> Path:
        return self._folder / f"{call.key}.{call.id}.json"
