"""Ask GitHub to resend the webhook deliveries that failed.

GitHub never retries a delivery by itself, but it keeps the failed ones for a few days.
"""

import time
from datetime import UTC, datetime

import structlog

from bot.github import App, Delivery, NotFound, Rejected
from bot.server.metrics import Metrics
from bot.server.store import replicas
from bot.server.store.database import Database

CHORE = "redelivery"
WINDOW_SECONDS = 7 * 86_400
"""Enterprise Server keeps deliveries for this long. github.com keeps them for three days."""
OVERLAP_SECONDS = 15 * 60
"""Rounds overlap, because deliveries can be listed late and GitHub's clock may differ from ours."""
MOST_PER_ROUND = 150
"""A request costs 5 of the 900 points that GitHub allows in a minute."""
PERSISTENT_FAILURE_COUNT = 3
_PERMANENT_STATUSES = (400, 413)
"""This server rejects a bad body with these statuses, and a redelivery has the same body."""

log = structlog.get_logger()


async def redeliver_missed(github: App, database: Database, metrics: Metrics) -> None:
    """Ask again for the deliveries that failed since the last complete round.

    A delivery that fails again is listed anew, so the next round sees it.
    """
    now = time.time()
    done_up_to = await database.run(replicas.chore_progress, CHORE) or 0
    since = max(done_up_to - OVERLAP_SECONDS, now - WINDOW_SECONDS)
    failed = await github.failed_deliveries(datetime.fromtimestamp(since, UTC))
    missed = [delivery for delivery in failed if delivery.status_code not in _PERMANENT_STATUSES]
    chosen = await _choose_deliveries(github, missed)
    for delivery in chosen:
        try:
            await github.redeliver(delivery.id)
        except (NotFound, Rejected):
            log.warning("GitHub no longer has a missed delivery", delivery=delivery.guid)
        else:
            metrics.redeliveries.inc()
            log.info("redelivery requested", delivery=delivery.guid)
    postponed_times = [
        delivery.delivered_at.timestamp() for delivery in missed if delivery not in chosen
    ]
    await database.run(replicas.save_chore_progress, CHORE, min(postponed_times, default=now))


async def _choose_deliveries(github: App, missed: list[Delivery]) -> list[Delivery]:
    """Return the missed deliveries to ask for in this round.

    While GitHub cannot reach the server, one request a round is enough to learn when it can again.
    """
    if len(missed) > 1 and any(
        delivery.failures >= PERSISTENT_FAILURE_COUNT for delivery in missed
    ):
        recent = await github.recent_deliveries()
        if not any(delivery.succeeded for delivery in recent):
            log.warning("GitHub's deliveries are not arriving; run `whyred doctor`")
            return missed[-1:]
    # Deliveries that keep failing go last, so that they cannot crowd out the others.
    return sorted(missed, key=lambda delivery: delivery.failures)[:MOST_PER_ROUND]
