"""Print messages for the user on standard error, in order with the standard output."""

import sys

UNREADABLE = 2
"""The exit status when an input or an option cannot be used."""


def say(text: str) -> None:
    # The import is late because JSON output needs no `bot.report`, and start-up is most of a small
    # log's time.
    from bot.report.text import printable

    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)


def complain(name: str, reason: str) -> None:
    say(f"whyred: {name}: {reason}")


def refuse(name: str, reason: str) -> int:
    """Say why the input `name` cannot be used, and return the exit status for that."""
    complain(name, reason)
    return UNREADABLE
