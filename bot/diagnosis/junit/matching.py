"""Find the name under which a log has a report's test. Runners spell the two differently.

| The log                           | The report's class and name             |
|-----------------------------------|-----------------------------------------|
| `tests/test_cart.py::test_total`  | `tests.test_cart`, `test_total`         |
| `CartTest > rate(String) > [2] a` | `shop.CartTest`, `[2] a`                |
| `CartTest.rate`                   | `shop.CartTest`, `rate(String)[2]`      |
| `src/cart.test.js › Cart › adds`  | `Cart adds`, `Cart adds`                |
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from bot.diagnosis.junit.results import ReportedCase
from bot.diagnosis.model import Diagnosis
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import MASK, without_numbers

MAX_RIVALS = 20
MAX_WORDS = 60
MAX_MASKED_NAMES = 100

Words = tuple[str, ...]

_AS_SPACES = str.maketrans(dict.fromkeys("./\\$#›", " "))


def log_names_of(cases: Sequence[ReportedCase], names: Iterable[str]) -> dict[ReportedCase, str]:
    """Return the log's name for each case that has one. Several cases may have the same."""
    matches: dict[ReportedCase, str] = {}
    unclaimed = list(dict.fromkeys(names))
    # The stricter comparisons come first, and a looser one gets only the names that they leave.
    for index_of in (_by_ending, _by_method, _by_owner, _by_masked_name):
        if not unclaimed:
            break
        rivals_for = index_of(unclaimed)
        for case in cases:
            if case not in matches and (rivals := rivals_for(case)):
                matches[case] = _likeliest(rivals[:MAX_RIVALS], case)
        claimed = set(matches.values())
        unclaimed = [name for name in unclaimed if name not in claimed]
    return matches


def tests_in_findings(diagnosis: Diagnosis, *, fatal: bool) -> list[str]:
    findings = (finding for finding in diagnosis.findings if finding.fatal is fatal)
    return [test for finding in findings for test in (finding.test, *finding.tests) if test]


def failed_tests_of(diagnosis: Diagnosis) -> list[str]:
    """Return the tests that failed the job, as far as the diagnosis names them."""
    in_steps = (test for step in diagnosis.steps for test in step.failed_tests)
    survived = set(tests_in_findings(diagnosis, fatal=False))
    in_findings = tests_in_findings(diagnosis, fatal=True)
    tests = dict.fromkeys([*in_findings, *(test for test in in_steps if test not in survived)])
    flaky = set(diagnosis.flaky_tests)
    return [test for test in tests if test not in flaky]


def last_part_of(name: str) -> str:
    """Return a log's name for a test without its file, class or suites."""
    return _parts(name)[-1]


def _by_ending(names: Sequence[str]) -> Callable[[ReportedCase], list[str]]:
    """Match where one name is the other's end, as when a package or a file is left out."""
    by_words: defaultdict[Words, list[str]] = defaultdict(list)
    by_end: defaultdict[Words, list[str]] = defaultdict(list)
    for name in names:
        by_words[_words(name)].append(name)
        parts = _parts(name)
        for start in range(1, len(parts)):
            by_end[_words(" ".join(parts[start:]))].append(name)

    def rivals_for(case: ReportedCase) -> list[str]:
        own = _words(case.name)
        owner = () if case.classname in case.name else _words(case.classname)
        whole = (*owner, *own)
        for start in range(len(owner) + 1):
            if rivals := by_words.get(whole[start:]):
                return rivals
        return by_end.get(whole, [])

    return rivals_for


def _by_method(names: Sequence[str]) -> Callable[[ReportedCase], list[str]]:
    """Match without the report's parameters, which Maven's log leaves out."""
    rivals_for = _by_ending(names)

    def without_parameters(case: ReportedCase) -> list[str]:
        method = case.method
        return rivals_for(case._replace(name=method)) if method not in ("", case.name) else []

    return without_parameters


def _by_owner(names: Sequence[str]) -> Callable[[ReportedCase], list[str]]:
    """Match by the test's own name and one of its classes. Gradle has display names between."""
    index: defaultdict[tuple[Words, Words], list[str]] = defaultdict(list)
    for name in names:
        parts = name.split(" > ")[:MAX_WORDS]
        for position, owner in enumerate(parts[:-1]):
            for own in {parts[-1], " ".join(parts[position + 1 :])}:
                index[_words(owner.rpartition(".")[2]), _words(own)].append(name)

    def rivals_for(case: ReportedCase) -> list[str]:
        own = _words(case.name)
        owners = (case.suite, case.classname.partition("$")[0])
        found = (index.get((_words(owner.rpartition(".")[2]), own)) for owner in owners)
        return next(filter(None, found), [])

    return rivals_for


def _by_masked_name(names: Sequence[str]) -> Callable[[ReportedCase], list[str]]:
    """Match a name in which the log has a secret masked, or which was shortened."""
    incomplete = (name for name in names if MASK in name or "…" in name)
    patterns = {name: _wildcards(name) for name in islice(incomplete, MAX_MASKED_NAMES)}

    def rivals_for(case: ReportedCase) -> list[str]:
        whole = " ".join(("", *_words(case.classname), *_words(case.name)))
        return [name for name, pattern in patterns.items() if pattern.search(whole)]

    return rivals_for


def _wildcards(name: str) -> Pattern:
    own = " ".join(_words(without_numbers(last_part_of(name)).replace("…", MASK)))
    # The words hold no backslash, so none of them can end the quotation.
    return Pattern(" " + ".*".join(rf"\Q{part.strip()}\E" for part in own.split(MASK)) + "$")


def _likeliest(rivals: Sequence[str], case: ReportedCase) -> str:
    """Return the name that has the fewest words which the failure's text lacks."""
    if len(rivals) == 1:
        return rivals[0]
    text = f"{case.classname} {case.suite} {case.name} {case.text[:20_000]}"
    return min(
        rivals, key=lambda name: sum(word.partition("(")[0] not in text for word in _words(name))
    )


def _parts(name: str) -> list[str]:
    return name.replace(" › ", " > ").replace("::", " > ").split(" > ")[-MAX_WORDS:]


def _words(name: str) -> Words:
    """Split a name at what runners put between its parts."""
    name = name.removesuffix(".py").replace(".py::", " ").replace("::", " ").replace(" > ", " ")
    return tuple(name.replace("()", "").translate(_AS_SPACES).split()[-MAX_WORDS:])
