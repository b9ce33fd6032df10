"""Recognise a banner: the line with which a test runner names a test that failed."""

from typing import NamedTuple

from bot.diagnosis.parse.shapes.totals import counts_tests
from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.read.lines import Line

_TIME = r"(?: +[(\[]?(?:in |< )?[\d.]+ ?(?:m?s|sec|seconds)[)\]]?(?: \(\S+\))?)?"
_RESULT_BANNERS = (
    rf"^not ok(?: \d+)?(?: -)? (.+?){_TIME}$",
    rf"^(?:--- FAIL:|\[ *(?:FAIL|FAILED| ERROR ) *\]|\(fail\)|FAIL! +:) +(\D.*?){_TIME}$",
    rf"^(?:test )?(.+?) ?(?:\.\.\. ?\*?|\| |\*\*\* ?)(?:FAIL|FAILED|ERROR|[Ff]ailed|Exception: \w+)"
    rf"[ |*]*{_TIME}$",
    r"^(?:FAILED|ERROR) (\S+::.+?) - .*",
    r"^FAIL \[.*s\] (?:\(\S+\) )?(.+)",
)
"""These banners say that a test failed. Its report may be below, above, or elsewhere."""
_TITLE_BANNERS = (
    r"^---- (.+) stdout ----$",
    r"^(?:FAIL|ERROR) in \(?([^()]+)\)? \(.*\)$",
    r"^[─-]* ?(?:Failure|Error) \(\S+:\d+\S*\): (.+?)[ ─-]*$",
    r'^FAIL  +(?:\S.*?  +)?"(.+)"$',
    r"^### (?:Failure|Error) in: +(.+)",
    r"^(?:FAIL|PANIC): \S+\.\w+:\d+: (\S+)$",
    r'^FAIL "?(.*?)"? ?at \(\S+:\d+\)$',
    r"^(?:(.*): )?(?:Test Failed|Error During Test) at \S+$",
)
"""These banners open a failed test's report."""
_POSSIBLE_BANNERS = (
    r"^(?:\d+\) )?(?:Failure|Error)(?::| (?:->|→) \S+ @ \d+)()$",
    r"^\d{1,4}\) (?:\[[\w -]+\] › |(?:Test )?(?:Failure|Failed|Error) : )?(\S.*?)[ ─:]*$",
    rf"^(?:FAIL|FAILED|ERROR):? +([^\s:]+(?:::\S+)*(?: \([a-zA-Z_]\S+\)| > .+| \[ .+)?){_TIME}$",
    r"^(\S+) (?:-- )?Time elapsed: .* <<< (?:FAILURE|ERROR)!$",
    rf"^(?:[✗✖×✘✕●❌]|\[[-✖]\]) +(?:\[fail\]: )?(.+?){_TIME}$",
    r"^Failed (.+) \[.*s\]$",
    r"^_+ (.*[^_ ].*?) _+$",
    rf"^([^>].*?):? +(?:FAIL|FAILED|\[E\]|\[FAIL\]|\[Failed\]){_TIME}$",
    r"^(?:TEST CASE|Scenario): +(.+?)(?: +# \S+)?$",
)
"""Lists and other tools' errors look like these banners too, so the report has to confirm them."""
_BANNERS = [Pattern(source) for source in (*_RESULT_BANNERS, *_TITLE_BANNERS, *_POSSIBLE_BANNERS)]
_ANY_BANNER = PatternSet([pattern.source for pattern in _BANNERS])
_NOT_A_TEST = Pattern(
    r"\W*(?:\d+ (?:problem|error|issue)|(?i:build|compilation) (?i:fail))"
    r"|(?i:result|status): |not ok.*# (?i:todo|skip)|[^\w\s]+ +Error(?::| in )"
    r"|(?:\[ *\w+ *\]|\W+) +\S+\.\w+:\d+: \S+ \S+ "
)
_NOT_PART_OF_NAME = Pattern(r", where .*| # time=.*|^\d+/\d+ (?:\w+ +#\d+: )?|^\S+\.\w+ @ \d+: ")
"""Matches what a banner holds besides the name: a progress count, the test's place, its time."""


class FailureBanner(NamedTuple):
    test: str
    """The test's name, or "" if the banner has none."""
    is_result: bool
    """Whether it matches one of `_RESULT_BANNERS`."""
    is_certain: bool
    """Whether it is a result or a title, which need no report to confirm them."""


def parse_banner(text: str) -> FailureBanner | None:
    for index in _ANY_BANNER.matching(text[:400]):
        match = _BANNERS[index].match(text)
        if match and not (counts_tests(text) or _NOT_A_TEST.match(text)):
            return FailureBanner(
                test=_NOT_PART_OF_NAME.sub("", match[1] or "").strip(" .:"),
                is_result=index < len(_RESULT_BANNERS),
                is_certain=index < len(_RESULT_BANNERS) + len(_TITLE_BANNERS),
            )
    return None


def is_failed_test_result(line: Line) -> bool:
    """Return whether a line says, beyond doubt, that a test failed."""
    banner = parse_banner(line.text)
    return banner is not None and banner.is_result


def is_runner_line(line: Line) -> bool:
    """Return whether the test runner itself printed a line: a test's banner, or totals."""
    return bool(parse_banner(line.text)) or counts_tests(line.text)
