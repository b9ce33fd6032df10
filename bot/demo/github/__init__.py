"""A stand-in GitHub on loopback: strict about credentials and limits, and able to fail.

    async with StandIn() as github:               # enterprise=True, limits=False
        env = github.environment()                # APP_ID, PRIVATE_KEY, WEBHOOK_SECRET, ...
        github.webhook_url = "http://127.0.0.1:3000/webhook"

        repo = github.repository("octo/shop", files={"shop/tax.py": "..."})
        repo.collaborators["maria"] = "write"
        repo.commit({".github/whyred.yml": "..."})              # on the default branch
        pull = repo.open_pull(author="alice", files={"shop/tax.py": "..."}, fork=True)
        run = repo.run(pull, [                                  # or repo.run("main", [...])
            FakeJob("test", log=b"...", steps=[FakeStep("Set up"), FakeStep("Test", "failure")]),
            FakeJob("slow", "cancelled", annotations=["The job has exceeded the maximum ..."]),
            FakeJob("lint", "success"),
        ], workflow="CI")
        status = await github.deliver(github.events.workflow_run(run))

        await github.until(lambda: pull.app_comments)           # waits, with a deadline
        pull.app_comments[0].body, repo.check_runs[-1].annotations, github.requests

        run.rerun([FakeJob("test", "success")])                 # the other jobs are carried over
        pull.push({"shop/tax.py": "..."})
        await github.deliver(github.events.pull_request(pull, "synchronize"))
        await github.deliver(github.events.issue_comment(pull.comment("alice", "/whyred")))

        github.faults.add("lost", "POST", "/comments$")         # applied, but never answered
        github.faults.randomly(seed=1, rate=0.1)
        repo.installation.suspended = True

The objects are plain and mutable: change them, and the API answers accordingly. Nothing sends a
webhook by itself. Delivering one Event twice repeats its delivery id. See `git`, `pulls`,
`runs`, `repository`, `events` and `faults` for the rest.
"""

from bot.demo.github.faults import Fault, HeldRequest
from bot.demo.github.objects import FakeInstallation, RecordedRequest
from bot.demo.github.pulls import FakeComment, FakePull
from bot.demo.github.repository import FakeRepository
from bot.demo.github.runs import FakeArtifact, FakeAttempt, FakeCheckRun, FakeJob, FakeRun, FakeStep
from bot.demo.github.server import StandIn
from bot.demo.github.webhooks import FakeEvent

__all__ = [
    "FakeArtifact",
    "FakeAttempt",
    "FakeCheckRun",
    "FakeComment",
    "FakeEvent",
    "FakeInstallation",
    "FakeJob",
    "FakePull",
    "FakeRepository",
    "FakeRun",
    "FakeStep",
    "Fault",
    "HeldRequest",
    "RecordedRequest",
    "StandIn",
]
