"""Read a line of totals: a tool's own count of the tests it ran, or of the problems it found."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line

TRIGGER = (
    r"\d (?:\w+ ){0,3}(?:fail|pass|error|problem|issue|offen|violation|success|pending|skipped)"
    r"|(?:[Ff]ail|[Pp]ass|FAIL|rror)\w*[:=]? *\d|^Ran \d+ test|^OK\b|^[#ℹ] (?:tests|cancelled) "
    r"|ED  \] \d+ test|ERROR   \] \d+ err|\d (?:FAILED|SUCCESS|ERROR|Error\(s\)|diagnostic)"
    r"|\+\d+ (?:~\d+ )?-\d+: Some tests failed"
)
_WORDS_BY_MEANING = {
    "failed": "fail failed failing failure failures",
    "cancelled": "cancelled",
    "errors": "error errors errored",
    "passed": "pass passed xpassed passing succeeded success successes",
    "total": "total test tests run runs ran example examples doctest doctests spec specs"
    " scenario scenarios completed executed cases checks tested",
    "skipped": "skip skips skipped pending ignored excluded incomplete todo omissions pendings",
}
_MEANING_BY_WORD = {
    word: meaning for meaning, words in _WORDS_BY_MEANING.items() for word in words.split()
}
_NUMBER_FIRST = Pattern(r"(?:^|[\s(])(\d{1,7}) (?:tests? |of \d+ )?([a-z]+)\b")
_NUMBER_LEADS = Pattern(
    r"\d (?:tests? )?(?:fail|pass|succe|error|pending|skipped)[a-z]*\b(?:[^:=]|$)"
)
_UNIT_BEFORE_RESULT = Pattern(r" (?:scenario|spec|example)s? (passed|failed)")
_WORD_FIRST = Pattern(r"(?:expected )?([a-z]+)(?:[:=] *| +)(\d{1,7})\b")
_OUT_OF = Pattern(r"(\d{1,7}) (?:tests? failed )?out of (\d{1,7})(?: tests failed|$)")
_TEST_TOTALS = Pattern(
    r"(?:\W*(?:summary \[.*\]|test result: \w+\.|failed[! ]+[|(-]|passed! +-|ok [|(]"
    r"|\d+% tests passed,"
    r"|(?:total )?tests?(?: run| cases| summary)?:?|executed|ran|done|total:) *)?\W*"
    r"(?:\d+ (?:(?:tests?|examples?|specs?|scenarios?|runs|doctests?|successes|success|out of)\b"
    r"|(?:failed|passed|failing|passing|pass|fail|pending|skipped|flaky)(?:$|[,;]| [(|]| in \d)"
    r"|errors? in \d[\d.]*s|failures, \d+ errors\.$)"
    r"|(?:total: )?\d+, [a-z]+: \d|\d+ \| \d+ (?:passed|failed)"
    r"|(?:fail(?:ed|ures)?|pass(?:ed)?|errors|skipped|tests"
    r"|cancelled)"
    r"(?:[:=] *| +)\d+(?:$|[,.)]| \|))"
    r"|(?:\S+ ){0,2}(?:run|checks|tested): +\d+\W+(?:pass|fail)\w*: +\d"
    r"|(?:\S+ +)?total:? +\d+, (?:errors|failed):? \d+, (?:errors|failed):? \d"
    r"|[= ]*\d[^:]*, \d+ errors? in \d[\d.]*s"
)
_PROBLEM_TOTALS = Pattern(
    r"(?i)\W*(?:(?:\S+ ){0,2}found |total: |summary: |.* due to |\d+ files? inspected, )?"
    r"(?:\d+ warnings? and )?(?:\d+ problems? \()?"
    r"(\d{1,7}) (?:previous )?(error|problem|issue|offen[cs]e|violation|diagnostic)(?:s|\(s\))?"
    r"(?:$|[.,:;]| in | \(| generated| detected| found| and | affecting )"
)
_REMAINING = Pattern(r"\d+ fixed, (\d{1,7}) remaining")
_EXECUTED = Pattern(r"\): Executed (\d{1,7}) of \d+ \((\d{1,7}) FAILED\)")
_SIGNED = Pattern(r"(?:\d+:\d\d )?\+(\d{1,7}) (?:~\d+ )?-(\d{1,7}): Some tests failed")
"""Matches `00:03 +7 ~1 -2: Some tests failed`, with the passed, skipped and failed tests."""
_NOT_A_TOTAL = Pattern(r"\[[^\w\]]{10}|\+* ?\w+=\d+$")
"""Matches a progress bar or a shell's assignment."""
_TAGGED = Pattern(r"\[ +(PASSED|FAILED|ERROR) +\] (\d{1,7}) (?:test|error)s?[.,]")
_NEAR_LINES = 4


class ReportedCount(NamedTuple):
    """The totals that a tool printed, on one line or on several neighbouring lines."""

    log_line: int
    """The number of the last of these lines in the log."""
    failed: int = 0
    passed: int = 0
    problems: int | None = None
    """The number of problems, if the totals count a checker's complaints and not tests."""
    text: str = ""
    """The text of the last of these lines."""
    ran: int | None = None
    """How many tests ran, if the tool gave no number for `passed`, which is then computed."""
    only_errors: bool = False
    """Whether `problems` counts errors only, and no warnings."""
    stream: int = 0
    """An id that is the same for all counts from one stream of a step."""


def counts_tests(text: str) -> bool:
    """Return whether a line gives totals of tests."""
    return bool(_tally(text))


def _tally(text: str) -> Counter[str]:
    """Return the figures in a line of test totals, by the keys of `_WORDS_BY_MEANING`."""
    tally: Counter[str] = Counter()
    if match := _TAGGED.match(text):
        return Counter({_MEANING_BY_WORD[match[1].lower()]: int(match[2])})
    if ": Executed " in text and (match := _EXECUTED.search(text)):
        return Counter(total=int(match[1]), failed=int(match[2]))
    if "Some tests failed" in text and (match := _SIGNED.match(text)):
        return Counter(passed=int(match[1]), failed=int(match[2]))
    if len(text) > 240 or not _TEST_TOTALS.match(text := text.lower()):
        return tally
    text = _UNIT_BEFORE_RESULT.sub(r" \1", text)
    if match := _OUT_OF.search(text):
        return Counter(failed=int(match[1]), total=int(match[2]))
    # The figures are written either as `2 failed` or as `failed: 2`.
    if _NUMBER_LEADS.search(text) or not _WORD_FIRST.search(text.removeprefix("ran ")):
        pairs = [(pair[2], pair[1]) for pair in _NUMBER_FIRST.finditer(text)]
    else:
        matches = _WORD_FIRST.finditer(text)
        pairs = [(pair[1], pair[2]) for pair in matches if not pair[0].startswith("expected")]
    for word, digits in pairs:
        if word in _MEANING_BY_WORD:
            tally[_MEANING_BY_WORD[word]] += int(digits)
    return tally


class _TestTally(NamedTuple):
    """The figures of one run of tests, which may have been collected from several lines."""

    last_line: Line
    figures: Counter[str]


def counts_in(lines: Iterable[Line]) -> Iterator[ReportedCount]:
    """Yield the totals in the lines of one stream: those of problems first, then those of tests.

    Some tools give each figure a line, and those lines are merged. Some count each suite before
    they count all, and of such a running count only the last line is kept.
    """
    runs: list[_TestTally] = []
    stream_id = 0
    for line in lines:
        if not stream_id:
            stream_id = line.number
        if (line.text[0] == "[" or line.text[-1].isdigit()) and _NOT_A_TOTAL.match(line.text):
            continue
        if figures := _tally(line.text):
            if runs and _adds_figures_to(runs[-1], line, figures):
                figures.update(runs.pop().figures)
            if runs and _updates_running_count(runs[-1].last_line.text, line.text):
                runs.pop()
            runs.append(_TestTally(line, figures))
        elif problems := _problem_count(line):
            yield problems._replace(stream=stream_id)
        elif line.text == "OK" and runs and runs[-1].figures.keys() == {"total"}:
            runs[-1] = _TestTally(line, Counter({**runs[-1].figures, "failed": 0}))
    for line, figures in runs:
        has_results = figures["passed"] or "failed" in figures or "errors" in figures
        if has_results:
            yield _test_count(line, figures, stream_id)


def _adds_figures_to(run: _TestTally, line: Line, figures: Counter[str]) -> bool:
    """Return whether a line is close below a run's totals, and has only figures that they lack."""
    max_distance = _NEAR_LINES + _tests_listed_below(run.last_line)
    is_near = line.number - run.last_line.number <= max_distance
    return is_near and run.figures.keys().isdisjoint(figures)


def _tests_listed_below(line: Line) -> int:
    """Return how many tests a line such as `3 failed` may list before the next figure."""
    digits, _, word = line.text.partition(" ")
    return int(digits[:9]) if digits.isdecimal() and word in ("failed", "flaky") else 0


def _updates_running_count(previous: str, text: str) -> bool:
    """Return whether both lines belong to one running count, whose last line is the total."""
    prefix, executed, _ = text.partition("Executed ")
    return bool(executed) and previous.startswith(prefix + executed)


def _test_count(line: Line, tally: Counter[str], stream_id: int) -> ReportedCount:
    failed = tally["failed"] + tally["errors"] + tally["cancelled"]
    if "passed" in tally:
        ran, passed = None, tally["passed"]
    else:
        ran = max(tally["total"] - tally["skipped"], 0)
        passed = max(ran - failed, 0)
    return ReportedCount(line.number, failed, passed, text=line.text, ran=ran, stream=stream_id)


def _problem_count(line: Line) -> ReportedCount | None:
    """Return the count in a line such as `Found 3 errors`, without any that the tool fixed."""
    text = line.text[:240]
    if not (match := _PROBLEM_TOTALS.match(text)):
        return None
    remaining = _REMAINING.search(text) if "remaining" in text else None
    problems = int(remaining[1] if remaining else match[1])
    only_errors = match[2].lower() == "error"
    return ReportedCount(line.number, problems=problems, text=text, only_errors=only_errors)
