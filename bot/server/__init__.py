"""whyred as a GitHub App: `web` accepts a webhook, `queue` keeps its tasks, `worker` does them.

The analysing and publishing are `bot.triage`'s. `store` holds the tables. `service` starts the
parts and connects them: the queue calls `TaskRunner.run`, which calls `Worker.handle`.
"""
