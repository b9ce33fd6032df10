"""Read a log of any size in chunks, keeping its step boundaries and a bounded part of its text.

Python cannot afford a call per line of a gigabyte, so nothing here looks at single lines.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.errors import LogTooLargeError
from bot.diagnosis.patterns import Budget, OwnBytesPattern, Pattern
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.read.decoding import Decoder
from bot.diagnosis.read.dialects import ACTIONS, Dialect, dialect_of
from bot.diagnosis.read.retention import HUGE_BYTES, PIECE_BYTES, STRONG_ERROR, KeptStep
from bot.diagnosis.read.variables import variables_in
from bot.diagnosis.redaction import DeclaredSecrets

MAX_LOG_BYTES = 4 << 30
CHUNK_BYTES = 1 << 20
LINE_END_BYTES = 32 << 10
"""Of a line that is longer than a chunk, this much of each end is kept."""
QUIET_BYTES = 6 << 20
"""Kept of the latest steps that show no sign of failure."""
SUSPECT_BYTES = 8 << 20
"""Kept of the latest steps that do. The first such step is always kept."""
HUGE_LOG_ROOM_BYTES = 3_500_000
"""Kept of each kind once the log is huge. That is room for one large step."""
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
    budget: Budget
    declared: DeclaredSecrets

    def __repr__(self) -> str:
        return f"<Log of {self.steps[-1].last_line} lines>"


class LogReader:
    """Feed it a log's bytes in pieces of any size, then `finish`. Both calls use the CPU."""

    def __init__(self, project: ProjectRules | None = None, *, limit: int = MAX_LOG_BYTES) -> None:
        self._project = project or ProjectRules()
        self._limit = limit
        self._size = 0
        self._waiting = bytearray()
        self._open_line = b""
        self._read_bytes = 0
        self._decoder: Decoder | None = None
        self._dialect = ACTIONS
        # A repository's patterns run apart, so that a slow one cannot slow the built-in search.
        own = "|".join(f"(?:{_unanchored(rule.pattern)})" for rule in self._project.rules)
        self._budget = Budget()
        self._searches = [STRONG_ERROR, *([OwnBytesPattern(own, self._budget)] if own else [])]
        self._steps = [KeptStep(1, self._searches)]
        self._quiet = _Room(QUIET_BYTES)
        self._suspect = _Room(SUSPECT_BYTES)
        self._first_suspect: KeptStep | None = None

    def feed(self, chunk: bytes) -> None:
        """Raises LogTooLargeError or NotALogError."""
        self._size += len(chunk)
        if self._size > self._limit:
            raise too_large(self._limit)
        if not self._waiting and len(chunk) == CHUNK_BYTES:
            self._read(chunk, last=False)
            return
        # Chunks are cut at fixed offsets, so that the result does not depend on the pieces fed.
        view = memoryview(chunk)
        while len(view) >= (room := CHUNK_BYTES - len(self._waiting)):
            self._read(bytes(self._waiting) + view[:room], last=False)
            self._waiting.clear()
            view = view[room:]
        self._waiting += view

    def finish(self) -> Log:
        """Raises NotALogError."""
        self._read(bytes(self._waiting), last=True)
        self._waiting.clear()
        declared = DeclaredSecrets(variables_in(self._steps))
        steps = _thinned(self._steps) if self._size > HUGE_BYTES else self._steps
        return Log(steps, self._dialect, self._project, self._budget, declared)

    def _read(self, chunk: bytes, *, last: bool) -> None:
        self._read_bytes += len(chunk)
        if self._read_bytes > HUGE_BYTES:
            self._quiet.limit = self._suspect.limit = HUGE_LOG_ROOM_BYTES
        first = self._decoder is None
        self._decoder = self._decoder or Decoder(chunk, whole=last)
        data = self._decoder.convert(chunk, last=last)
        if first:
            self._dialect = dialect_of(data)
        if last and not (data or self._open_line or b"\n").endswith(b"\n"):
            data += b"\n"
        # The open line is joined to one piece only, since copying the whole chunk is slow.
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
            data.rfind(b"\n", 0, found.start()) + 1
            for boundary in self._dialect.boundaries
            for found in islice(boundary.finditer(data, end, start), STEPS_PER_CHUNK)
        }
        for following in sorted(starts):
            self._add(data, start, following)
            self._begin_step()
            start = following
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
        else:
            (self._suspect if ended.suspect else self._quiet).admit(ended)
        self._steps.append(KeptStep(ended.last_line + 1, self._searches))
        if len(self._steps) > MAX_STEPS:
            older, newer = self._steps[1 : MAX_STEPS // 2], self._steps[MAX_STEPS // 2 :]
            self._steps[1:] = [step for step in older if step is self._first_suspect] + newer


class _Room:
    """Shrinks the oldest steps when the steps admitted hold more than so many bytes."""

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


def _thinned(steps: Sequence[KeptStep]) -> list[KeptStep]:
    """Parsing takes ten times a step's size, so only the first and last suspect stay whole."""
    between = set([step for step in steps if step.suspect][1:-1])
    return [step.thinned() if step in between else step for step in steps]


def _unanchored(pattern: str) -> str:
    """A rule is written for a bare line, but here lines have timestamps and prefixes."""
    return _ANCHOR.sub(lambda found: "(?:)" if found[0] in ("^", "$") else found[0], pattern)


def too_large(limit: int) -> LogTooLargeError:
    units = ((30, "GiB"), (20, "MiB"), (10, "KiB"), (0, "bytes"))
    shift, unit = next(pair for pair in units if limit % (1 << pair[0]) == 0)
    return LogTooLargeError(f"the log is larger than the limit of {limit >> shift:,} {unit}")


def read_log(source: bytes | Iterable[bytes], project: ProjectRules | None = None) -> Log:
    """Read a whole log, or its pieces, such as an open binary file. Raises DiagnosisError."""
    reader = LogReader(project)
    for chunk in [source] if isinstance(source, bytes | bytearray) else source:
        reader.feed(chunk)
    return reader.finish()
