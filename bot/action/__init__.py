"""whyred as a GitHub Action: one process handles one event, and only GitHub keeps any state.

`bot.triage` analyses the logs and writes the reports, as it does for the App. This package stands
in for the App's database and queue, and talks to the runner. `bot.cli.action` starts it, and an
event then goes through these modules:

    runner       reads the event and the token from the step's environment
    events       `handle` chooses by the event: a run has ended, a command, or trends on a schedule
    shortcuts    ends early if the run changes no report, which takes a few calls and no log
    rebuild      fills the empty `store` with what GitHub can tell of the commit and pull request
    reporter     has `bot.triage` do the tasks, then mends what a concurrent run has written
    postscripts  appends hidden text to the comment and the check run, for the next event to read
    result       turns the commit's state into the verdict, the job's summary and the JSON report
    runner       writes those to the step's summary and outputs

What must outlast the process is kept on GitHub, in three places:

    saved        the commit's findings, compressed and hidden in the check run's summary
    stamp        a hidden line at the end of the comment that says which runs it was made from
    thread       the commands among the pull request's comments, replayed for `mute` and `forget`

Beside these, `token_monitor` watches the token's quota and permissions, `writers` tells the
Action's comments and check runs from the App's, `issues` finds the issues that are out of date,
`delays` says how long to wait for GitHub, and `workflow` is behind `whyred setup --action`.
"""
