"""The real server with other fixed delays, so that no test sits them out."""

import sys
from dataclasses import replace

from bot.cli.serve import serve
from bot.server.delays import ServerDelays
from bot.server.process import ServerProcess
from bot.triage.context import Delays

HOUR = 3600
SHORT = ServerDelays(
    triage=Delays(ask_again=(0.2, 2, 10), publish_early=HOUR, ask_for_retry_again=2),
    github_backoff=0.002,
    second_look=2,
    batch_window=0.5,
    queue_poll=0.1,
    rescue=0.2,
)
DELAYS = {
    "short": SHORT,
    "impatient": replace(SHORT, triage=replace(SHORT.triage, publish_early=0.3), store_delivery=1),
    "held": replace(
        SHORT,
        triage=Delays(ask_again=(HOUR,) * 3, publish_early=HOUR, ask_for_retry_again=0.3),
        second_look=HOUR,
        batch_window=HOUR,
    ),
}


class QuickServer(ServerProcess):
    arguments = ("-P", __file__, "short")


class ImpatientServer(ServerProcess):
    """It also soon publishes a slow analysis, and soon gives up on storing a delivery."""

    arguments = ("-P", __file__, "impatient")


class HeldServer(ServerProcess):
    """What it puts off stays put off, until the test calls `Project.skip_delays`."""

    arguments = ("-P", __file__, "held")


if __name__ == "__main__":
    sys.exit(serve(DELAYS[sys.argv[1]]))
