"""The calls that were made: the cache of replies, and the count that the daily limits are on."""

import time
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import BaseModel, Field, ValidationError

from bot.explain.errors import DropReason, Unanswered
from bot.report.state import Explanation

DAY = 86_400
KEPT_DAYS = 30
CLOCK_SKEW_SECONDS = 300


class Call(BaseModel):
    """With no explanation and no reason for dropping one, it has had no answer."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    key: str
    pull: int = 0
    commit: str = ""
    """Whose failure was asked about. A saved log has none."""
    at: float = Field(default_factory=time.time)
    explanation: Explanation | None = None
    dropped: DropReason | Literal[""] = ""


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
    """A file for each call, for the command line. The folder is one account."""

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
            if _is_past_limit(call, earlier, min(in_all, here)):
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


class CallsInMemory:
    """For the Action: the calls in a dict of JSON values, which its owner saves and loads.

    The dict is changed in place, and two of them can be merged with `|`. Anyone may have written
    what it held at first: an entry that is no call is removed, and a reply is checked when it is
    used (`reply.carried_over`).
    """

    def __init__(self, kept: dict[str, Any]) -> None:
        self._kept = kept

    async def latest(self, keys: Collection[str]) -> dict[str, Call]:
        return {call.key: call for call in self._read() if call.key in keys}

    async def begin(self, call: Call, *, in_all: int, here: int) -> bool:
        if _is_past_limit(call, self._read(), min(in_all, here)):
            return False
        self._write(call)
        return True

    async def end(self, call: Call) -> bool:
        if not any((each.id, each.key) == (call.id, call.key) for each in self._read()):
            return False
        self._write(call)
        return True

    async def forget(self, pull: int) -> None:
        for call in self._read():
            if call.pull == pull:
                self._write(Call(id=call.id, key="forgotten", at=call.at))

    def _read(self) -> list[Call]:
        """Oldest first. A call in the future would count against the limit for ever."""
        calls, now = [], time.time() + CLOCK_SKEW_SECONDS
        for name, entry in list(self._kept.items()):
            with suppress(ValidationError):
                call = Call.model_validate(entry)
                if call.id == name and 0 <= call.at <= now:
                    calls.append(call)
                    continue
            del self._kept[name]
        return sorted(calls, key=lambda call: call.at)

    def _write(self, call: Call) -> None:
        self._kept[call.id] = call.model_dump(mode="json")


def _is_past_limit(call: Call, earlier: Iterable[Call], limit: int) -> bool:
    return sum(each.at > call.at - DAY for each in earlier) >= limit
