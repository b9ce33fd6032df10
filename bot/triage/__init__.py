"""From a GitHub event to the comment and the check run, for the App, the Action and the terminal.

Data flows one way, and each task returns the tasks that follow from it:

    events      a payload becomes tasks
    analyse/    a task has `bot.diagnosis` read an attempt's failed jobs, and stores the findings
    load/       a publishing task gathers what is known about a commit, from the store and GitHub
    publish/    it has `bot.report` render that, and writes whatever differs from what is posted

`perform` maps each kind of task to its function. A caller brings a `Context`, which holds a
repository's client and a `Store`, and either queues the tasks or does them all at once:

    with Scanner() as scanner:
        context = Context(github=repository, store=MemoryStore(), process=ProcessState(scanner))
        await perform_all(context, *tasks_for(event_name, payload))

`state/` holds the pure values and rules that these steps share, and `fetch/` the downloads and
caches. Nothing here knows a database, a queue or a web server.
"""
