"""Tasks for the queue's tests, which give them a handler of their own."""

from typing import Any

from bot.triage.tasks import Task


class Probe(Task):
    kind = "probe"

    name: str = "t"
    key: str = ""
    """Probes with one key share a partition. By default each name has its own."""
    value: Any = None

    @property
    def subject(self):
        return f"{self.key or self.name}/"


class Scan(Probe):
    kind = "scan"
    reads_logs = True
