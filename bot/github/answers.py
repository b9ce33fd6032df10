"""What an answer from the API means: a model, or one of our errors."""

import time
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from bot.github import errors

M = TypeVar("M", bound=BaseModel)

_BY_STATUS = {
    401: errors.BadCredentials,
    403: errors.Forbidden,
    404: errors.NotFound,
    408: errors.Unavailable,
    410: errors.Gone,
    451: errors.Forbidden,
}
_LONGEST_WORD = 30
_LONGEST_REASON = 160


def refusal(answer: httpx.Response, label: str) -> errors.GitHubError:
    """The error for a 4xx or 5xx that is not a rate limit."""
    status, reason = answer.status_code, _reason(answer)
    kind = errors.Unavailable if status >= 500 else _BY_STATUS.get(status, errors.Rejected)
    if status == 403 and "suspended" in reason:
        kind = errors.Suspended
    error = kind(f"{label}: {status} {reason}".rstrip(), status, reason)
    if isinstance(error, errors.Unavailable):
        error.seconds = _retry_after(answer) or 0
    return error


def is_rate_limit(answer: httpx.Response) -> bool:
    if answer.status_code not in (403, 422):
        return answer.status_code == 429
    if answer.status_code == 422:
        # The content limit sometimes comes as a validation error.
        return "was submitted too quickly" in answer.text
    # A secondary limit can come with quota left and no header; then only the message tells.
    reason = _reason(answer).lower()
    told = "retry-after" in answer.headers or quota_left(answer) == 0
    return told or "rate limit" in reason or "abuse detection" in reason


def is_denied(answer: httpx.Response) -> bool:
    return answer.status_code == 403 and errors.NOT_PERMITTED in _reason(answer)


def told_to_wait(answer: httpx.Response) -> float | None:
    """The seconds that the headers ask for, in GitHub's order of precedence."""
    if (seconds := _retry_after(answer)) is not None:
        return max(seconds, 1)
    if quota_left(answer) == 0 and (reset := _number(answer, "x-ratelimit-reset")) is not None:
        return max(reset - server_time(answer), 1)
    return None


def quota_left(answer: httpx.Response) -> int | None:
    return _number(answer, "x-ratelimit-remaining")


def server_time(answer: httpx.Response) -> float:
    """GitHub's clock, by which its deadlines are set. Ours may differ."""
    return _date(answer, "date") or time.time()


def decoded(answer: httpx.Response, label: str) -> Any:
    try:
        return answer.json()
    except ValueError:
        # A proxy's or a maintenance page, or an address that is not the API's.
        raise errors.Unavailable(f"{label}: the answer is not JSON", answer.status_code) from None


def parsed(model: type[M], data: object, label: str) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "body"
        raise errors.Unavailable(f"{label}: the answer has no usable {field}") from None


def _retry_after(answer: httpx.Response) -> float | None:
    """GitHub gives seconds. HTTP also allows a date, which a proxy may send."""
    date = _date(answer, "retry-after")
    return max(date - server_time(answer), 0) if date else _number(answer, "retry-after")


def _date(answer: httpx.Response, header: str) -> float | None:
    try:
        return parsedate_to_datetime(answer.headers[header]).timestamp()
    except (KeyError, ValueError, OverflowError):
        return None


def _number(answer: httpx.Response, header: str) -> int | None:
    text = answer.headers.get(header, "")
    return int(text) if text.isdecimal() else None


def _reason(answer: httpx.Response) -> str:
    """The first line of GitHub's message. Later lines and `errors` can quote what we sent."""
    try:
        first_line = answer.json()["message"].partition("\n")[0]
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""
    words = first_line[: 4 * _LONGEST_REASON].split()
    plain = (w for w in words if len(w) <= _LONGEST_WORD and "://" not in w and w.isprintable())
    return " ".join(plain)[:_LONGEST_REASON]
