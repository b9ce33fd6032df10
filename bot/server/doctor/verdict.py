"""The result of one check."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warn", "fail", "skip"]
"""`warn`: it may be meant, or cannot be judged from here. `skip`: an earlier check failed."""


@dataclass(frozen=True, slots=True)
class Verdict:
    level: Level
    subject: str
    seen: str
    remedy: str = ""
