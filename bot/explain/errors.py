"""Why there is no explanation. Each message is a sentence of ours, fit to be posted."""

from typing import Literal

DropReason = Literal[
    "it is too long",
    "it is not the structured answer that was asked for",
    "it cites a line that it was not shown",
    "a quotation does not match the line that it cites",
    "its cause quotes words that are not in the log",
    "it names no cause",
]
"""A reason is kept, read back and posted as our own words, so only these are believed."""


class NoExplanation(Exception):
    """The base of them all."""


class Unanswered(NoExplanation):
    """The model is not there, too slow, or past a limit. Asking later may help."""


class Dropped(NoExplanation):
    """The reply failed the check. The same question would get the same reply."""

    def __init__(self, reason: DropReason) -> None:
        super().__init__(f"The model's reply was dropped: {reason}.")
        self.reason: DropReason = reason
