"""Decide which steps failed the job: by the API, the workflow, or else the log's structure."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from bot.diagnosis.model import Verdict
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.steps.job import NO_END_TIME, Job, JobStep, as_log_time
from bot.diagnosis.steps.purposes import is_gate, only_decides, only_exits, purpose_of
from bot.diagnosis.steps.step import Step
from bot.diagnosis.steps.successes import reports_success

Consequence = Literal["fatal", "survived", "follows"]
"""What a step's failure means for its job, according to the workflow.

"follows" means that the step runs only once the job has already failed.
"""
Consequences = Mapping[int, Consequence]
"""Maps the number of a step's first line to the consequence of its failure."""

_ENDINGS: dict[Verdict, Pattern] = {
    "failed": Pattern(
        r"^(?:Done\. Your build exited with [1-9]|Your build has been stopped|ERROR: Job failed"
        r"|Finished: (?:FAILURE|ABORTED|UNSTABLE)|The (?:build|job) has been terminated"
        r"|The job exceeded the maximum|Error: Process completed with exit code [1-9]"
        r"|Exited with code (?:exit status )?[1-9]|Done: Job Cancelled)"
    ),
    "passed": Pattern(
        r"^(?:Done\. Your build exited with 0|Job succeeded|Finished: SUCCESS|Cleaning up orphan)"
    ),
}
_GITLAB_SCRIPTS = ("step_script", "build_script")
MAX_BLAMED = 3
MAX_SURVIVED = 5
SURVIVED_LINES = 20_000
"""This many lines are read of the steps that did not fail the job, the latest step first."""
ENDING_LINES = 25
ALWAYS_STEPS = 5
"""Few jobs have more steps than this under `if: always()`, apart from obvious cleanup."""


class FailedLogStep(NamedTuple):
    step: Step
    api: JobStep | None = None
    first_line: int = 0
    """Where the API's step begins in the log: a composite action begins before its child."""

    def line_within(self, number: int) -> int:
        """Convert a line number of the log to the number within the step that GitHub links to."""
        return number - self.first_line + 1 - bisect_left(self.step.foreign_lines, number)


class LogOutcome(NamedTuple):
    verdict: Verdict
    """The verdict according to the log's structure alone."""
    blamed: list[FailedLogStep]
    """The steps that failed the job if it failed, the likeliest first."""
    is_certain: bool
    """Whether the CI system reported the blamed steps as failed, so that they are no guess."""
    failed: list[Step]
    """Every step that says it failed, whether or not the job went on."""
    is_gate: bool
    """Whether the job does nothing but fail when other jobs have failed."""
    rival: Step | None = None
    """A later step that failed, where the structure cannot tell which of the two was fatal."""
    went_on: bool = False
    """Whether the job went on working after the blamed step, which the API does not call fatal."""

    @property
    def suspects(self) -> list[FailedLogStep]:
        """The blamed steps, and then the rival in the first one's place."""
        if not self.rival:
            return self.blamed
        rival = self.blamed[0]._replace(step=self.rival, first_line=self.rival.first_line)
        return [*self.blamed, rival]


def jobs_in(steps: Sequence[Step]) -> list[list[Step]]:
    """Group the steps by job, since a file from `gh run view --log` can hold several jobs."""
    jobs = [[steps[0]]]
    for before, step in pairwise(steps):
        if before.ends_job or before.job != step.job:
            jobs.append([])
        jobs[-1].append(step)
    return jobs


def outcome_of(
    steps: Sequence[Step], job: Job | None, consequences: Consequences | None = None
) -> LogOutcome:
    """Return the job's outcome. For a file with several jobs, combine the last failed ones."""
    jobs, consequences = jobs_in(steps), consequences or {}
    if len(jobs) == 1:
        return _outcome_of_job(steps, job, consequences)
    outcomes = (_outcome_of_job(job_steps, job, consequences) for job_steps in reversed(jobs))
    failed = list(
        islice((outcome for outcome in outcomes if outcome.verdict == "failed"), 2 * MAX_BLAMED)
    )
    # A job that only checks the others says less than they do.
    failed = [
        outcome for outcome in failed if not _relays_failure(outcome.blamed[0].step)
    ] or failed
    if not failed:
        return _outcome_of_job(steps, job, consequences)
    return failed[0]._replace(
        blamed=[step for outcome in failed for step in outcome.blamed][:MAX_BLAMED]
    )


def survived_steps(
    steps: Sequence[Step], outcome: LogOutcome, fatal: Sequence[FailedLogStep]
) -> list[FailedLogStep]:
    """Return the steps that failed before the `fatal` ones, or any steps if none was fatal."""
    if fatal:
        steps = [step for step in outcome.failed if step.first_line < fatal[0].step.first_line]
    lines_left = SURVIVED_LINES
    chosen: list[FailedLogStep] = []
    for step in sorted(steps, key=lambda step: (not step.failed, -step.first_line)):
        size = sum(piece.lines for piece in step.pieces)
        is_wanted = not step.is_post and (not step.failed or len(chosen) < MAX_SURVIVED)
        if is_wanted and (size <= lines_left or step is outcome.blamed[0].step):
            chosen.append(FailedLogStep(step, None, step.first_line))
            lines_left -= size
    return sorted(chosen, key=lambda survived: survived.first_line)


def _outcome_of_job(
    steps: Sequence[Step], job: Job | None, consequences: Consequences
) -> LogOutcome:
    failed = [step for step in steps if step.failed]
    suspects = [step for step in failed if consequences.get(step.first_line) != "survived"]
    fatal, rival = _first_not_survived(steps, suspects) if suspects else (None, None)
    fatal_by_workflow = _fatal_by_workflow(suspects, fatal, consequences)
    # For steps that overlapped, the log or the API has already said which of them failed.
    overlapping = [FailedLogStep(step, step.api, step.first_line) for step in steps if step.api]
    blamed = [*overlapping, *(_blamed_by_api(steps, job) if job else ())]
    blamed.sort(key=lambda failure: failure.first_line)
    guessed = not blamed
    if blamed:
        rival = None
    elif fatal:
        named = next((api for api in job.steps if api.stopped), None) if job else None
        first, *others = fatal_by_workflow or [fatal]
        blamed = [FailedLogStep(first, named, first.first_line)]
        blamed += [FailedLogStep(step, None, step.first_line) for step in others]
        if fatal_by_workflow:
            rival = None
    if blamed and not overlapping and _relays_failure(blamed[0].step):
        # This step only relays the failure of an earlier step that had continue-on-error.
        earlier = [step for step in failed if step.first_line < blamed[0].step.first_line]
        blamed = [FailedLogStep(step, None, step.first_line) for step in earlier[-1:]] or blamed
    certain = bool(blamed)
    blamed = blamed or [
        FailedLogStep(step, None, step.first_line) for step in _last_working_step(steps)
    ]
    verdict = _final_verdict(steps)
    if overlapping or fatal_by_workflow:
        verdict = "failed"
    elif fatal and verdict != "failed":
        verdict = "unknown" if _went_on(steps, suspects[-1]) else "failed"
    gate = certain and is_gate(steps, blamed[0].step)
    went_on = certain and guessed and verdict == "unknown"
    return LogOutcome(verdict, blamed, certain, failed, gate, rival, went_on)


def _fatal_by_workflow(
    failed: Sequence[Step], guess: Step | None, consequences: Consequences
) -> list[Step]:
    """Return the steps that failed the job, or none unless the workflow shows one to be fatal.

    `guess` counts as fatal too if the workflow says nothing about it.
    """
    if not any(consequences.get(step.first_line) == "fatal" for step in failed):
        return []
    first, *later = [
        step
        for step in failed
        if consequences.get(step.first_line) == "fatal"
        or (step is guess and step.first_line not in consequences)
    ]
    # An action that uploads or reports fails only because the first step's output is missing.
    independent = (step for step in later if step.runs_script or purpose_of(step) != "aftermath")
    return [first, *(step for step in independent if not _relays_failure(step))][:MAX_BLAMED]


def _relays_failure(step: Step) -> bool:
    """Whether a step runs no program, and fails because something else did.

    The runner fills in `steps.ID.outcome` and `needs.ID.result` before it echoes a script.
    """
    return only_decides(step) if "failure" in step.command else only_exits(step)


def _first_not_survived(steps: Sequence[Step], failed: Sequence[Step]) -> tuple[Step, Step | None]:
    """Return the first failure after which no work was done, and a later one that may be fatal."""
    if failed[0].header[:1] and failed[0].header[0].startswith("$ "):
        return failed[0], None  # Travis runs every command of `script`, whatever came before.
    before_last = [step for step in steps if step.first_line <= failed[-1].first_line]
    work = (step for step in reversed(before_last) if purpose_of(step) == "work")
    last_work = next(work, steps[0])
    fatal, *later = [step for step in failed if step.first_line >= last_work.first_line]
    rivals = (step for step in later if purpose_of(step) == "unclear" and not _relays_failure(step))
    return fatal, next(rivals, None)


def _went_on(steps: Sequence[Step], failed: Step) -> bool:
    """Return whether more happened after the failure than `if: always()` would account for."""
    after = [(step, purpose_of(step)) for step in steps if step.first_line > failed.first_line]
    busy = [step for step, purpose in after if purpose != "aftermath"]
    endings = (text.strip() for step in busy[:3] for _, text in step.output[-ENDING_LINES:])
    work = sum(purpose == "work" for _, purpose in after)
    return work > 1 or (work > 0 and len(busy) > ALWAYS_STEPS) or any(map(reports_success, endings))


def _last_working_step(steps: Sequence[Step]) -> list[Step]:
    """Return the last step that did real work. It is blamed when no step says that it failed."""
    if scripts := [step for step in steps if step.name in _GITLAB_SCRIPTS]:
        return scripts[-1:]
    ordinary = [step for step in steps if not step.is_post] or list(steps)
    start = len(ordinary) - 1
    while start > max(len(ordinary) - 8, 0) and purpose_of(ordinary[start]) == "aftermath":
        start -= 1
    return [ordinary[start]]


def _final_verdict(steps: Sequence[Step]) -> Verdict:
    last = steps[-1]
    texts = [*last.header[:1], *(text for _, text in last.rows[-ENDING_LINES:])]
    verdicts = (verdict for verdict, ending in _ENDINGS.items() if any(map(ending.match, texts)))
    return next(verdicts, "unknown")


def _blamed_by_api(steps: Sequence[Step], job: Job) -> list[FailedLogStep]:
    """Return the log's steps that match the API's stopped steps by their times.

    The API's times are whole seconds, so several of the log's steps can fit one of its own.
    """
    blamed: list[FailedLogStep] = []
    overlapping = [step for step in steps if step.api]
    overlap_end = max(
        (as_log_time(step.api.completed_at) for step in overlapping if step.api), default=""
    )
    overlap_start = min((step.started for step in overlapping), default="")
    for api in (api for api in job.steps if api.stopped):
        start, end = as_log_time(api.started_at), as_log_time(api.completed_at)
        if not start or (start < overlap_end and end >= overlap_start):
            continue
        last_blamed_line = blamed[-1].step.first_line if blamed else 0
        in_time = [
            step
            for step in steps
            if step.first_line > last_blamed_line
            if not step.api and start <= step.started <= (end or NO_END_TIME)
        ]
        earlier_in_same_second = sum(
            as_log_time(other.started_at) == start and other.conclusion != "skipped"
            for other in job.steps
            if other.number < api.number
        )
        candidates = in_time[min(earlier_in_same_second, len(in_time) - 1) :]
        failed = [step for step in candidates if step.failed]
        if not failed:
            failed = [step for step in in_time if step.failed]
        # The failure is the last thing that the step prints; a later one has its own API step.
        ended_in_time = [step for step in failed if step.ended >= as_log_time(end, -1)]
        if ended_in_time:
            chosen = ended_in_time[0]
        elif failed:
            chosen = failed[-1]
        elif candidates and not overlapping:
            # Where steps overlapped, a step that printed no failure is a `wait` step, which only
            # fails with the steps that it waited for.
            chosen = max(candidates, key=lambda step: len(step.output))
        else:
            continue
        first_line = chosen.first_line
        if chosen.header:
            first_line = min(candidates[0].first_line, first_line)
        blamed.append(FailedLogStep(chosen, api, first_line))
    return blamed[:MAX_BLAMED]
