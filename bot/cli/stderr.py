"""Lines for the person at the terminal, after all that has been printed before them."""

import sys


def say(text: str) -> None:
    # Imported late: JSON output needs no `bot.report`, and start-up is most of a small log's time.
    from bot.report.text import printable

    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)


def complain(name: str, reason: str) -> None:
    say(f"whyred: {name}: {reason}")
