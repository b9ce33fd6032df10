"""Read a log of any size in chunks, keeping its step boundaries and a bounded part of its text.

Python cannot afford a call per line of a gigabyte, so nothing here looks at single lines.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.errors import LogTooLargeError
from bot.diagnosis.patterns import Pattern, PatternBudget, ProjectBytesPattern
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.read.decoding import Decoder
from bot.diagnosis.read.dialects import ACTIONS, Dialect, dialect_of
from bot.diagnosis.read.retention import HUGE_BYTES, PIECE_BYTES, STRONG_ERROR, KeptStep
from bot.diagnosis.read.variables import variables_in
from bot.diagnosis.redaction import DeclaredSecrets

MAX_LOG_BYTES = 4 << 30
CHUNK_BYTES = 1 << 20
LINE_END_BYTES = 32 << 10
"""A line that is longer than a chunk is cut to this much of each end."""
QUIET_BYTES = 6 << 20
"""This much is kept of the latest steps that show no sign of failure."""
SUSPECT_BYTES = 8 << 20
"""This much is kept of the latest steps that may have failed. The first of them is always kept."""
HUGE_LOG_ROOM_BYTES = 3_500_000
"""Both limits above drop to this once the log is huge. It leaves room for one large step."""
MAX_STEPS = 1_500
STEPS_PER_CHUNK = 500

_ANCHOR = Pattern(r"\\Q.*?(?:\\E|$)|\\[pP]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|[$^]")
"""Matches escapes and classes too, so that a `^` or `$` inside them is passed over."""


class Log(NamedTuple):
    """What is kept of a log, for `diagnose`. It is not redacted: never store or print it.

    Its fields are private.
    """

    steps: Sequence[KeptStep]
    dialect: Dialect
    project: ProjectRules
    budget: PatternBudget
    declared: DeclaredSecrets

    def __repr__(self) -> str:
        return f"<Log of {self.steps[-1].last_line} lines>"


class LogReader:
    """Reads a log whose bytes are passed to `feed` in pieces of any size, followed by `finish`.

    Both calls are CPU-bound.
    """

    def __init__(self, project: ProjectRules | None = None, *, limit: int = MAX_LOG_BYTES) -> None:
        self._project = project or ProjectRules()
        self._limit = limit
        self._size = 0
        self._waiting = bytearray()
        self._open_line = b""
        self._read_bytes = 0
        self._decoder: Decoder | None = None
        self._dialect = ACTIONS
        # A repository's patterns are searched separately, so that a slow one cannot slow the
        # built-in search.
        project_pattern = "|".join(
            f"(?:{_unanchored(rule.pattern)})" for rule in self._project.rules
        )
        self._budget = PatternBudget()
        self._searches = [STRONG_ERROR]
        if project_pattern:
            self._searches.append(ProjectBytesPattern(project_pattern, self._budget))
        self._steps = [KeptStep(1, self._searches)]
        self._quiet = _RetentionBudget(QUIET_BYTES)
        self._suspect = _RetentionBudget(SUSPECT_BYTES)
        self._first_suspect: KeptStep | None = None

    def feed(self, chunk: bytes) -> None:
        """Read the log's next bytes. Raises LogTooLargeError or NotALogError."""
        self._size += len(chunk)
        if self._size > self._limit:
            raise too_large_error(self._limit)
        if not self._waiting and len(chunk) == CHUNK_BYTES:
            self._read(chunk, last=False)
            return
        # Chunks are cut at fixed offsets, so that the result does not depend on the pieces fed.
        view = memoryview(chunk)
        while len(view) >= (missing_bytes := CHUNK_BYTES - len(self._waiting)):
            self._read(bytes(self._waiting) + view[:missing_bytes], last=False)
            self._waiting.clear()
            view = view[missing_bytes:]
        self._waiting += view

    def finish(self) -> Log:
        """Read the remaining bytes and return what is kept of the log. Raises NotALogError."""
        self._read(bytes(self._waiting), last=True)
        self._waiting.clear()
        declared = DeclaredSecrets(variables_in(self._steps))
        steps = _thin_middle_suspects(self._steps) if self._size > HUGE_BYTES else self._steps
        return Log(steps, self._dialect, self._project, self._budget, declared)

    def _read(self, chunk: bytes, *, last: bool) -> None:
        self._read_bytes += len(chunk)
        if self._read_bytes > HUGE_BYTES:
            self._quiet.limit = self._suspect.limit = HUGE_LOG_ROOM_BYTES
        is_first = self._decoder is None
        self._decoder = self._decoder or Decoder(chunk, whole=last)
        data = self._decoder.convert(chunk, last=last)
        if is_first:
            self._dialect = dialect_of(data)
        ending = data or self._open_line
        if last and ending and not ending.endswith(b"\n"):
            data += b"\n"
        # The last chunk's unfinished line is joined only to the first piece of this chunk, because
        # copying the whole chunk is slow.
        start = 0
        if self._open_line:
            start = data.find(b"\n", max(PIECE_BYTES - len(self._open_line), 0)) + 1 or len(data)
            self._read_lines(self._open_line + data[:start], 0)
        if start < len(data):
            self._read_lines(data, start)

    def _read_lines(self, data: bytes, start: int) -> None:
        whole_lines = data.rfind(b"\n") + 1
        self._open_line = data[whole_lines:]
        if len(self._open_line) > 2 * LINE_END_BYTES:
            first, last = self._open_line[:LINE_END_BYTES], self._open_line[-LINE_END_BYTES:]
            self._open_line = first + b" ... " + last
        self._split_into_steps(data, start, whole_lines)

    def _split_into_steps(self, data: bytes, start: int, end: int) -> None:
        starts = {
            data.rfind(b"\n", 0, match.start()) + 1
            for boundary in self._dialect.boundaries
            for match in islice(boundary.finditer(data, end, start), STEPS_PER_CHUNK)
        }
        for next_start in sorted(starts):
            self._add(data, start, next_start)
            self._begin_step()
            start = next_start
        self._add(data, start, end)

    def _add(self, data: bytes, start: int, end: int) -> None:
        step, failure = self._steps[-1], self._dialect.failure
        step.add(data, start, end)
        step.suspect = step.suspect or bool(failure and failure.search(data, start, end))

    def _begin_step(self) -> None:
        ended = self._steps[-1]
        if ended.last_line < ended.first_line:
            return
        ended.close()
        if ended.suspect and not self._first_suspect:
            self._first_suspect = ended
        elif ended.suspect:
            self._suspect.admit(ended)
        else:
            self._quiet.admit(ended)
        self._steps.append(KeptStep(ended.last_line + 1, self._searches))
        if len(self._steps) > MAX_STEPS:
            older, newer = self._steps[1 : MAX_STEPS // 2], self._steps[MAX_STEPS // 2 :]
            self._steps[1:] = [step for step in older if step is self._first_suspect] + newer


class _RetentionBudget:
    """Shrinks the oldest steps when the admitted steps together hold more than `limit` bytes."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._held = 0
        self._steps: deque[tuple[KeptStep, int]] = deque()

    def admit(self, step: KeptStep) -> None:
        size = step.size
        self._steps.append((step, size))
        self._held += size
        while len(self._steps) > 1 and (self._held > self.limit or len(self._steps) > MAX_STEPS):
            oldest, size = self._steps.popleft()
            self._held -= size
            oldest.shrink()


def _thin_middle_suspects(steps: Sequence[KeptStep]) -> list[KeptStep]:
    """Thin all suspect steps but the first and the last, since parsing takes ten times the size."""
    between = set([step for step in steps if step.suspect][1:-1])
    return [step.thinned() if step in between else step for step in steps]


def _unanchored(pattern: str) -> str:
    """Remove `^` and `$`: a rule is written for a bare line, but raw lines have prefixes."""
    return _ANCHOR.sub(lambda match: "(?:)" if match[0] in ("^", "$") else match[0], pattern)


def too_large_error(limit: int) -> LogTooLargeError:
    units = ((30, "GiB"), (20, "MiB"), (10, "KiB"), (0, "bytes"))
    shift, unit = next((shift, unit) for shift, unit in units if limit % (1 << shift) == 0)
    return LogTooLargeError(f"the log is larger than the limit of {limit >> shift:,} {unit}")


def read_log(source: bytes | Iterable[bytes], project: ProjectRules | None = None) -> Log:
    """Read a whole log, or its pieces, such as an open binary file. Raises DiagnosisError."""
    reader = LogReader(project)
    for chunk in [source] if isinstance(source, bytes | bytearray) else source:
        reader.feed(chunk)
    return reader.finish()
