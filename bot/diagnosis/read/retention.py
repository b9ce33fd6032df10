"""Keep a bounded part of a step: its beginning, its end, and windows around errors between them."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from bot.diagnosis.index import tool_index
from bot.diagnosis.patterns import BytesPattern

HEAD_BYTES, HEAD_LINES = 1_100_000, 20_000
TAIL_BYTES, TAIL_LINES = 1_000_000, 12_000
HUGE_BYTES = 32 << 20
"""Searching a step larger than this takes most of the time allowed, so less of it is parsed."""
HUGE_TAIL_BYTES, HUGE_WINDOWS = 500_000, 20
THINNED_TAIL_BYTES = 300_000
PIECE_BYTES = 64 << 10
"""The head and the tail grow and shrink by this much."""
WINDOW_BEFORE, WINDOW_AFTER = 1_500, 5_000
WINDOWS = 60
"""This many windows are kept from the start of a step's middle, and as many from its end."""
HITS_PER_PIECE = 14
REMEMBERED_HITS = 20_000
STUB_BYTES = 2_000

STRONG_ERROR = BytesPattern(
    rb"##\[error\]|\[(?:ERROR|error|FAIL|FATAL)\]|Traceback \(most"
    rb"|(?:Error|Exception|ERROR)(?::| \[)"
    rb"|[ m]error(?::|\[| [A-Z]+\d)|FAIL(?:ED|URE|:|\s)|panic(?::|ked)|fatal:|Fatal |not ok \d"
    rb"|undefined reference|Segmentation fault|npm (?:ERR!|error)|CMake Error|No space left|Z E  "
    rb"|: Failure|\d failing|command not found|\xe2\x97\x8f |\xe2\x9c[\x95-\x98]"
)
WEAK_ERROR = BytesPattern(
    rb"(?i)[ m](?:error|failed|fatal|cannot|could not|unable to|not found|no such|denied)[ :]"
)
_GENERIC_PROBLEM = (
    r"\.[a-z]\w*:\d+[: \n]|\.[a-z]\w* line \d| \d+:\d+  +error|┆| \[L\d+\] |go: \S+ imports"
    r'|"(?:@?level|severity)": ?(?:"(?:error|fatal)|[56]0)|"event": ?"failed"|"Action":"fail"'
    r"|found [1-9]\d* errors|errors were encountered"
)
_CHECKED_OUT = BytesPattern(rb"HEAD is now at ")
"""RE2 skips to a rare first letter many times faster than `bytes.find` searches."""
_DIGITS = b"0123456789"


@cache
def mild_error_pattern() -> BytesPattern:
    """Return a pattern for other lines worth keeping: tools' rarer words and generic shapes."""
    words = (rf"\Q{word}\E" for word in tool_index()["sieve"])
    return BytesPattern("|".join([*words, _GENERIC_PROBLEM]).encode())


class LogPiece(NamedTuple):
    """A run of whole lines, with the number of the first and their count."""

    first_line: int
    data: bytes
    lines: int

    @property
    def next_line(self) -> int:
        return self.first_line + self.lines


class KeptStep:
    """What is kept of one step's bytes: a head, a tail, and windows around errors between them."""

    def __init__(self, first_line: int, searches: Sequence[BytesPattern]) -> None:
        self.first_line = first_line
        self.last_line = first_line - 1
        self.suspect = False
        self.searches = searches
        self._seen_bytes = self._tail_bytes = 0
        self._head: list[LogPiece] = []
        self._early_windows: list[LogPiece] = []
        self._late_windows: list[LogPiece] = []
        self._mild_windows: list[LogPiece] = []
        self._tail: deque[LogPiece] = deque()
        self._seen_hits: set[int] = set()
        self._huge, self._tail_room = False, TAIL_BYTES

    @property
    def size(self) -> int:
        return sum(len(piece.data) for piece in self.pieces())

    def add(self, data: bytes, start: int, stop: int) -> None:
        """Take the step's next whole lines, which are `data[start:stop]`."""
        if len(self._head) == 1 and self._seen_bytes < PIECE_BYTES and start < stop:
            # The first piece must hold the step's whole header, wherever a chunk ended.
            data = self._head.pop().data + data[start:stop]
            start, stop, self._seen_bytes, self.last_line = 0, len(data), 0, self.first_line - 1
        while start < stop:
            end = data.find(b"\n", start + PIECE_BYTES, stop) + 1 or stop
            self.add_piece(_make_piece(self.last_line + 1, data[start:end]))
            start = end
        if self._seen_bytes > HUGE_BYTES and not self._huge:
            self._huge, self._tail_room = True, HUGE_TAIL_BYTES
            self._thin_head()

    def pieces(self) -> list[LogPiece]:
        windows = sorted([*self._early_windows, *self._late_windows, *self._mild_windows])
        return [*self._head, *windows, *self._tail]

    def close(self) -> None:
        self._seen_hits = set()

    def shrink(self) -> None:
        """Keep only enough to tell what the step ran and how it ended."""
        if self.size <= 2 * STUB_BYTES:
            return
        pieces = self.pieces()
        first, last = pieces[0], pieces[-1]
        start = _slice_of(first, 0, first.data.rfind(b"\n", 0, STUB_BYTES) + 1)
        end = _slice_of(last, last.data.find(b"\n", -STUB_BYTES) + 1, len(last.data))
        self._head, self._tail = [start, end], deque()
        self._early_windows, self._late_windows, self._mild_windows = [], [], []
        # Keep the line that names the commit checked out. Any amount of output about submodules
        # can follow it.
        for piece in pieces:
            if match := _CHECKED_OUT.search(piece.data):
                line_start = piece.data.rfind(b"\n", 0, match.start()) + 1
                line_end = piece.data.find(b"\n", match.start()) + 1
                line = _slice_of(piece, line_start, line_end)
                if start.next_line <= line.first_line < end.first_line:
                    self._head.insert(1, line)
                break

    def thinned(self) -> "KeptStep":
        """Return the step with only its first piece, its end and the windows around its errors."""
        if self._huge:
            return self
        step = KeptStep(self.first_line, self.searches)
        step.suspect, step._huge, step._tail_room = self.suspect, True, THINNED_TAIL_BYTES
        for piece in self.pieces():
            step.add_piece(piece)
        step.last_line = self.last_line
        return step

    def add_piece(self, piece: LogPiece) -> None:
        is_head = self._seen_bytes < HEAD_BYTES and piece.first_line - self.first_line < HEAD_LINES
        if self._huge:
            is_head = not self._head
        self.last_line = max(self.last_line, piece.next_line - 1)
        self._seen_bytes += len(piece.data)
        if is_head:
            self._head.append(piece)
            return
        self._tail.append(piece)
        self._tail_bytes += len(piece.data)
        while len(self._tail) > 1 and (
            self._tail_bytes > self._tail_room
            or self.last_line - self._tail[1].first_line > TAIL_LINES
        ):
            leaving = self._tail.popleft()
            self._tail_bytes -= len(leaving.data)
            self._keep_errors_of(leaving)

    def _keep_errors_of(self, piece: LogPiece) -> None:
        """Keep the windows around the errors in a piece that leaves the tail.

        Strong errors have a limit of their own, so that milder lines cannot crowd them out.
        """
        windows = list(self._windows(piece, self._tail[0], self.searches))
        self._keep_windows(windows)
        if not windows and len(self._mild_windows) < WINDOWS and not self._huge:
            self._mild_windows += self._windows(piece, self._tail[0], [mild_error_pattern()])

    def _keep_windows(self, windows: list[LogPiece]) -> None:
        limit = HUGE_WINDOWS if self._huge else WINDOWS
        kept = [*self._early_windows, *self._late_windows, *windows]
        self._early_windows, self._late_windows = kept[:limit], kept[limit:][-limit:]

    def _thin_head(self) -> None:
        """Cut a huge step's head to its first piece and the errors, even weakly worded ones."""
        # An error is kept where it first occurs, even if a repeat of it was seen in the middle.
        seen, self._seen_hits, self._mild_windows = self._seen_hits, set(), []
        searches = [*self.searches, WEAK_ERROR]
        pairs = pairwise([*self._head[1:], LogPiece(0, b"", 0)])
        self._head[1:] = [window for pair in pairs for window in self._windows(*pair, searches)]
        self._seen_hits |= seen
        self._keep_windows([])

    def _windows(
        self, piece: LogPiece, following: LogPiece, searches: Sequence[BytesPattern]
    ) -> Iterator[LogPiece]:
        data = piece.data
        kept_to = 0
        for hit in sorted(offset for search in searches for offset in self._new_hits(data, search)):
            start = data.rfind(b"\n", 0, max(hit - WINDOW_BEFORE, 0)) + 1
            end = data.find(b"\n", hit + WINDOW_AFTER) + 1 or len(data)
            if end > kept_to:
                yield _slice_of(piece, max(start, kept_to), end)
                kept_to = end
            if hit + WINDOW_AFTER > len(data):
                yield _slice_of(following, 0, following.data.rfind(b"\n", 0, WINDOW_AFTER) + 1)
                return

    def _new_hits(self, data: bytes, search: BytesPattern) -> list[int]:
        """Return the offsets of error lines that differ from earlier ones in more than digits."""
        hits: list[int] = []
        position = 0
        for _ in range(HITS_PER_PIECE):
            if not (match := search.search(data, position)):
                break
            start = data.rfind(b"\n", 0, match.start()) + 1
            position = data.find(b"\n", match.start()) + 1
            line_hash = hash(data[start:position].translate(None, _DIGITS))
            if line_hash not in self._seen_hits:
                hits.append(start)
                position += WINDOW_AFTER
                if len(self._seen_hits) < REMEMBERED_HITS:
                    self._seen_hits.add(line_hash)
        return hits


def _slice_of(piece: LogPiece, start: int, end: int) -> LogPiece:
    if 2 * start > len(piece.data) and piece.lines:
        first_line = piece.next_line - piece.data.count(b"\n", start)
    else:
        first_line = piece.first_line + piece.data.count(b"\n", 0, start)
    return _make_piece(first_line, piece.data[start:end])


def _make_piece(first_line: int, data: bytes) -> LogPiece:
    # `replace` finds line breaks with memchr, in under half the time that `count` takes.
    return LogPiece(first_line, data, len(data) - len(data.replace(b"\n", b"")))
