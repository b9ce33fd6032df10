"""A line of totals: a tool's own count of the tests that it ran, or of the problems it found."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line

TRIGGER = (
    r"\d (?:\w+ ){0,3}(?:fail|pass|error|problem|issue|offen|violation|success|pending|skipped)"
    r"|(?:[Ff]ail|[Pp]ass|FAIL|rror)\w*[:=]? *\d|^Ran \d+ test|^OK\b|^[#ℹ] (?:tests|cancelled) "
    r"|ED  \] \d+ test|ERROR   \] \d+ err"
)
_MEANINGS = {
    "failed": "fail failed failing failure failures cancelled",
    "errors": "error errors errored",
    "passed": "pass passed xpassed passing succeeded success successes",
    "total": "total test tests run runs ran example examples doctest doctests spec specs"
    " scenario scenarios completed executed cases checks tested",
    "skipped": "skip skips skipped pending ignored excluded incomplete todo omissions pendings",
}
_MEANING = {word: meaning for meaning, words in _MEANINGS.items() for word in words.split()}
_NUMBER_FIRST = Pattern(r"(?:^|[\s(])(\d{1,7}) (?:tests? |of \d+ )?([a-z]+)\b")
_NUMBER_LEADS = Pattern(
    r"\d (?:tests? )?(?:fail|pass|succe|error|pending|skipped)[a-z]*\b(?:[^:=]|$)"
)
_WORD_FIRST = Pattern(r"(?:expected )?([a-z]+)(?:[:=] *| +)(\d{1,7})\b")
_OUT_OF = Pattern(r"(\d{1,7}) (?:tests? failed )?out of (\d{1,7})(?: tests failed|$)")
_OF_TESTS = Pattern(
    r"(?:\W*(?:summary \[.*\]|test result: \w+\.|failed[! ]+[|(-]|passed! +-|ok [|(]"
    r"|\d+% tests passed,"
    r"|(?:total )?tests?(?: run| cases| summary)?:?|executed|ran|done) *)?\W*"
    r"(?:\d+ (?:(?:tests?|examples?|specs?|scenarios?|runs|doctests?|successes|success|out of)\b"
    r"|(?:failed|passed|failing|passing|pass|fail|pending|skipped|flaky)(?:$|[,;]| [(|]| in \d)"
    r"|errors? in \d[\d.]*s|failures, \d+ errors\.$)"
    r"|(?:total: )?\d+, [a-z]+: \d|\d+ \| \d+ (?:passed|failed)"
    r"|(?:fail(?:ed|ures)?|pass(?:ed)?|errors|skipped|tests"
    r"|cancelled)"
    r"(?:[:=] *| +)\d+(?:$|[,.)]| \|))"
    r"|(?:\S+ ){0,2}(?:run|checks|tested): +\d+\W+(?:pass|fail)\w*: +\d"
)
_OF_PROBLEMS = Pattern(
    r"(?i)\W*(?:found |total: |.* due to |\d+ files? inspected, |\d+ warnings? and )?"
    r"(?:\d+ problems? \()?(\d{1,7}) (?:previous )?(?:error|problem|issue|offen[cs]e|violation)s?"
    r"(?:$|[.,:;]| in | \(| generated| detected| found| and )"
)
_TAGGED = Pattern(r"\[ +(PASSED|FAILED|ERROR) +\] (\d{1,7}) (?:test|error)s?[.,]")
_PER_SUITE = ("time elapsed",)
_NEAR = 4


class Count(NamedTuple):
    number: int
    """Of its last line."""
    failed: int = 0
    passed: int = 0
    problems: int | None = None
    """Set where it counts a checker's complaints, and not tests."""
    text: str = ""
    """Of its last line."""


def without_repeats(counts: Sequence[Count]) -> list[Count]:
    """CTest counts the programs that it ran again, and testthat prints its totals twice."""
    if any("% tests passed" in count.text for count in counts):
        counts = [count for count in counts if not count.text.startswith(("[", "test cases:"))]
    pairs = zip(counts, [*counts[1:], Count(0)], strict=False)
    return [x for x, later in pairs if x.text != later.text or not x.text.startswith("[ FAIL ")]


def counts_tests(text: str) -> bool:
    return bool(_tally(text))


def _tally(text: str) -> Counter[str]:
    tally: Counter[str] = Counter()
    if tagged := _TAGGED.match(text):
        return Counter({_MEANING[tagged[1].lower()]: int(tagged[2])})
    if len(text) > 240 or not _OF_TESTS.match(text := text.lower()):
        return tally
    if found := _OUT_OF.search(text):
        return Counter(failed=int(found[1]), total=int(found[2]))
    if _NUMBER_LEADS.search(text) or not _WORD_FIRST.search(text.removeprefix("ran ")):
        pairs = [(found[2], found[1]) for found in _NUMBER_FIRST.finditer(text)]
    else:
        found_all = _WORD_FIRST.finditer(text)
        pairs = [(one[1], one[2]) for one in found_all if not one[0].startswith("expected")]
    for word, digits in pairs:
        if word in _MEANING:
            tally.update({_MEANING[word]: int(digits)})
    return tally


def _count(line: Line, tally: Counter[str]) -> Count:
    failed = tally["failed"] + tally["errors"]
    rest = max(tally["total"] - failed - tally["skipped"], 0)
    return Count(line.number, failed, tally.get("passed", rest), text=line.text)


def counts_in(lines: Iterable[Line]) -> Iterator[Count]:
    """Some tools give each figure a line, and some count each suite before they count all."""
    runs: list[tuple[Line, Counter[str]]] = []
    for line in lines:
        tally = _tally(line.text)
        near = runs and line.number - runs[-1][0].number <= _NEAR
        if tally and near and runs[-1][1].keys().isdisjoint(tally):
            tally.update(runs.pop()[1])
        if tally:
            if runs and line.text.startswith("Executed") and runs[-1][0].text[:8] == "Executed":
                runs.pop()
            runs.append((line, tally))
        elif found := _OF_PROBLEMS.match(line.text[:240]):
            yield Count(line.number, problems=int(found[1]))
        elif line.text == "OK" and runs and runs[-1][1].keys() == {"total"}:
            runs[-1] = (line, Counter({**runs[-1][1], "failed": 0}))
    judged = [run for run in runs if run[1]["passed"] or run[1].keys() & {"failed", "errors"}]
    whole = [run for run in judged if not any(x in run[0].text.lower() for x in _PER_SUITE)]
    yield from (_count(line, tally) for line, tally in whole or judged)
