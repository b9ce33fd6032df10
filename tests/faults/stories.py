"""Lives of pull requests, each ending in a state whose right report is known."""

from dataclasses import dataclass, field, replace

from bot.demo.github import FakeJob, FakePull
from tests.harness.jobs import EXIT, failed, job_with, running, word

SOURCE = "shop/tax.py"
PATIENCE = 3600
MANY = 10
"""A comment need not name so many causes one by one."""


@dataclass
class Story:
    """`send` delivers an event some time later, perhaps twice. It does not wait."""

    github: object
    pull: FakePull
    send: object
    errors: dict = field(default_factory=dict)
    """The lines of SOURCE that fail at the head, by the key in their error."""
    stale: set = field(default_factory=set)
    mentions: set = field(default_factory=set)
    retried: set = field(default_factory=set)
    """The runs that whyred must have run again, once. It must have left all others alone."""

    def failing(self, name, line):
        key = f"{word(self.pull.number)}-{word(line)}"
        self.errors[key] = line
        return failed(name, f"KeyError: '{key}'", path=SOURCE, line=line)

    @property
    def bad_gateway(self):
        """It differs between stories, so that one's pass does not make another's "flaky before"."""
        return f"502 Bad Gateway - GET https://registry.acme.dev/{word(self.pull.number)}"

    def download_failing(self):
        lines = ("npm error code E502", f"npm error {self.bad_gateway}", EXIT)
        return job_with("docs", *lines, command="npm ci")

    def run(self, *jobs, workflow="CI"):
        run = self.pull.repo.run(self.pull, jobs, workflow=workflow)
        self.ended(run, *jobs[:3])
        return run

    def ended(self, run, *jobs):
        for job in (job for job in jobs if job.conclusion):
            self.send(self.github.events.workflow_job(run, job.name))
        if run.latest.conclusion:
            self.send(self.github.events.workflow_run(run))

    def push(self):
        self.stale |= self.errors.keys()
        self.errors.clear()
        self.pull.push({"notes.txt": self.pull.head_sha})
        self.send(self.github.events.pull_request(self.pull, "synchronize"))

    async def until_retried(self, run):
        """Wait for whyred's attempt, and for the comment that says so. False at a daily limit."""

        def says(words):
            return any(words in comment.body for comment in self.pull.app_comments)

        await self.github.until(
            lambda: says("whyred is running") or says("retries a day"), seconds=PATIENCE
        )
        if says("retries a day"):
            self.mentions |= {"retries a day", self.bad_gateway}
            return False
        self.retried.add(run)
        return True

    def problems(self):
        return [
            f"{self.pull.repo.full_name}#{self.pull.number}: {each}" for each in self._problems()
        ]

    def _problems(self):
        comments = self.pull.app_comments
        if len(comments) != 1:
            yield f"{len(comments)} comments"
        for body in (comment.body for comment in comments):
            wanted = {self.pull.head_sha[:7], *self.mentions}
            if len(self.errors) < MANY:
                wanted |= {f"KeyError: '{key}'" for key in self.errors}
            else:
                wanted.add(f"{len(self.errors)} causes")
            yield from (f"the comment lacks {text}" for text in wanted if text not in body)
            if any(words in body for words in ("still running", "is running", "may run")):
                yield "the comment says that something is still running"
            yield from (f"the comment still has {key}" for key in self.stale if f"'{key}'" in body)
        for run in self.pull.repo.runs.values():
            is_ours = run.head_branch == self.pull.branch
            if is_ours and run.rerun_requests != (run in self.retried):
                yield f"{run.workflow} was run again {run.rerun_requests} times"
        for sha in {
            run.head_sha
            for run in self.pull.repo.runs.values()
            if run.head_branch == self.pull.branch
        }:
            shown = [each for check in self.pull.repo.checks_at(sha) for each in check.annotations]
            places = sorted((each["path"], each["start_line"]) for each in shown)
            if len(set(places)) < len(places):
                yield f"doubled annotations at {sha[:7]}"
            elif sha == self.pull.head_sha and places != sorted(
                (SOURCE, line) for line in self.errors.values()
            ):
                yield f"annotations at {[line for _, line in places]}, not {sorted(self.errors.values())}"


async def two_workflows_fail_together(story):
    story.run(story.failing("test", 10))
    story.run(story.failing("lint", 20), workflow="Lint")


async def a_push_fails_otherwise(story):
    story.run(story.failing("test", 10))
    await story.github.until(lambda: story.pull.app_comments, seconds=PATIENCE)
    story.push()
    story.run(story.failing("test", 20))


async def pushes_overtake_each_other(story):
    for line in (10, 20, 30):
        story.push()
        story.run(story.failing("test", line))


async def a_push_mends_it(story):
    story.run(story.failing("test", 10))
    await story.github.until(lambda: story.pull.app_comments, seconds=PATIENCE)
    story.push()
    story.run(FakeJob("test", "success"))


async def a_partial_rerun_mends_one_job(story):
    run = story.run(story.failing("unit", 10), story.failing("browser", 20))
    story.stale.add(story.errors.popitem()[0])
    run.rerun([FakeJob("browser", "success")])
    story.ended(run)


async def a_job_fails_long_before_its_run(story):
    run = story.run(story.failing("unit", 10), running("browser"))
    await story.github.until(lambda: story.pull.app_comments, seconds=PATIENCE)
    run.finish([job := story.failing("browser", 20)])
    story.ended(run, job)


async def a_job_that_may_fail_is_taken_back(story):
    run = story.run(story.failing("nightly", 10), running("unit"))
    await story.github.until(lambda: story.pull.app_comments, seconds=PATIENCE)
    story.stale.add(story.errors.popitem()[0])
    run.finish([job := FakeJob("unit", "success")], conclusion="success")
    story.ended(run, job)


async def a_retry_mends_a_download(story):
    run = story.run(story.download_failing())
    if await story.until_retried(run):
        story.mentions |= {"whyred ran CI / docs again", "passed on retry"}
        run.finish([job := FakeJob("docs", "success")])
        story.ended(run, job)


async def a_download_fails_in_the_retry_too(story):
    run = story.run(story.download_failing())
    story.ended(run)
    if await story.until_retried(run):
        story.mentions |= {"failed in the same way", story.bad_gateway}
        run.finish([job := story.download_failing()])
        story.ended(run, job)


async def a_real_failure_follows_a_transient_one(story):
    story.mentions.add(story.bad_gateway)
    run = story.run(story.download_failing(), running("unit"))
    await story.github.until(lambda: story.pull.app_comments, seconds=PATIENCE)
    run.finish([job := story.failing("unit", 10)])
    story.ended(run, job)


async def logs_are_missing_and_expired(story):
    story.mentions |= {"vanished", "ancient"}
    story.run(
        story.failing("test", 10),
        replace(failed("vanished"), log=None),
        replace(failed("ancient"), log_expired=True),
    )


async def annotations_take_two_requests(story):
    story.run(*(story.failing(f"shard {line}", line) for line in range(1, 56)))


STORIES = (
    annotations_take_two_requests,
    two_workflows_fail_together,
    a_push_fails_otherwise,
    pushes_overtake_each_other,
    a_push_mends_it,
    a_partial_rerun_mends_one_job,
    logs_are_missing_and_expired,
    a_job_fails_long_before_its_run,
    a_job_that_may_fail_is_taken_back,
    a_retry_mends_a_download,
    a_download_fails_in_the_retry_too,
    a_real_failure_follows_a_transient_one,
)
