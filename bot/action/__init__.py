"""whyred as a GitHub Action: one event, one process, and nothing kept but what GitHub holds.

The analysing, building and writing are `bot.triage`'s. This package finds again what the App would
have in its database, and speaks to the runner.
"""
