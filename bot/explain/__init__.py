"""The optional language model: a second reading of a failure, checked against the log.

    question         turns one cause into the redacted text that is sent, in the agent format
    client           makes the call to an OpenAI-compatible endpoint
    model_reply      holds the prompt, and the check that the model's reply must pass
    calls            stores earlier calls, as a cache and for the daily limits
    explainer        uses those four to answer questions
    extension        adds `/whyred explain` and `explain:` to the App and the Action
    command_replies  renders the comment that answers the command

The App keeps its calls in its database, with `bot.server.store.model_calls`.

Only entry points import this package, and only `client` imports `openai`.
"""
