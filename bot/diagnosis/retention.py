"""Keep a bounded part of a step: its beginning, its end, and windows around errors between them."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from bot.diagnosis.patterns import BytesPattern

HEAD_BYTES, HEAD_LINES = 1_100_000, 20_000
TAIL_BYTES, TAIL_LINES = 1_000_000, 12_000
PIECE_BYTES = 64 << 10
"""The head and the tail grow and shrink by this much."""
WINDOW_BEFORE, WINDOW_AFTER = 1_500, 5_000
WINDOWS = 60
"""This many windows are kept from the start of the middle, and as many from its end."""
HITS_PER_PIECE = 8
REMEMBERED_HITS = 20_000
STUB_BYTES = 2_000

STRONG_ERROR = BytesPattern(
    rb"##\[error\]|\[(?:ERROR|error|FAIL|FATAL)\]|Traceback \(most"
    rb"|(?:Error|Exception|ERROR)(?::| \[)"
    rb"|[ m]error(?::|\[| [A-Z]+\d)|FAIL(?:ED|URE|:|\s)|panic(?::|ked)|fatal:|Fatal |not ok \d"
    rb"|undefined reference|Segmentation fault|npm (?:ERR!|error)|CMake Error|No space left|Z E  "
    rb"|: Failure|\d failing|command not found|\xe2\x97\x8f |\xe2\x9c[\x95-\x98]"
)
_DIGITS = b"0123456789"


class Piece(NamedTuple):
    """Whole lines, and the number of the first."""

    first_line: int
    data: bytes
    lines: int

    @property
    def next_line(self) -> int:
        return self.first_line + self.lines


class KeptStep:
    """What is kept of one step's bytes."""

    __slots__ = (
        "_early", "_head", "_head_bytes", "_late", "_searches", "_seen", "_tail", "_tail_bytes",
        "first_line", "last_line", "size", "suspect",
    )  # fmt: skip

    def __init__(self, first_line: int, searches: Sequence[BytesPattern]) -> None:
        self.first_line = first_line
        self.last_line = first_line - 1
        self.suspect = False
        self.size = 0
        self._searches = searches
        self._head: list[Piece] = []
        self._head_bytes = self._tail_bytes = 0
        self._early: list[Piece] = []
        self._late: list[Piece] = []
        self._tail: deque[Piece] = deque()
        self._seen: set[int] = set()

    def add(self, data: bytes) -> None:
        """Take the step's next whole lines."""
        start = 0
        while start < len(data):
            end = data.find(b"\n", start + PIECE_BYTES) + 1 or len(data)
            self._take(Piece(self.last_line + 1, data[start:end], data.count(b"\n", start, end)))
            start = end
        self.size = sum(len(piece.data) for piece in self.pieces())

    def pieces(self) -> list[Piece]:
        return [*self._head, *self._early, *self._late, *self._tail]

    def close(self) -> None:
        self._seen = set()

    def shrink(self) -> None:
        """Keep only enough to tell what the step ran and how it ended."""
        if self.size <= 2 * STUB_BYTES:
            return
        pieces = self.pieces()
        first, last = pieces[0], pieces[-1]
        start = _part(first, 0, first.data.rfind(b"\n", 0, STUB_BYTES) + 1)
        end = _part(last, last.data.find(b"\n", -STUB_BYTES) + 1, len(last.data))
        self._head, self._early, self._late, self._tail = [start, end], [], [], deque()
        self.size = len(start.data) + len(end.data)

    def _take(self, piece: Piece) -> None:
        self.last_line += piece.lines
        if self._head_bytes < HEAD_BYTES and piece.first_line - self.first_line < HEAD_LINES:
            self._head.append(piece)
            self._head_bytes += len(piece.data)
            return
        self._tail.append(piece)
        self._tail_bytes += len(piece.data)
        while len(self._tail) > 1 and (
            self._tail_bytes > TAIL_BYTES or self.last_line - self._tail[1].first_line > TAIL_LINES
        ):
            leaving = self._tail.popleft()
            self._tail_bytes -= len(leaving.data)
            self._keep_windows(leaving)

    def _keep_windows(self, piece: Piece) -> None:
        data = piece.data
        kept_to = 0
        for hit in sorted(at for search in self._searches for at in self._new_hits(data, search)):
            start = data.rfind(b"\n", 0, max(hit - WINDOW_BEFORE, 0)) + 1
            end = data.find(b"\n", hit + WINDOW_AFTER) + 1 or len(data)
            if hit >= kept_to:
                self._keep(_part(piece, max(start, kept_to), end))
                kept_to = end
            if hit + WINDOW_AFTER > len(data):
                following = self._tail[0]
                self._keep(_part(following, 0, following.data.rfind(b"\n", 0, WINDOW_AFTER) + 1))
                return

    def _new_hits(self, data: bytes, search: BytesPattern) -> list[int]:
        """Where errors stand that differ, in more than their numbers, from those seen before."""
        hits: list[int] = []
        at = 0
        for _ in range(HITS_PER_PIECE):
            if not (found := search.search(data, at)):
                break
            start = data.rfind(b"\n", 0, found.start()) + 1
            at = data.find(b"\n", found.start()) + 1
            shape = hash(data[start:at].translate(None, _DIGITS))
            if shape not in self._seen:
                hits.append(start)
                at += WINDOW_AFTER
                if len(self._seen) < REMEMBERED_HITS:
                    self._seen.add(shape)
        return hits

    def _keep(self, window: Piece) -> None:
        if len(self._early) < WINDOWS:
            self._early.append(window)
        else:
            self._late.append(window)
            del self._late[:-WINDOWS]


def _part(piece: Piece, start: int, end: int) -> Piece:
    data = piece.data[start:end]
    return Piece(piece.first_line + piece.data.count(b"\n", 0, start), data, data.count(b"\n"))
