"""Turning a response from the API into a model, or into one of our errors."""

import time
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from bot.github import errors

Model = TypeVar("Model", bound=BaseModel)

_ERROR_BY_STATUS = {
    401: errors.BadCredentials,
    403: errors.Forbidden,
    404: errors.NotFound,
    408: errors.Unavailable,
    410: errors.Gone,
    451: errors.Forbidden,
}
_MAX_WORD_LENGTH = 30
_MAX_REASON_LENGTH = 160


def error_for(response: httpx.Response, label: str) -> errors.GitHubError:
    """Return the error for a 4xx or 5xx response that is not a rate limit."""
    status, reason = response.status_code, _reason(response)
    error_type: type[errors.GitHubError]
    if status >= 500:
        error_type = errors.Unavailable
    elif status == 403 and "suspended" in reason:
        error_type = errors.Suspended
    else:
        error_type = _ERROR_BY_STATUS.get(status, errors.Rejected)
    error = error_type(f"{label}: {status} {reason}".rstrip(), status, reason)
    if isinstance(error, errors.Unavailable):
        error.seconds = _retry_after(response) or 0
    return error


def is_rate_limit(response: httpx.Response) -> bool:
    """Return whether GitHub refused the request because of a primary or secondary rate limit.

    githubkit's own check goes by the headers of a 403 or 429, so it misses a secondary limit that
    has no Retry-After header.
    """
    if response.status_code == 429:
        return True
    if response.status_code == 422:
        # The limit on creating content sometimes comes as a validation error.
        return "was submitted too quickly" in response.text
    if response.status_code != 403:
        return False
    if "retry-after" in response.headers or quota_left(response) == 0:
        return True
    # A secondary limit can come with quota left and no header. Then only the message shows it.
    reason = _reason(response).lower()
    return "rate limit" in reason or "abuse detection" in reason


def lacks_permission(response: httpx.Response) -> bool:
    return response.status_code == 403 and errors.NOT_PERMITTED in _reason(response)


def requested_wait(response: httpx.Response) -> float | None:
    """Return the seconds that the headers ask us to wait, in GitHub's order of precedence.

    githubkit compares the reset time with our own clock, which may differ from GitHub's.
    """
    if (seconds := _retry_after(response)) is not None:
        return max(seconds, 1)
    if quota_left(response) == 0:
        reset_time = _number_header(response, "x-ratelimit-reset")
        if reset_time is not None:
            return max(reset_time - server_time(response), 1)
    return None


def quota_left(response: httpx.Response) -> int | None:
    return _number_header(response, "x-ratelimit-remaining")


def server_time(response: httpx.Response) -> float:
    """Return the time by GitHub's clock, which sets GitHub's deadlines and may differ from ours."""
    return _date_header(response, "date") or time.time()


def decode_json(response: httpx.Response, label: str) -> Any:
    try:
        return response.json()
    except ValueError:
        # This is a proxy's page or a maintenance page, or the address is not that of the API.
        message = f"{label}: the answer is not JSON"
        raise errors.Unavailable(message, response.status_code) from None


def parse_model(model: type[Model], data: object, label: str) -> Model:
    """Validate `data` as `model`. Raises Unavailable, naming the bad field but not its value."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "body"
        raise errors.Unavailable(f"{label}: the answer has no usable {field}") from None


def _retry_after(response: httpx.Response) -> float | None:
    """Return Retry-After in seconds. GitHub sends seconds, but a proxy may send a date."""
    if date := _date_header(response, "retry-after"):
        return max(date - server_time(response), 0)
    return _number_header(response, "retry-after")


def _date_header(response: httpx.Response, header: str) -> float | None:
    try:
        return parsedate_to_datetime(response.headers[header]).timestamp()
    except (KeyError, ValueError, OverflowError):
        return None


def _number_header(response: httpx.Response, header: str) -> int | None:
    text = response.headers.get(header, "")
    return int(text) if text.isdecimal() else None


def _reason(response: httpx.Response) -> str:
    """Return the first line of GitHub's message, without words that may be tokens or URLs.

    Later lines and the `errors` field are left out, because they can quote what we sent.
    """
    try:
        first_line = response.json()["message"].partition("\n")[0]
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""
    words = first_line[: 4 * _MAX_REASON_LENGTH].split()
    return " ".join(filter(_is_safe_to_show, words))[:_MAX_REASON_LENGTH]


def _is_safe_to_show(word: str) -> bool:
    return len(word) <= _MAX_WORD_LENGTH and "://" not in word and word.isprintable()
