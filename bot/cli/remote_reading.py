"""What the App would find at an address, worked out on the spot, with nothing stored or posted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from bot.cli.remote_address import Address
from bot.config import LoadedConfig
from bot.diagnosis import Diagnosis
from bot.github import GitHubError, Repository, Run
from bot.report.state import Head
from bot.store.records import JobRecord, RunRecord
from bot.work.belonging import links_for, shown_by
from bot.work.evidence import Witnesses, comparable, finished_on
from bot.work.examine import examine_run, is_finished, may_have_failed, run_record
from bot.work.jobs import examine_job, job_record
from bot.work.places import PlaceFinder
from bot.work.scanner import Scanner
from bot.work.standing import standings

BASE_RUNS_TRIED = 3


class NoLogYet(Exception):
    """Its message is for the user."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Found:
    sha: str
    runs: Sequence[RunRecord]
    live: Run | None = None
    """The run that the address names, whose pull request is yet to be looked for."""
    base_ref: str = ""
    base_sha: str = ""


@dataclass
class Reading:
    github: Repository
    scanner: Scanner
    settings: LoadedConfig
    say: Callable[[str], None]
    notes: list[str] = field(default_factory=list)

    async def find(self, address: Address) -> Found | JobRecord:
        """A job that did not fail comes alone, as there is no report to put it in."""
        if address.kind == "job":
            return await self._job(address.number)
        if address.kind == "pull":
            return await self._pull(address.number)
        run = await self.github.run(address.number, address.attempt)
        return Found(sha=run.head_sha, runs=[await self._examine(run)], live=run)

    async def head(self, found: Found) -> Head:
        """The report's input. If evidence or places cannot be had, it goes without them."""
        config = self.settings.config
        bases: dict[int, RunRecord | None] = {}
        current = standings(found.runs, (), config)
        failures = [each.failure for each in current if each.failure]
        try:
            if found.live and failures and (links := await links_for(self.github, found.live)):
                found = replace(found, base_ref=links[0].base_ref, base_sha=links[0].base_sha)
            for run in failures:
                bases[run.id] = await self._on_base(run, found.base_ref)
        except GitHubError as error:
            self.say(f"Not compared with the base branch: {error}")
        runs = tuple(each.shown(Witnesses(base=bases.get(each.latest.id))) for each in current)
        head = Head(
            sha=found.sha,
            repository_url=found.runs[0].url.rpartition("/actions/runs/")[0] if found.runs else "",
            runs=runs,
            redact=config.redact,
            withhold_log_text=self.settings.withhold_log_text,
            config_problem=self.settings.problem,
            notes=tuple(self.notes),
        )
        pairs = zip(current, runs, strict=True)
        merged = tuple(run for each, run in pairs if each.latest.event == "pull_request")
        try:
            finder = PlaceFinder()
            head = await finder.placed(self.github, head, merged=merged, base_sha=found.base_sha)
        except GitHubError as error:
            self.say(f"Paths not looked up in the repository: {error}")
        if head.partial:
            self.say("Paths not looked up in the repository: GitHub did not answer")
        return head

    async def _pull(self, number: int) -> Found:
        pull = await self.github.pull(number)
        live = {run.id: run for run in await self.github.runs_at(pull.head_sha)}
        own = shown_by(pull, [run_record(run) for run in live.values()])
        records, settled = [], set()
        for run in sorted(own, key=lambda run: (run.started_at, run.id), reverse=True):
            # A workflow can run many times on one commit, and only its last word counts.
            key = (run.workflow_id, run.event, run.branch)
            if key in settled or self.settings.config.skips_workflow(run.workflow, run.path):
                continue
            records.append(await self._examine(live[run.id]))
            if records[-1].outcome in ("passed", "failed"):
                settled.add(key)
        return Found(
            sha=pull.head_sha, runs=records, base_ref=pull.base_ref, base_sha=pull.base_sha
        )

    async def _job(self, job_id: int) -> Found | JobRecord:
        job = await self.github.job(job_id)
        if job.status != "completed":
            raise NoLogYet("the job is still running, and GitHub gives out its log when it ends")
        if job.conclusion not in ("failure", "timed_out", "cancelled"):
            diagnosis = Diagnosis(verdict="passed" if job.conclusion == "success" else "unknown")
            return replace(job_record(job, "passed"), diagnosis=diagnosis)
        self.say(f"Reading {job.workflow_name} / {job.name}")
        run = await self.github.run(job.run_id, job.attempt)
        examined = await examine_job(self.github, job, self.scanner, self.settings)
        record = replace(run_record(run), outcome="failed", jobs=(examined,))
        return Found(sha=run.head_sha, runs=[record], live=run)

    async def _examine(self, run: Run) -> RunRecord:
        if not is_finished(run):
            # Unlike the App, a person may ask before the last job has ended.
            jobs = await self.github.jobs(run.id, run.attempt)
            if any(job.conclusion == "failure" for job in jobs):
                self.notes.append(f"{run.name} is still running, so more may fail.")
                run = run.model_copy(update={"status": "completed", "conclusion": "failure"})
        return await self._read(run, run.name) if may_have_failed(run) else run_record(run)

    async def _on_base(self, run: RunRecord, branch: str) -> RunRecord | None:
        if branch and any(map(comparable, run.failed_jobs)):
            candidates = await finished_on(self.github, branch, run.workflow_id)
            for candidate in candidates[:BASE_RUNS_TRIED]:
                base = await self._read(candidate, f"{run.workflow} on {branch}, to compare")
                if base.outcome != "silent":
                    return base
        return None

    async def _read(self, run: Run, label: str) -> RunRecord:
        self.say(f"Reading {label}")

        def progress(job: JobRecord) -> None:
            self.say(f"  {job.name}")

        return await examine_run(self.github, run, self.scanner, self.settings, progress=progress)
