"""Why there is no explanation. Each message is a sentence of ours, fit to be posted."""


class NoExplanation(Exception):
    """The base of them all."""


class Unanswered(NoExplanation):
    """The model is not there, too slow, or past a limit. Asking later may help."""


class Dropped(NoExplanation):
    """The reply failed the check. The same question would get the same reply."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"The model's reply was dropped: {reason}.")
        self.reason = reason
