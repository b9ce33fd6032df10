"""whyred as a GitHub Action: one event, one process, and nothing kept but what GitHub holds.

The analysing, building and writing are `bot.triage`'s. This package finds again what the App would
have in its database, saves what it has read in its check run, and speaks to the runner.
"""
