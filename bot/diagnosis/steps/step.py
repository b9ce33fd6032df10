"""A log's steps: what each ran, what it printed, and whether it says that it failed."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from bot.diagnosis.patterns import BytesPattern, Pattern, lazy_re
from bot.diagnosis.read.cleaning import gh_names, text_lines, time_of_line
from bot.diagnosis.read.dialects import ACTIONS, GITLAB, TRAVIS, Dialect
from bot.diagnosis.read.reader import Log
from bot.diagnosis.read.retention import KeptStep, LogPiece
from bot.diagnosis.steps.job import NO_END_TIME, Job, JobStep, as_log_time

Rows = Sequence[tuple[int, str]]

HEADER_BYTES = 64 << 10
RUN_PREFIX = "##[group]Run "
_POST_TITLES = ("Post job cleanup.", "Cleaning up orphan processes")
_ACTION = Pattern(r"^(?:[\w.-]+/[\w./-]+@\S+|\.{1,2}/\S*|docker://\S+)$")
RUNNER_FAILURE = Pattern(
    r"^##\[error\](?:Process completed with exit code|The (?:action|operation|runner|process) "
    r"|A task was|An error occurred trying to start|.* exited with code|The template is not valid)"
)
_TRAVIS_END = Pattern(r'.*" (?:failed and )?exited with [1-9]\d*(?: during [\w ]*)?\.\s*$')
_EXIT_CODE = "##[error]Process completed with exit code"
_CLOSING_LINES = (_EXIT_CODE, "Complete job name: ")
_NOT_OUTPUT = ("##[debug]", "[Pipeline] ")
_HEADLESS_START = BytesPattern(
    rb"Z (?:##\[group\](?:Checking docker version|Build container for action|Pull down action)"
    rb"|##\[error\](?:Can't find 'action\.yml'|The template is not valid)|Print service container)"
)
"""Matches the start of the steps that the runner adds for containers, or could not start."""
_SHELL = lazy_re(rb"\n\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z shell: [/\w]")
_GITLAB_SECTION = Pattern(r"section_start:\d+:([\w.-]+)")


class TimedRow(NamedTuple):
    """A line of the log with its number, its time and its raw bytes."""

    number: int
    text: str
    time: str
    """A line without a timestamp has the time of the line before it."""
    data: bytes


class Step:
    """One step of the log. A composite action's children are steps here too."""

    def __init__(
        self, pieces: list[LogPiece], dialect: Dialect, lines: range, suspect: bool
    ) -> None:
        self.first_line, self.last_line = lines.start, lines.stop - 1
        self.suspect = suspect
        self.pieces = pieces
        self.api: JobStep | None = None
        """The API's step, set only if this step failed the job while others were running.

        Its number is 0 if only the log says that the step failed.
        """
        self.foreign_lines: Sequence[int] = ()
        """The numbers of the lines within this step's range that other steps wrote."""
        self._dialect = dialect
        self._top = self.pieces[0].data if self.pieces else b""
        self.title = _text_of(self._top[: self._top.find(b"\n") + 1])
        self.job, self._gh_name = gh_names(self._top)

    @property
    def ends_job(self) -> bool:
        return self.title.startswith(_POST_TITLES[1])

    @property
    def is_post(self) -> bool:
        """Whether this is the runner's own cleanup, or an action's post step."""
        return self.title.startswith(_POST_TITLES)

    @property
    def name(self) -> str | None:
        """The name as far as the log gives it. GitHub calls an unnamed step `Run COMMAND`."""
        if self._dialect is GITLAB:
            section = _GITLAB_SECTION.search(self._top[:500].decode(errors="replace"))
            return section[1] if section else None
        if self._gh_name:
            return self._gh_name
        for prefix, shown in ((RUN_PREFIX, "Run "), ("$ ", ""), ("##[section]Starting: ", "")):
            if self.title.startswith(prefix) and (prefix != "$ " or self._dialect is TRAVIS):
                return shown + self.title.removeprefix(prefix).strip()
        return self.title.rstrip(".") if self.is_post else None

    @cached_property
    def header(self) -> list[str]:
        """The echoed script or action, with its inputs and environment."""
        if not self.title.startswith(RUN_PREFIX):
            return [self.title] if self.is_post or self.title.startswith("$ ") else []
        marker = self._top.find(b"##[endgroup]", 0, HEADER_BYTES)
        end = self._top.find(b"\n", marker) + 1 if marker > 0 else len(self._top)
        return [text.rstrip() for _, text in text_lines([LogPiece(1, self._top[:end], 0)])]

    @cached_property
    def runs_script(self) -> bool:
        # For most steps nothing else is needed, so the raw bytes are searched before cleaning.
        marker = self._top.find(b"##[endgroup]", 0, HEADER_BYTES)
        if marker > 0 and self.title.startswith(RUN_PREFIX) and _SHELL.search(self._top, 0, marker):
            return True
        return any(text.startswith("shell: ") for text in self.header)

    @cached_property
    def command(self) -> str:
        """The script, or the action's name, without comments, inputs or environment."""
        if not self.runs_script:
            return self.title.removeprefix(RUN_PREFIX).removeprefix("$ ") if self.header else ""
        end = next(index for index, text in enumerate(self.header) if text.startswith("shell: "))
        return "\n".join(text for text in self.header[1:end] if not text.lstrip().startswith("#"))

    @property
    def is_genuine(self) -> bool:
        """Whether this is a real step, and not a job's output that looks like the start of one."""
        if self._dialect is not ACTIONS or self.is_post:
            return True
        if not self.title.startswith(RUN_PREFIX):
            return self.title.startswith("##[section]")
        name = self.title.removeprefix(RUN_PREFIX).strip()
        action = "/" in name and _ACTION.match(name)
        return bool(action) or self.runs_script or "with:" in self.header[1:2]

    @cached_property
    def output(self) -> Rows:
        """What the step printed, up to the line in which the CI system closes it."""
        rows = self.rows[len(self.header) :]
        closings = []
        if self.suspect:
            closings = [
                index + 1
                for index, (_, text) in enumerate(rows)
                if "exit" in text and self._closes(text)
            ]
        # An earlier closing line ended another step, after which this step's header is missing.
        start, end = [0, *closings][-2:] if closings else (0, len(rows))
        return [row for row in rows[start:end] if not row[1].startswith(_NOT_OUTPUT)]

    @cached_property
    def rows(self) -> Rows:
        return list(text_lines(self.pieces))

    @cached_property
    def failed(self) -> bool:
        """Whether the CI system says that the step failed. The job may have gone on even so."""
        if not self.suspect:
            return False
        if self._dialect is TRAVIS:
            return any(self._closes(text) for _, text in self.output[-1:])
        errors = [text for text in self._marked_lines() if text.startswith("##[error]")]
        # A problem matcher marks the lines of scripts that pass too, but the runner always
        # reports a script's exit code. An action reports its failure in words of its own.
        return any(map(RUNNER_FAILURE.match, errors)) if self.runs_script else bool(errors)

    @property
    def started(self) -> str:
        return time_of_line(self._top)

    @property
    def ended(self) -> str:
        """The time of the step's last line that has one."""
        lines = (line for piece in self.pieces[-1:] for line in piece.data.rsplit(b"\n", 200)[::-1])
        return next(filter(None, map(time_of_line, lines)), "")

    @property
    def skipped_lines(self) -> int:
        """How many lines were searched for errors, but not kept."""
        return self.last_line - self.first_line + 1 - len(self.rows) - len(self.foreign_lines)

    def raw_lines(self) -> dict[int, bytes]:
        """Return the kept lines by their numbers, as raw bytes."""
        lines = (enumerate(piece.data.split(b"\n")[:-1], piece.first_line) for piece in self.pieces)
        return {number: line for piece in lines for number, line in piece}

    def timed_rows(self) -> Iterator[TimedRow]:
        data, time = self.raw_lines(), ""
        for number, text in self.rows:
            time = time_of_line(data[number]) or time
            yield TimedRow(number, text, time, data[number] + b"\n")

    def with_rows(
        self, rows: list[TimedRow], among: Sequence[int] = (), api: JobStep | None = None
    ) -> "Step":
        """Return a step of the same log that consists of `rows`.

        `among` holds the sorted line numbers of all the steps whose output is interleaved with it.
        """
        pieces = []
        for _, run in groupby(enumerate(rows), lambda pair: pair[1].number - pair[0]):
            consecutive = [row for _, row in run]
            data = b"".join(row.data for row in consecutive)
            pieces.append(LogPiece(consecutive[0].number, data, len(consecutive)))
        lines = range(rows[0].number, rows[-1].number + 1)
        step = Step(pieces, self._dialect, lines, any(b"##[error]" in row.data for row in rows))
        between = among[bisect_left(among, lines.start) : bisect_left(among, lines.stop)]
        step.api, step.foreign_lines = api, sorted(set(between) - {row.number for row in rows})
        return step

    def absorb(self, following: "Step") -> None:
        self.pieces += following.pieces
        self.last_line = following.last_line
        self.suspect |= following.suspect

    def _closes(self, text: str) -> bool:
        """Return whether the CI system ends a failed step with this line."""
        if text.startswith('ERROR: "'):  # npm-run-all uses Travis's words.
            return False
        if self._dialect is TRAVIS:
            return bool(_TRAVIS_END.match(text))
        return text.startswith(_EXIT_CODE)

    def _marked_lines(self) -> list[str]:
        """Return the last lines with `##[error]`, without cleaning the whole step."""
        lines: list[str] = []
        for piece in reversed(self.pieces):
            data, end = piece.data, len(piece.data)
            while len(lines) < 20 and (position := data.rfind(b"##[error]", 0, end)) >= 0:
                end = data.rfind(b"\n", 0, position) + 1
                lines.append(_text_of(data[end : data.find(b"\n", position) + 1]))
        return lines


def steps_of(log: Log, job: Job | None = None) -> list[Step]:
    steps: list[Step] = []
    grown: set[Step] = set()
    parts = [
        Step(kept.pieces(), log.dialect, range(kept.first_line, kept.last_line + 1), kept.suspect)
        for kept in log.steps
    ]
    for step, following in pairwise([*parts, parts[-1]]):
        if steps and not step.is_genuine and not _start_together(step, following):
            steps[-1].absorb(step)
            grown.add(steps[-1])
        else:
            steps.append(step)
    for step in grown:
        whole = KeptStep(step.first_line, log.steps[0].searches)
        for piece in step.pieces:
            whole.add_piece(piece)
        step.pieces = whole.pieces()
    suspect_starts = [step.started for step in steps if step.suspect]
    stopped = [api for api in job.steps if api.stopped] if job else []
    spans = [
        (as_log_time(api.started_at), as_log_time(api.completed_at) or NO_END_TIME)
        for api in stopped
    ]
    unmatched_starts = [
        start for start, end in spans if not any(start <= time <= end for time in suspect_starts)
    ]
    return [part for step in steps for part in _split_off_headless(step, unmatched_starts)]


def _start_together(step: Step, following: Step) -> bool:
    """Return whether the two steps ran in parallel, and printed their headers into each other."""
    if step.started != following.started or step.suspect or "##[endgroup]" in step.header:
        return False
    top = following.pieces[0].data
    return step is not following and top.count(b"Z ##[endgroup]") > top.count(b"Z ##[group]")


def _split_off_headless(step: Step, starts: list[str]) -> list[Step]:
    """Split off the steps that print no header, by their first words or else by the API's times.

    `starts` are the start times of the API's stopped steps that match no step of the log.
    """
    starts = [start for start in starts if step.started < start <= step.ended]
    if not step.suspect:
        return [step]
    if not starts and not any(_HEADLESS_START.search(piece.data) for piece in step.pieces):
        return [step]
    rows = list(step.timed_rows())
    openings = [index for index, row in enumerate(rows) if _HEADLESS_START.search(row.data)]
    # Each group starts a step. Of the other openings only the first does, because one step prints
    # the logs of all services, or every error in a template.
    cuts = {index for index in openings if rows[index].text.startswith("##[group]")}
    cuts.update([index for index in openings if index not in cuts][:1])
    for start in starts:
        near_start = [
            index for index, row in enumerate(rows) if start <= row.time <= as_log_time(start, 1)
        ]
        after_closings = [
            index + 1
            for index in near_start
            if rows[index].time == start and rows[index].text.startswith(_CLOSING_LINES)
        ]
        if cuts.isdisjoint(near_start):
            cuts.add(max(after_closings, default=bisect_left([row.time for row in rows], start)))
    edges = pairwise(sorted({0, *cuts, len(rows)}))
    return [step.with_rows(rows[start:end]) for start, end in edges]


def _text_of(line: bytes) -> str:
    return next(text_lines([LogPiece(1, line, 1)]), (0, ""))[1].rstrip()
