"""Tell the lines that show a passing fault of a request from those that show a lasting one."""

from bot.diagnosis.parse.spans import line_texts
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.signs import CuedList, PatternList, sign_pattern, texts_with_sign

MAX_REPORT_LINES = 120
KINDS_THAT_QUOTE_CODE = ("compile", "lint")
COMPARISON = Pattern(
    r"(?i)(?:^|\s)(?:assert\w*|expect(?:ed)?|want(?:ed)?|should)[\s:(!]|AssertionError"
    r"|^(?:FAIL|not ok) "
)
"""Matches an assertion, which may quote any fault. It does not match a package of such a name."""
_FAULTS: tuple[CuedList, ...] = ("server_busy", "lookup_failed", "request_failed")
_REFUSED = Pattern(
    r"(?i)\b(?:40[0134]|410)\W{1,4}(?:bad request|unauthorized|forbidden|not found|gone|client err)"
    r"|(?:status|code|error|HTTP\S*|response|got)\W{1,4}E?(?:40[0134]|410)\b"
)
_RATE_LIMIT = Pattern(r"(?i)rate limit")


def faults_in(lines: Lines) -> Lines:
    """Return the lines which say that a request failed in a way that passes."""
    texts = line_texts(lines)
    found = {text for name in _FAULTS for text in texts_with_sign(name, texts)}
    return [line for line in lines if line.text in found]


def has_lasting_fault(lines: Lines) -> bool:
    """Return whether a line shows a refusal, or anything else that the next attempt would meet."""
    texts = line_texts(lines)
    # A server may refuse with 403 when it means that its rate limit was reached.
    if any(map(_REFUSED.search, texts)) and not any(map(_RATE_LIMIT.search, texts)):
        return True
    return has_sign("lasting_fault", lines)


def has_sign(name: PatternList, lines: Lines) -> bool:
    return any(map(sign_pattern(name).search, line_texts(lines)))
