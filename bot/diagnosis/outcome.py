"""Which steps failed the job, by the API's word if it is given, else the log's structure."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice, pairwise
from typing import NamedTuple

from bot.diagnosis.job import Job, JobStep
from bot.diagnosis.model import Verdict
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.steps import Step

_WORK = Pattern(
    r"(?m)/(?:setup-|checkout@|download-artifact|build-push)|\b(?:pip3?|apt(?:-get)?|brew) install"
    r"|(?:^|[\s/])(?:npm|npx|yarn|pnpm|bun|pytest|tox|nox|uv|poetry|make|cmake|ctest|ninja|cargo"
    r"|go|mvnw?|gradlew?|sbt|dotnet|msbuild|bundle|composer|mix|bazel|xcodebuild|swift|flutter)\s"
    r"|docker (?:build|run|exec)|(?:^|[\s/])(?:test|build)s?\.sh|^(?:pytest|tox|make)$"
)
"""What a job does while it is well."""
_AFTERMATH = Pattern(
    r"(?i)upload|report|coverage|codecov|coveralls|jacoco|sonar|summary|comment|notif|slack|cache"
    r"|clean|tear-?down|\bstop\b|\bdown\b|\blogs?\b|\bkill\b|prune|--stop|chown|stats"
)
"""What it does under `if: always()` or `if: failure()` too."""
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
_GATE = Pattern(
    r"alls-green|merge-gatekeeper|wait-for-status-checks|wait-on-check|\bNEEDS\w*:"
    r"|\bneeds\.[\w*-]+\.(?:result|outcome)|\"result\": ?\"(?:failure|cancelled)\""
    r"|[\"'](?:failure|cancelled)[\"'] (?:[!=]=?|-ne|-eq) |(?:\[|test) (?:failure|cancelled) [!=]"
)
"""The runner fills in `needs.*.result` before it echoes a script."""
_BLAMES_JOBS = Pattern(
    r"(?i)\b(?:jobs?|checks|builds|tests|dependenc\w+|workflows?|ci)\b"
    r".*(?:fail|cancel|not (?:pass|succ))"
)
_ONLY_PRINTS = Pattern(r"^(?:(?:echo|printf)\b.*\n?)+$|^actions/checkout@")
_ONLY_EXITS = Pattern(r"^(?:(?:echo|printf)\b.*\n)*(?:exit [1-9]\d*|false)\s*$")
_GITLAB_SCRIPTS = ("step_script", "build_script")
MAX_BLAMED = 3
GATE_STEPS = 4
"""A job that only checks other jobs has hardly any steps."""


class Blamed(NamedTuple):
    step: Step
    api: JobStep | None = None
    first_line: int = 0
    """Where the API's step begins in the log: a composite action begins before its child."""


class Outcome(NamedTuple):
    verdict: Verdict
    """What the log's structure alone says."""
    blamed: list[Blamed]
    """The steps that failed the job if it failed, the likeliest first."""
    certain: bool
    """The CI system named these steps; they are no guess."""
    survived: list[Step]
    gate: bool


def outcome_of(steps: Sequence[Step], job: Job | None) -> Outcome:
    """Of a file with several jobs, as `gh run view --log` writes, that of the last failed ones."""
    jobs = [[steps[0]]]
    for before, step in pairwise(steps):
        if before.ends_job or before.job != step.job:
            jobs.append([])
        jobs[-1].append(step)
    outcomes = (_outcome_of_job(own, job) for own in reversed(jobs))
    failed = list(islice((one for one in outcomes if one.verdict == "failed"), MAX_BLAMED))
    if not failed:
        return _outcome_of_job(steps, job)
    return failed[0]._replace(blamed=[step for one in failed for step in one.blamed][:MAX_BLAMED])


def _outcome_of_job(steps: Sequence[Step], job: Job | None) -> Outcome:
    failed = [step for step in steps if step.failed]
    fatal = _first_not_survived(steps, failed)
    blamed = _blamed_by_api(steps, job) if job else []
    if not blamed and fatal:
        named = next(iter(_failed_api_steps(job)), None) if job else None
        blamed = [Blamed(fatal, named, fatal.first_line)]
    if blamed and _ONLY_EXITS.match(blamed[0].step.command):
        # `exit 1` passes on the failure of an earlier step that had continue-on-error.
        earlier = [step for step in failed if step.first_line < blamed[0].step.first_line]
        blamed = [Blamed(step, None, step.first_line) for step in earlier[-1:]] or blamed
    certain = bool(blamed)
    blamed = blamed or [Blamed(step, None, step.first_line) for step in _last_working(steps)]
    verdict = _ending(steps)
    if fatal and verdict != "failed":
        verdict = "unknown" if _work_after(steps, fatal) > 1 else "failed"
    survived = [step for step in failed if step.first_line < blamed[0].step.first_line]
    return Outcome(verdict, blamed, certain, survived, certain and _is_gate(steps, blamed[0].step))


def _first_not_survived(steps: Sequence[Step], failed: Sequence[Step]) -> Step | None:
    """After a fatal failure only the steps that tidy up and report still run."""
    if not failed:
        return None
    if any(text.startswith("$ ") for text in failed[0].header[:1]):
        return failed[0]  # Travis runs every command of `script`, whatever came before.
    last_work = next((step for step in reversed(steps) if _is_work(step)), steps[0])
    late = (step for step in failed if step.first_line >= last_work.first_line)
    fatal = next(late, failed[-1])
    earlier = [step for step in failed if step.first_line < fatal.first_line]
    # A step that reports on, or tidies after, a failure tends to fail because of it.
    if earlier and (fatal.post or _AFTERMATH.search(fatal.command)):
        return earlier[-1] if _work_after(steps, earlier[-1]) < 3 else fatal
    return fatal


def _is_work(step: Step) -> bool:
    command = step.command
    return bool(_WORK.search(command)) and (len(command) > 600 or not _AFTERMATH.search(command))


def _work_after(steps: Sequence[Step], failed: Step) -> int:
    return sum(_is_work(step) for step in steps if step.first_line > failed.first_line)


def _last_working(steps: Sequence[Step]) -> list[Step]:
    """Where to look when no step says that it failed: from the last real work on."""
    if scripts := [step for step in steps if step.name in _GITLAB_SCRIPTS]:
        return scripts[-1:]
    ordinary = [step for step in steps if not step.post] or list(steps)
    start = len(ordinary) - 1
    while start > max(len(ordinary) - 8, 0) and _AFTERMATH.search(ordinary[start].command):
        start -= 1
    return [ordinary[start]]


def _ending(steps: Sequence[Step]) -> Verdict:
    last = steps[-1]
    texts = [*last.header[:1], *(text for _, text in last.rows[-25:])]
    said = (verdict for verdict, ending in _ENDINGS.items() if any(map(ending.match, texts)))
    return next(said, "unknown")


def _is_gate(steps: Sequence[Step], step: Step) -> bool:
    ordinary = [one for one in steps[1:] if not one.post]
    if len(ordinary) > GATE_STEPS or len(step.output) > 200:
        return False
    if any(_WORK.search(one.command) and "/checkout@" not in one.command for one in ordinary):
        return False
    # A bare exit says nothing of its own only where the job has done nothing else.
    alone = all(one is step or _ONLY_PRINTS.match(one.command) for one in ordinary)
    if alone and _ONLY_EXITS.match(step.command):
        return "\n" not in step.command.strip() or bool(_BLAMES_JOBS.search(step.command))
    return bool(_GATE.search("\n".join(step.header)))


def _failed_api_steps(job: Job) -> list[JobStep]:
    return [step for step in job.steps if step.conclusion in ("failure", "cancelled", "timed_out")]


def _blamed_by_api(steps: Sequence[Step], job: Job) -> list[Blamed]:
    """The API's times are whole seconds, so several of the log's steps can fit one of its own."""
    blamed: list[Blamed] = []
    for api in _failed_api_steps(job):
        start, end = _second(api.started_at), _second(api.completed_at)
        if not start:
            continue
        taken = blamed[-1].step.first_line if blamed else 0
        within = [
            step
            for step in steps
            if step.first_line > taken and start <= (step.started or "") <= (end or "9")
        ]
        before = sum(
            _second(other.started_at) == start and other.conclusion != "skipped"
            for other in job.steps
            if other.number < api.number
        )
        own = within[min(before, len(within) - 1) :]
        # The failure is the last thing that the step prints; a later one has its own API step.
        fitting = [step for step in own if step.failed] or [one for one in within if one.failed]
        ended = [step for step in fitting if (step.ended or "") >= _second_before(end)]
        if found := ended or fitting[-1:] or sorted(own, key=lambda one: -len(one.output)):
            blamed.append(Blamed(found[0], api, min(own[0].first_line, found[0].first_line)))
    return blamed[:MAX_BLAMED]


def _second(time: str | None, shift: int = 0) -> str:
    try:
        moment = datetime.fromisoformat(time or "")
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return datetime.fromtimestamp(moment.timestamp() + shift, UTC).isoformat()[:19]
    except (ValueError, OverflowError, OSError):
        return ""


def _second_before(time: str) -> str:
    return _second(time, -1)
