"""Give parallel and background steps their own lines, which the runner writes into one log.

No line says which step wrote it. But a step closes at the time that the API gives, most tools
report just before they exit, and a report names files in the language of its command.
The runner's own messages are those of its BackgroundStepCoordinator.cs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.signs import any_pattern, sign_table
from bot.diagnosis.steps.job import Job, JobStep, second
from bot.diagnosis.steps.step import RUNNER_FAILURE, Row, Step

MAX_OVERLAPPING = 30
_CONTROL = ("Waiting for ", "Cancelling ", "Finished waiting ", "Finished cancelling ")
_RESULT = Pattern(r"  (.+): (Succeeded|Failed|Canceled|Skipped|Unknown)\s*$")


@dataclass(eq=False)
class _Member:
    api: JobStep
    step: Step | None
    guilty: bool
    first: int = 0
    last: int = 0
    closes: bool = False
    """It failed, whether or not the job minded."""

    def __post_init__(self) -> None:
        self.first = self.step.first_line if self.step else self.first
        self.end = second(self.api.completed_at)
        self.speaks = _languages(self.step.command if self.step else "")


def untangled(steps: list[Step], job: Job | None) -> list[Step]:
    """Steps that overlapped hold only their own lines. Those that failed the job have an `api`."""
    results, control = _results(steps)
    members = (
        _by_api(steps, job, results) if job and job.steps else _by_log(steps, results, control)
    )
    if not any(one.guilty for one in members):
        return steps
    first = min(one.first for one in members)
    until = max(one.end for one in members if one.guilty)
    shared = [one for one in steps if one.first_line >= first and one.started <= (until or "9")]
    shared = [one for one in shared if until or one.first_line <= max(control, default=0)]
    homes = {row: step for step in shared if not step.post for row in step.timed_rows()}
    output = [row for row in homes if row.number >= homes[row].first_line + len(homes[row].header)]
    output = [row for row in output if row.number not in control]
    _find_ends(members, output)
    dealt = _dealt(members, output)
    own: dict[Step | _Member, list[Row]] = {step: [] for step in homes.values()}
    for row, home in homes.items():
        if row.number not in control:
            own.setdefault(dealt[row].step or dealt[row] if row in dealt else home, []).append(row)
    apis = {one.step or one: one.api for one in members if one.guilty}
    numbers = [row.number for row in homes]
    parts = [steps[0].of_rows(rows, numbers, apis.get(key)) for key, rows in own.items() if rows]
    return sorted([*(one for one in steps if one not in own), *parts], key=lambda s: s.first_line)


def _results(steps: Sequence[Step]) -> tuple[dict[str, str], set[int]]:
    """How the awaited steps ended, and the lines about that. A `cancel` step leaves "Stopped"."""
    results: dict[str, str] = {}
    lines: set[int] = set()
    control = ""
    for step in steps:
        awaits = any(b"background step(s)" in piece.data for piece in step.pieces)
        for number, text in step.rows if awaits else ():
            if text.startswith(_CONTROL) and "background step(s)" in text:
                control = text
            elif number - 1 in lines and (found := _RESULT.match(text)):
                stopped = found[2] == "Canceled" and "cancelling" in control
                results[found[1]] = "Stopped" if stopped else found[2]
            else:
                continue
            lines.add(number)
    return results, lines


def _by_log(steps: list[Step], results: dict[str, str], control: set[int]) -> list[_Member]:
    """The steps that the last wait names. A parallel group's headers stand together before it."""
    names = list(results)[-MAX_OVERLAPPING:]
    failed = [name for name in names if results[name] == "Failed"]
    if not failed:
        return []
    before = [one for one in steps if one.first_line <= max(control)]
    group = [one for one in before if one.header][-len(names) :]
    known = len(group) == len(names) > 1 and second(group[0].started, 1) >= group[-1].started
    first = ([one for one in before if one.suspect][-len(failed) :] or before[-1:])[0].first_line
    members = [
        _Member(JobStep(number=0, name=name), group[at] if known else None, name in failed, first)
        for at, name in enumerate(names)
    ]
    # Without the API's times, nothing tells the steps of one language apart.
    alike = [[b.api.name for b in members if b.guilty and a.speaks == b.speaks] for a in members]
    for one, either in zip(members, alike, strict=True):
        one.api = replace(one.api, name=" or ".join(either))
    return members


def _by_api(steps: list[Step], job: Job, results: dict[str, str]) -> list[_Member]:
    """The steps that ran beside others, each with its header. A `wait` step has none."""
    free = [one for one in steps if one.header and not one.post]
    ran = [(api, second(api.started_at, 1), second(api.completed_at)) for api in job.steps[:300]]
    ran = [one for one in ran if one[1] and one[0].conclusion != "skipped"]
    beside = {api for a, b in combinations(ran, 2) if b[1] < a[2] for api in (a[0], b[0])}
    failed = any(api.conclusion == "failure" for api in job.steps)
    members = []
    for api, soon, _ in ran if beside or results else ():
        start = second(api.started_at)
        fitting = [one for one in free if start <= one.started <= soon]
        step = next((one for one in fitting if one.name == api.name), next(iter(fitting), None))
        if step and (api in beside or api.name in results):
            stopped = api.stopped and not failed and results.get(api.name) != "Stopped"
            members.append(_Member(api, step, api.conclusion == "failure" or stopped))
        free = [one for one in free if one is not step]
    return sorted(members, key=lambda one: not one.guilty)[:MAX_OVERLAPPING]


def _find_ends(members: list[_Member], rows: list[Row]) -> None:
    closings = [at for at, row in enumerate(rows) if RUNNER_FAILURE.match(row.text)]
    for before, at in reversed(list(zip([0, *closings], closings, strict=False))):
        row, said = rows[at], "\n".join(one.text for one in rows[max(before, at - 40) : at])
        languages = _languages(said)
        scores = {
            one: (one.guilty, one.end == row.time, len(one.speaks & languages))
            for one in reversed(members)
            if not one.last and one.first < row.number
            if second(one.api.completed_at, -1) <= row.time <= (one.end or "9")
        }
        if scores:
            max(scores, key=scores.__getitem__).last = row.number
    for one in members:
        one.closes = one.guilty or bool(one.last)
        one.last = one.last or max((row.number for row in rows if row.time <= one.end), default=0)


def _dealt(members: list[_Member], rows: list[Row]) -> dict[Row, _Member]:
    """A line is from the step that closes next, unless its language or its time says otherwise."""
    members = sorted(members, key=lambda one: (not one.closes, one.last))
    lasts = {one.last: one for one in members if one.closes}
    ends = {lasts[row.number]: second(row.time, -1) for row in rows if row.number in lasts}
    spoken = {row.time for row in rows if row.number not in lasts}
    silent = {one for one, end in ends.items() if spoken.isdisjoint((end, second(end, 1)))}
    dealt: dict[Row, _Member] = {}
    owner, time = None, ""
    for row in rows:
        running = [one for one in members if one.first < row.number <= one.last]
        if not running or running[0] not in ends:
            continue
        ending, languages = row.time >= ends[running[0]], _languages(row.text)
        speakers = [one for one in running if one.speaks & languages and (one.closes or not ending)]
        if row.number in lasts or (ending and not running[0].speaks):
            owner = running[0]
        elif speakers or owner not in running or row.time != time:
            choice = speakers or running
            owner = next((one for one in choice if one in silent and not ending), choice[0])
        dealt[row], time = owner or running[0], row.time
    return dealt


def _languages(text: str) -> set[int]:
    return set(_language_patterns().matching(text))


@cache
def _language_patterns() -> PatternSet:
    return PatternSet([any_pattern(sources) for sources in sign_table("language").values()])
