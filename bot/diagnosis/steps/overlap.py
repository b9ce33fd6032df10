"""Give parallel and background steps their own lines, which the runner writes into one log.

No line says which step wrote it. But a step closes at the time that the API gives, most tools
report just before they exit, and a report names files in the programming language of its command.
The runner's own messages are those of its BackgroundStepCoordinator.cs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.signs import any_pattern, sign_table
from bot.diagnosis.steps.job import NO_END_TIME, Job, JobStep, as_log_time
from bot.diagnosis.steps.step import RUNNER_FAILURE, Step, TimedRow

MAX_OVERLAPPING = 30
_CONTROL = ("Waiting for ", "Cancelling ", "Finished waiting ", "Finished cancelling ")
_RESULT = Pattern(r"  (.+): (Succeeded|Failed|Canceled|Skipped|Unknown)\s*$")


@dataclass(eq=False)
class _ConcurrentStep:
    """A step that ran at the same time as others."""

    api: JobStep
    step: Step | None
    """The log's step that has its header, if that is known."""
    failed_job: bool
    first_line: int = 0
    last_line: int = 0
    failed: bool = False
    """The step failed, whether or not that failed the job."""

    def __post_init__(self) -> None:
        if self.step:
            self.first_line = self.step.first_line
        self.end_time = as_log_time(self.api.completed_at)
        self.languages = _languages_in(self.step.command if self.step else "")


def separate_overlapping_steps(steps: list[Step], job: Job | None) -> list[Step]:
    """Return the steps, with those that overlapped holding only their own lines.

    An overlapping step that failed the job has its `api` set.
    """
    results, control_lines = _background_results(steps)
    if job and job.steps:
        members = _concurrent_by_api(steps, job, results)
    else:
        members = _concurrent_by_log(steps, results, control_lines)
    if not any(member.failed_job for member in members):
        return steps
    first_line = min(member.first_line for member in members)
    end_time = max(member.end_time for member in members if member.failed_job)
    shared = [
        step
        for step in steps
        if step.first_line >= first_line and step.started <= (end_time or NO_END_TIME)
    ]
    if not end_time:
        last_control_line = max(control_lines, default=0)
        shared = [step for step in shared if step.first_line <= last_control_line]
    printed_in = {row: step for step in shared if not step.is_post for row in step.timed_rows()}
    output = [
        row
        for row, step in printed_in.items()
        if row.number >= step.first_line + len(step.header) and row.number not in control_lines
    ]
    _set_last_lines(members, output)
    writers = _writers_of(members, output)
    rows_of: dict[Step | _ConcurrentStep, list[TimedRow]] = {
        step: [] for step in printed_in.values()
    }
    for row, step in printed_in.items():
        if row.number in control_lines:
            continue
        if writer := writers.get(row):
            rows_of.setdefault(writer.step or writer, []).append(row)
        else:
            rows_of[step].append(row)
    apis = {member.step or member: member.api for member in members if member.failed_job}
    numbers = [row.number for row in printed_in]
    separated = [
        steps[0].with_rows(rows, numbers, apis.get(owner))
        for owner, rows in rows_of.items()
        if rows
    ]
    untouched = [step for step in steps if step not in rows_of]
    return sorted([*untouched, *separated], key=lambda step: step.first_line)


def _background_results(steps: Sequence[Step]) -> tuple[dict[str, str], set[int]]:
    """Return the awaited steps' results by name, and the numbers of the runner's lines about them.

    The result of a step that a `cancel` step ended is "Stopped".
    """
    results: dict[str, str] = {}
    lines: set[int] = set()
    control_message = ""
    for step in steps:
        if not any(b"background step(s)" in piece.data for piece in step.pieces):
            continue
        for number, text in step.rows:
            if text.startswith(_CONTROL) and "background step(s)" in text:
                control_message = text
            elif number - 1 in lines and (match := _RESULT.match(text)):
                stopped = match[2] == "Canceled" and "cancelling" in control_message
                results[match[1]] = "Stopped" if stopped else match[2]
            else:
                continue
            lines.add(number)
    return results, lines


def _concurrent_by_log(
    steps: list[Step], results: dict[str, str], control_lines: set[int]
) -> list[_ConcurrentStep]:
    """Return the steps that the last wait names. A parallel group's headers come just before it."""
    names = list(results)[-MAX_OVERLAPPING:]
    failed = [name for name in names if results[name] == "Failed"]
    if not failed:
        return []
    before = [step for step in steps if step.first_line <= max(control_lines)]
    group = [step for step in before if step.header][-len(names) :]
    is_parallel_group = (
        len(group) == len(names) > 1 and as_log_time(group[0].started, 1) >= group[-1].started
    )
    suspects = [step for step in before if step.suspect][-len(failed) :]
    first_line = (suspects or before[-1:])[0].first_line
    members = [
        _ConcurrentStep(
            JobStep(number=0, name=name),
            group[index] if is_parallel_group else None,
            name in failed,
            first_line,
        )
        for index, name in enumerate(names)
    ]
    # Without the API's times, nothing tells the steps of one language apart, so each gets the
    # names of all that failed.
    possible_names = [
        [
            other.api.name
            for other in members
            if other.failed_job and other.languages == member.languages
        ]
        for member in members
    ]
    for member, alternatives in zip(members, possible_names, strict=True):
        member.api = replace(member.api, name=" or ".join(alternatives))
    return members


def _concurrent_by_api(
    steps: list[Step], job: Job, results: dict[str, str]
) -> list[_ConcurrentStep]:
    """Return the steps that ran beside others and have a header, which a `wait` step has not."""
    unmatched = [step for step in steps if step.header and not step.is_post]
    # The API's times are whole seconds, so a step may have started up to a second later.
    ran = [
        (api, latest_start, as_log_time(api.completed_at))
        for api in job.steps[:300]
        if (latest_start := as_log_time(api.started_at, 1)) and api.conclusion != "skipped"
    ]
    overlapping = {
        api
        for (earlier, _, earlier_end), (later, later_start, _) in combinations(ran, 2)
        if later_start < earlier_end
        for api in (earlier, later)
    }
    if not overlapping and not results:
        return []
    has_failure = any(api.conclusion == "failure" for api in job.steps)
    members = []
    for api, latest_start, _ in ran:
        start = as_log_time(api.started_at)
        in_time = [step for step in unmatched if start <= step.started <= latest_start]
        same_name = (step for step in in_time if step.name == api.name)
        matched = next(same_name, in_time[0] if in_time else None)
        if matched and (api in overlapping or api.name in results):
            stopped = api.stopped and not has_failure and results.get(api.name) != "Stopped"
            members.append(_ConcurrentStep(api, matched, api.conclusion == "failure" or stopped))
        unmatched = [step for step in unmatched if step is not matched]
    return sorted(members, key=lambda member: not member.failed_job)[:MAX_OVERLAPPING]


def _set_last_lines(members: list[_ConcurrentStep], rows: list[TimedRow]) -> None:
    """End each step at the runner's failure message that fits it best, or else at its end time."""
    closings = [index for index, row in enumerate(rows) if RUNNER_FAILURE.match(row.text)]
    for previous, index in reversed(list(zip([0, *closings], closings, strict=False))):
        closing = rows[index]
        report = "\n".join(row.text for row in rows[max(previous, index - 40) : index])
        languages = _languages_in(report)
        scores = {
            member: (
                member.failed_job,
                member.end_time == closing.time,
                len(member.languages & languages),
            )
            for member in reversed(members)
            if not member.last_line and member.first_line < closing.number
            if as_log_time(member.api.completed_at, -1) <= closing.time
            if closing.time <= (member.end_time or NO_END_TIME)
        }
        if scores:
            max(scores, key=scores.__getitem__).last_line = closing.number
    for member in members:
        member.failed = member.failed_job or bool(member.last_line)
        if not member.last_line:
            in_time = (row.number for row in rows if row.time <= member.end_time)
            member.last_line = max(in_time, default=0)


def _writers_of(
    members: list[_ConcurrentStep], rows: list[TimedRow]
) -> dict[TimedRow, _ConcurrentStep]:
    """Give each line to the step that fails next, unless its language or time says otherwise."""
    members = sorted(members, key=lambda member: (not member.failed, member.last_line))
    closed_by = {member.last_line: member for member in members if member.failed}
    # A step's last two seconds begin at this time.
    ending_from = {
        closed_by[row.number]: as_log_time(row.time, -1) for row in rows if row.number in closed_by
    }
    output_times = {row.time for row in rows if row.number not in closed_by}
    # These steps printed nothing just before they failed, so their report came earlier.
    ended_silently = {
        member
        for member, since in ending_from.items()
        if output_times.isdisjoint((since, as_log_time(since, 1)))
    }
    writers: dict[TimedRow, _ConcurrentStep] = {}
    writer, previous_time = None, ""
    for row in rows:
        running = [
            member for member in members if member.first_line < row.number <= member.last_line
        ]
        if not running or running[0] not in ending_from:
            continue
        next_to_fail = running[0]
        is_ending, languages = row.time >= ending_from[next_to_fail], _languages_in(row.text)
        same_language = [
            member
            for member in running
            if member.languages & languages and (member.failed or not is_ending)
        ]
        if row.number in closed_by or (is_ending and not next_to_fail.languages):
            writer = next_to_fail
        elif same_language or writer not in running or row.time != previous_time:
            candidates = same_language or running
            silent = (member for member in candidates if member in ended_silently)
            writer = candidates[0] if is_ending else next(silent, candidates[0])
        writers[row], previous_time = writer or next_to_fail, row.time
    return writers


def _languages_in(text: str) -> set[int]:
    return set(_language_patterns().matching(text))


@cache
def _language_patterns() -> PatternSet:
    return PatternSet([any_pattern(sources) for sources in sign_table("language").values()])
