"""The reasons why there is no explanation. Each message is our own text, and is safe to post."""

from typing import Literal

DropReason = Literal[
    "it is too long",
    "it is not the structured answer that was asked for",
    "it cites a line that it was not shown",
    "a quotation does not match the line that it cites",
    "its cause quotes words that are not in the log",
    "it names no cause",
]
"""A stored reason is read back and posted as our own words, so only these values are accepted."""


class NoExplanation(Exception):
    """The base class of this package's errors."""


class Unanswered(NoExplanation):
    """The model is unreachable, too slow, or past a limit. Asking later may help."""


class Dropped(NoExplanation):
    """The reply failed the check. The same question would get the same reply."""

    def __init__(self, reason: DropReason) -> None:
        super().__init__(f"The model's reply was dropped: {reason}.")
        self.reason: DropReason = reason
