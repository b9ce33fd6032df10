"""The real server with short fixed delays, so that no test sits them out."""

import sys

from bot.cli.serve import serve
from bot.server.delays import ServerDelays
from bot.server.process import ServerProcess
from bot.triage.context import Delays

SHORT = ServerDelays(
    triage=Delays(ask_again=(0.5, 1, 300)),
    github_backoff=0.002,
    second_look=1,
    batch_window=1,
    queue_poll=0.1,
    rescue=0.2,
)


class QuickServer(ServerProcess):
    arguments = (__file__,)


if __name__ == "__main__":
    sys.exit(serve(SHORT))
