"""The errors that `bot.github` raises. No message holds a token, a signed URL or log text."""

NOT_PERMITTED = "not accessible by"


class GitHubError(Exception):
    """The base of them all."""

    def __init__(self, message: str, status: int | None = None, reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        """The gist of GitHub's own message, if it gave one."""


class Unavailable(GitHubError):
    """A 5xx, a time-out or a broken connection. Try later; a write may have been applied."""

    seconds: float = 0
    """How long the answer's Retry-After asked to wait, if it had one."""


class TooSlow(Unavailable):
    """A download trickled. It has had its time, so it is not tried again at once."""


class RateLimited(GitHubError):
    """Nothing was done. Come back after `seconds`; until then no call will be sent."""

    def __init__(self, message: str, seconds: float = 60.0, status: int | None = None) -> None:
        super().__init__(message, status)
        self.seconds = seconds


class AtTheReserve(RateLimited):
    """The client itself refused a call that would dip into what it leaves for others."""


class NotFound(GitHubError):
    """404: absent, or hidden from these credentials."""


class Gone(GitHubError):
    """410: deleted or expired, for good."""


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
    """A file is past the size that the caller allowed."""
