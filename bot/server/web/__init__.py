"""The HTTP endpoints: the webhook, health and metrics. Start at `app`."""
