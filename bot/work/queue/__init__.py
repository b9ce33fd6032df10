"""The durable queue. Importing this package does not import dbos; `durable` does."""

from bot.work.queue.task import Handler, Queue, Task

__all__ = ["Handler", "Queue", "Task"]
