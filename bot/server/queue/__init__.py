"""The durable queue, and the only code that knows dbos. Start at `durable`."""
