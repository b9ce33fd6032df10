"""whyred as a GitHub App: `web` accepts a webhook, `queue` keeps its tasks, `worker` does them.

The analysing and publishing are `bot.triage`'s. `store` holds the tables, and `service` starts and
stops all the parts.
"""
