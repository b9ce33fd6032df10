"""The result of one check."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warn", "fail", "skip"]
"""`warn` is for what may be intended or cannot be judged from here, and `skip` for a check that
depends on one that failed."""


@dataclass(frozen=True, slots=True)
class DoctorResult:
    level: Level
    subject: str
    message: str
    remedy: str = ""
