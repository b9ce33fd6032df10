"""Find lines outside a failure's block that its excerpt needs, such as a table or a list."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import takewhile
from operator import attrgetter, itemgetter

from bot.diagnosis.describe.causes import derails_compiler
from bot.diagnosis.describe.sign_matches import sign_matches
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.repetition import adds_nothing_to
from bot.diagnosis.parse.spans import in_log_order, non_blank_lines
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.read.lines import Line, Lines

_TABLE_WITHIN = 2_000
_ROWS_SHOWN = 8
_RELATED_WITHIN = 60
_MIN_SHARED_WORDS = 4
_LISTED_ROWS = 12
_SAME_LINE_ERRORS = 4
_AWAITED_WITHIN = 3
_TIMED_OUT = Pattern(r"(?i)time[d ]*out|deadline exceeded")
_AWAITS = Pattern(r"(?i)\b(?:wait|navigat|connect|poll|load)ing\b")
_OPENING_LINES = 6
_GOT_500 = Pattern(r"(?i)\b(?:received|actual|got|but was)\W{1,3}500\b|\bexpected 500 to\b")
_WORD = Pattern(r"[A-Za-z]{3,}")


def with_coverage_table(failure: Candidate) -> Lines:
    """Return a coverage failure's lines, with the least covered files and their table's heading.

    The result is empty for any other failure.
    """
    block = failure.block
    if block.kind != "policy" or "cover" not in block.headline.text.lower():
        return ()
    nearby = failure.stream[
        max(block.span.start - _TABLE_WITHIN, 0) : block.span.stop + _TABLE_WITHIN
    ]
    rows = [
        (float(groups.get("percent", 0)), line)
        for line, groups in sign_matches("coverage_row", nearby)
    ]
    incomplete = sorted(
        ((percent, line) for percent, line in rows if percent < 100), key=itemgetter(0)
    )
    least_covered = in_log_order([line for _, line in incomplete[:_ROWS_SHOWN]])
    if not least_covered:
        return ()
    headings = [line for line, _ in sign_matches("coverage_heading", nearby)]
    heading = [line for line in headings if line.number < least_covered[0].number][-1:]
    return in_log_order(failure.lines, heading, least_covered)


def related_lines(failure: Candidate, candidates: Sequence[Candidate]) -> Lines:
    """Return the lines near a failure that say more about it."""
    if failure.block.test:
        return ()
    if failure.block.kind == "compile":
        return _errors_of_same_line(failure, candidates)
    start = failure.block.span.start
    above = non_blank_lines(failure.stream, max(start - _LISTED_ROWS, 0), start)
    return [*_places_listed(failure, above), *_waiting_lines(failure, above)]


def _errors_of_same_line(failure: Candidate, candidates: Sequence[Candidate]) -> Lines:
    """Return the compiler's other errors for the same source line.

    They are not findings of their own, but the last of them may be the one that names the fault.
    """
    message = failure.block.message or failure.block.headline.text
    if derails_compiler(message) or "absent" in failure.wording:
        return ()  # The other errors only follow from this one.
    places = [(frame.path, frame.line) for frame in failure.block.frames[:1] if frame.line]
    if not places:
        return []
    start = bisect_left(candidates, failure.number, key=attrgetter("number"))
    messages = {message: failure.block.headline}
    for other in candidates[start : start + _RELATED_WITHIN]:
        block = other.block
        if other.is_verdict and places == [(frame.path, frame.line) for frame in block.frames[:1]]:
            messages.setdefault(block.message or block.headline.text, block.headline)
    return list(messages.values())[1:][-_SAME_LINE_ERRORS:]


def _places_listed(failure: Candidate, above: Lines) -> Lines:
    """Return the places listed right above a failure.

    A script that searches for something forbidden prints each place, and then its verdict.
    """
    if not failure.is_standalone_line or "starts with a place" in failure.wording:
        return ()
    return list(takewhile(lambda row: "starts with a place" in wording_of(row.text), above[::-1]))


def _waiting_lines(failure: Candidate, above: Lines) -> Lines:
    """Return the lines right above a timeout that say what was being waited for."""
    if failure.is_standalone_line or not _TIMED_OUT.search(failure.block.headline.text):
        return ()
    return [line for line in above[-_AWAITED_WITHIN:] if _AWAITS.search(line.text)]


def earlier_full_error(failure: Candidate, candidates: Sequence[Candidate]) -> Lines:
    """Return the error a little further up that this failure only summarises, if there is one."""
    block = failure.block
    if block.test or block.kind in ("compile", "lint"):
        return ()
    number = attrgetter("number")
    start = bisect_left(candidates, failure.number - _RELATED_WITHIN, key=number)
    first_shown = failure.context[0].number if failure.context else failure.number
    above = candidates[start : bisect_left(candidates, first_shown, key=number)]
    words = _words(block.headline) if above else set()
    message = block.message or block.headline.text
    for other in above:
        if not other.is_alarming or other.block.test or other.block.role is Role.WARNING:
            continue
        # The other block's first line may state the error, and its headline only a detail of it.
        earlier_lines = in_log_order(other.lines[:1], [other.block.headline])
        for line in earlier_lines:
            if _is_paraphrase(_words(line), words) and not adds_nothing_to(line.text, message):
                return earlier_lines if line.text.endswith(":") else [line]
    return ()


def server_error_above(failure: Candidate, candidates: Sequence[Candidate]) -> Lines:
    """Return the error that a server logged before a test got status 500 from it.

    The test's own report does not say why the server failed.
    """
    opening = failure.lines[:_OPENING_LINES] if failure.block.test else ()
    if not any("500" in line.text and _GOT_500.search(line.text) for line in opening):
        return ()
    number = attrgetter("number")
    start = bisect_left(candidates, failure.number - _RELATED_WITHIN, key=number)
    above = candidates[start : bisect_left(candidates, failure.number, key=number)]
    since_last_test = takewhile(lambda other: not other.block.test, above[::-1])
    headlines = (other.block.headline for other in since_last_test)
    return [line for line in headlines if "Error: " in line.text or "Exception: " in line.text][:1]


def _is_paraphrase(earlier: set[str], later: set[str]) -> bool:
    """Return whether two lines share most of their words. Identical words would add nothing."""
    shared = len(earlier & later)
    shares_two_thirds = 3 * shared >= 2 * min(len(earlier), len(later))
    return shared >= _MIN_SHARED_WORDS and shares_two_thirds and earlier != later


def _words(line: Line) -> set[str]:
    return {word[0].lower() for word in _WORD.finditer(line.text[:400])}
