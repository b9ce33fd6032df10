"""Storing the calls to the model. They are the cache of replies, and count for the daily limits."""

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


class ModelCall(BaseModel):
    """One call to the model. If it has neither `explanation` nor `dropped`, it got no answer."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    key: str
    pull: int = 0
    commit: str = ""
    """The commit whose failure was asked about. It is empty for a saved log."""
    at: float = Field(default_factory=time.time)
    explanation: Explanation | None = None
    dropped: DropReason | Literal[""] = ""


class ModelCallStore(Protocol):
    """Keeps the calls of one repository."""

    async def latest(self, keys: Collection[str]) -> dict[str, ModelCall]:
        """Return the most recent call for each of the keys that has one."""

    async def begin(self, call: ModelCall, *, in_all: int, here: int) -> bool:
        """Record a call that is about to be made, or return False if a limit is reached.

        The limits are for 24 hours: `in_all` for all repositories, and `here` for this one.
        """

    async def end(self, call: ModelCall) -> bool:
        """Store the call's result. Return False if the call has been forgotten meanwhile."""

    async def forget(self, pull: int) -> None:
        """Delete the replies about a pull request. Its calls still count for the limits."""


class CallsInFolder:
    """The command line's store, with a file for each call. Both limits count the whole folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def latest(self, keys: Collection[str]) -> dict[str, ModelCall]:
        calls = (call for key in keys for call in self._read(f"{key}.*.json"))
        return {call.key: call for call in sorted(calls, key=lambda call: call.at)}

    async def begin(self, call: ModelCall, *, in_all: int, here: int) -> bool:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            earlier = list(self._read("*.json"))
            for expired in (stored for stored in earlier if stored.at < call.at - KEPT_DAYS * DAY):
                self._path(expired).unlink(missing_ok=True)
            if _is_past_limit(call, earlier, min(in_all, here)):
                return False
            self._write(call)
        except OSError as error:
            problem = f"The folder that counts the model's calls is not writable: {error.strerror}."
            raise Unanswered(problem) from None
        return True

    async def end(self, call: ModelCall) -> bool:
        with suppress(OSError):
            if not self._path(call).exists():
                return False
            self._write(call)
        return True

    async def forget(self, pull: int) -> None:
        for call in [stored for stored in self._read("*.json") if stored.pull == pull]:
            self._path(call).unlink(missing_ok=True)
            self._write(ModelCall(key="forgotten", at=call.at))

    def _read(self, pattern: str) -> Iterator[ModelCall]:
        with suppress(OSError):
            for path in self._folder.glob(pattern):
                with suppress(OSError, ValidationError):
                    yield ModelCall.model_validate_json(path.read_bytes())

    def _write(self, call: ModelCall) -> None:
        self._path(call).write_text(call.model_dump_json(), encoding="utf-8")

    def _path(self, call: ModelCall) -> Path:
        return self._folder / f"{call.key}.{call.id}.json"


class CallsInMemory:
    """The Action's store: a dict of JSON values, which the caller saves and loads.

    The dict is changed in place, and two of them can be merged with `|`. Its initial content is
    untrusted, so an entry that is not a valid call is removed, and `rechecked_explanation` checks
    a reply when it is used.
    """

    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = entries

    async def latest(self, keys: Collection[str]) -> dict[str, ModelCall]:
        return {call.key: call for call in self._read() if call.key in keys}

    async def begin(self, call: ModelCall, *, in_all: int, here: int) -> bool:
        if _is_past_limit(call, self._read(), min(in_all, here)):
            return False
        self._write(call)
        return True

    async def end(self, call: ModelCall) -> bool:
        if not any((stored.id, stored.key) == (call.id, call.key) for stored in self._read()):
            return False
        self._write(call)
        return True

    async def forget(self, pull: int) -> None:
        for call in self._read():
            if call.pull == pull:
                self._write(ModelCall(id=call.id, key="forgotten", at=call.at))

    def _read(self) -> list[ModelCall]:
        """Return the valid calls, oldest first, and delete the other entries.

        A call that is dated in the future is invalid, as it could count against the limit for ever.
        """
        calls, latest_allowed = [], time.time() + CLOCK_SKEW_SECONDS
        for call_id, entry in list(self._entries.items()):
            with suppress(ValidationError):
                call = ModelCall.model_validate(entry)
                if call.id == call_id and 0 <= call.at <= latest_allowed:
                    calls.append(call)
                    continue
            del self._entries[call_id]
        return sorted(calls, key=lambda call: call.at)

    def _write(self, call: ModelCall) -> None:
        self._entries[call.id] = call.model_dump(mode="json")


def _is_past_limit(call: ModelCall, earlier: Iterable[ModelCall], limit: int) -> bool:
    return sum(stored.at > call.at - DAY for stored in earlier) >= limit
