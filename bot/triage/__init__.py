"""Analysing jobs, building the report and writing it, for whoever has a repository's client.

The App, the Action and `whyred diagnose URL` all go through here. Each brings its credentials
(`bot.github`), a place for findings (`kept`), and something that calls `perform`:

    with Scanner() as scanner:
        memory = InMemory()
        context = Context(
            github=repository, findings=memory, pulls=memory, shared=Shared(scanner), writer=writer
        )
        await finish(context, *work_for(event_name, payload))

Nothing here knows a database, a queue or a web server.
"""
