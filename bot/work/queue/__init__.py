"""The durable queue. Importing this package does not import dbos; `durable` does."""

from bot.work.queue.task import AtOnce, Handler, Queue, Task

__all__ = ["AtOnce", "Handler", "Queue", "Task"]
