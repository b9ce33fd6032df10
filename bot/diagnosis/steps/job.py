"""What the CI system says about a job, apart from its log."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from bot.diagnosis.model import Conclusion, Verdict

NO_END_TIME = "9"
"""This stands in for a missing end time. As text, it sorts after the time of any log."""

_VERDICTS: dict[str | None, Verdict] = {
    "failure": "failed",
    "timed_out": "failed",
    "cancelled": "failed",
    "success": "passed",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class JobStep:
    number: int
    name: str
    conclusion: str | None = None
    started_at: str | None = None
    """The time in ISO 8601, in whole seconds."""
    completed_at: str | None = None

    @property
    def stopped(self) -> bool:
        return self.conclusion in ("failure", "cancelled", "timed_out")


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    name: str = ""
    conclusion: str | None = None
    steps: tuple[JobStep, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Read the API's job object. Raises ValueError, naming the field that does not fit."""
        steps = _optional(data, "steps", list) or []
        if not all(isinstance(step, Mapping) for step in steps):
            raise ValueError("'steps' must be a list of objects")
        return cls(
            name=_optional(data, "name", str) or "",
            conclusion=_optional(data, "conclusion", str),
            steps=tuple(
                JobStep(
                    number=_optional(step, "number", int) or position,
                    name=_optional(step, "name", str) or "",
                    conclusion=_optional(step, "conclusion", str),
                    started_at=_optional(step, "started_at", str),
                    completed_at=_optional(step, "completed_at", str),
                )
                for position, step in enumerate(steps, 1)
            ),
        )


def known_verdict(conclusion: Conclusion | None, job: Job | None) -> Verdict | None:
    return _VERDICTS.get(conclusion or (job.conclusion if job else None))


def as_log_time(time: str | None, shift: int = 0) -> str:
    """Return `time` plus `shift` seconds in the form that `time_of_line` gives for a log's line.

    That form has whole seconds and sorts as text. A missing or invalid time gives an empty string.
    """
    from datetime import UTC, datetime  # Only a job's steps need it, and it loads slowly.

    try:
        moment = datetime.fromisoformat(time or "")
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return datetime.fromtimestamp(moment.timestamp() + shift, UTC).isoformat()[:19]
    except (ValueError, OverflowError, OSError):
        return ""


def _optional(data: Mapping[str, Any], key: str, kind: type) -> Any:
    value = data.get(key)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f"{key!r} must be {kind.__name__}, not {type(value).__name__}")
    return value
