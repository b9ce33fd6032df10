"""One repository's part of the database, as `bot.triage` sees it."""

from bot.server.store.pulls import PullQueries
from bot.server.store.retries import RetryQueries
from bot.server.store.runs import RunQueries


class DatabaseStore(RunQueries, PullQueries, RetryQueries):
    """The App's `Store`. The protocol in `bot.triage.store` says what each method does."""
