"""Ways to make the stand-in fail: on a chosen request, or at random from a seed."""

import asyncio
import math
import random
import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

FaultKind = Literal[
    "error",  # answers `status` and does nothing
    "hang",  # is silent for `seconds`, does nothing, and drops the connection
    "slow",  # works, after `seconds`
    "lost",  # works, and drops the connection instead of answering
    "lost_error",  # works, and answers `status`
    "primary",  # the installation's quota is spent for `seconds`
    "secondary",  # the installation is blocked for `seconds`, and told so by Retry-After
    "dated",  # a proxy answers `status`, with a Retry-After that is a date, `seconds` ahead
    "expired",  # the installation token expires at this moment
    "cut",  # storage drops the connection halfway through a log
    "trickle",  # storage sends a log a few bytes at a time, without end
    "storage_error",  # storage answers `status`
    "secondary_bare",  # a secondary limit with no header: a client must wait a minute
]
STORAGE_KINDS = ("cut", "trickle", "storage_error")
INSTALLATION_KINDS = ("primary", "secondary", "secondary_bare", "expired")
BRIEF_KINDS: tuple[FaultKind, ...] = tuple(
    kind for kind in get_args(FaultKind) if kind not in ("secondary_bare", "dated")
)


@dataclass(eq=False)
class Fault:
    kind: FaultKind | Literal["hold"]
    method: str | None = None
    path: str = ""
    times: int | None = 1
    skip: int = 0
    seconds: float = 1.0
    status: int = 502
    hits: int = 0
    until: float = math.inf
    """The time by `time.monotonic` at which the fault ends."""


@dataclass(eq=False)
class HeldRequest(Fault):
    """A fault that keeps one request waiting, so that a test can act at that exact moment."""

    applied: bool = False
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        self.released.set()


class Faults:
    def __init__(self) -> None:
        self.injected: Counter[str] = Counter()
        self._planned: list[Fault] = []
        self._random = random.Random(0)
        self._rate = 0.0
        self._kinds: Sequence[FaultKind] = ()
        self._seconds = 1.0

    def add(
        self,
        kind: FaultKind,
        method: str | None = None,
        path: str = "",
        *,
        times: int | None = 1,
        skip: int = 0,
        seconds: float | None = None,
        status: int = 502,
    ) -> Fault:
        """Fail the next `times` requests (None: all) whose path matches the regex `path`.

        The first `skip` of them are left alone. A download's path is `/logs/JOB_ID`.
        """
        if seconds is None:
            seconds = 60 if kind == "hang" else 1
        self._planned.append(Fault(kind, method, path, times, skip, seconds, status))
        return self._planned[-1]

    def outage(self, seconds: float, method: str | None = None, path: str = "") -> Fault:
        """Answer 502 to every matching request for the next `seconds`."""
        fault = self.add("error", method, path, times=None)
        fault.until = time.monotonic() + seconds
        return fault

    def hold(
        self, method: str | None = None, path: str = "", *, applied: bool = False
    ) -> HeldRequest:
        """Hold the next matching request until it is released.

        A test awaits `hold.reached.wait()`, acts, and calls `hold.release()`. With `applied`, the
        request takes effect at once, and only its response is held.
        """
        hold = HeldRequest("hold", method, path, applied=applied)
        self._planned.append(hold)
        return hold

    def randomly(
        self,
        *,
        seed: int,
        rate: float,
        kinds: Sequence[FaultKind] = BRIEF_KINDS,
        seconds: float = 1.0,
    ) -> None:
        """Fail the share `rate` of all requests, each with a random kind that applies to it."""
        self._random, self._rate = random.Random(seed), rate
        self._kinds, self._seconds = kinds, seconds

    def clear(self) -> None:
        for fault in self._planned:
            if isinstance(fault, HeldRequest):
                fault.release()
        self._planned.clear()
        self._rate = 0.0

    def draw(
        self, method: str, path: str, *, storage: bool = False, installation: bool = False
    ) -> Fault | None:
        """Return the fault to inject into a request, if any. Planned faults come first."""

        def applies(kind: str) -> bool:
            if kind in INSTALLATION_KINDS and not installation:
                return False
            return storage == (kind in STORAGE_KINDS)

        for fault in self._planned:
            matches = fault.method in (None, method) and re.search(fault.path, path)
            is_over = fault.hits == fault.times or time.monotonic() > fault.until
            if not matches or not applies(fault.kind) or is_over:
                continue
            if fault.skip:
                fault.skip -= 1
                continue
            return self._count(fault)
        if self._random.random() < self._rate and (kinds := list(filter(applies, self._kinds))):
            kind, status = self._random.choice(kinds), self._random.choice((500, 502, 503))
            return self._count(Fault(kind, seconds=self._seconds, status=status))
        return None

    def _count(self, fault: Fault) -> Fault:
        fault.hits += 1
        self.injected[fault.kind] += 1
        return fault
