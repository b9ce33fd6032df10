"""Where in the queue a task waits, which decides what runs side by side."""

import zlib

from bot.triage.tasks import PullTask, Task

TASKS, SCANS = "tasks", "scans"
"""The two lanes. Each has workers of its own, so that reading logs holds up nothing else."""

SLOTS = 3
"""An installation's partitions in TASKS for each type of subject: pull requests, commits, runs."""


def lane_of(task: Task) -> str:
    return SCANS if task.reads_logs else TASKS


def partition_of(task: Task) -> str:
    """Return the task's partition. Free workers go to partitions at random.

    An installation has a fixed number of them, so its backlog cannot crowd out the others. In
    TASKS a partition runs one task at a time. In SCANS it may have half of the workers.
    """
    origin = task.origin
    if task.reads_logs:
        return str(origin.installation)
    subject_type, _, name = task.subject.partition("/")
    number = task.pull if isinstance(task, PullTask) else zlib.crc32(name.encode())
    return f"{origin.installation}/{subject_type}/{(origin.repository_id + number) % SLOTS}"
