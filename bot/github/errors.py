"""The errors that `bot.github` raises. No message holds a token, a signed URL or log text."""

NOT_PERMITTED = "not accessible by"


class GitHubError(Exception):
    """The base class of all errors that `bot.github` raises."""

    def __init__(self, message: str, status: int | None = None, reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        """A shortened form of GitHub's own message, if it gave one."""


class Unavailable(GitHubError):
    """A 5xx, a timeout or a broken connection. Try again later. A write may have been applied."""

    seconds: float = 0
    """The wait that the response's Retry-After header asked for, if it had one."""


class TooSlow(Unavailable):
    """A download was too slow. It has used up its time, so the client does not retry it."""


class RateLimited(GitHubError):
    """A rate limit stopped the call. Try again after `seconds`; until then no call is sent."""

    def __init__(self, message: str, seconds: float = 60.0, status: int | None = None) -> None:
        super().__init__(message, status)
        self.seconds = seconds


class ReserveReached(RateLimited):
    """The client itself refused a call because the remaining calls are reserved for others."""


class NotFound(GitHubError):
    """404: the object does not exist, or is hidden from these credentials."""


class Gone(GitHubError):
    """410: the object has been deleted or has expired, permanently."""


class Forbidden(GitHubError):
    """403: a permission is not granted, or the object is locked, archived or in the wrong state."""

    @property
    def lacks_permission(self) -> bool:
        return NOT_PERMITTED in self.reason


class Suspended(GitHubError):
    """The installation may no longer act on the repository. Trying again will not help."""


class Uninstalled(Suspended):
    """The App was uninstalled, or the repository was taken out of its installation."""


class BadCredentials(GitHubError):
    """401: GitHub does not accept the App's id and key, or the user's token."""


class Rejected(GitHubError):
    """Any other 4xx: GitHub will not take this request as it is."""


class TooLarge(GitHubError):
    """A file is larger than the caller allowed."""
