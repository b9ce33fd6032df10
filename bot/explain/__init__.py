"""The optional language model: a second reading of a failure, checked against the log.

    question   one cause, as the agent format's redacted text
    client     the one call to an OpenAI-compatible endpoint
    reply      what is asked for, and the check that a reply must pass
    calls      what was asked before: the cache, and the day's count
    explainer  those four in order
    extension  `/whyred explain` and `explain:`, for the App and the Action
    replies    what the command answers
    stored     `calls` in the App's database

Only entry points import this package, and only `client` imports `openai`.
"""
