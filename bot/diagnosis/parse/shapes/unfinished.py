"""Find the test that was running when a step crashed or ran out of time."""

from bot.diagnosis.parse.shapes.totals import counts_tests
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_RUNNING = Pattern(
    r"(\S+\.py::\S+(?: .*\])?)$"
    r"|(?:=== RUN|\[ RUN +\]|Start +\d+:) +(\S+)$|test (\S+) has been running for"
    r"|(?:test )?(\w\S*)(?: \([\w.]+\))? \.\.\.$|Running ((?:\w+\.)+\w*(?:Test|IT|Spec)s?)$"
    r"|Test [Cc]ase '(.+)' started|(\S+\.py) [.sxFE]*$|(\S+ > .+) STARTED$"
)
_RESULT_WORD = Pattern(r"(?i)\b(?:ok|pass(?:ed)?|fail(?:ed)?|skip(?:ped)?|tests run)\b")
_MAX_LINES_BACK = 300


def running_test(lines: Lines, before: int) -> str | None:
    """Return the test that had begun, and not ended, when the step stopped at index `before`."""
    result_lines: list[str] = []
    for line in reversed(lines[max(before - _MAX_LINES_BACK, 0) : before]):
        if match := _RUNNING.match(line.text):
            test: str = next(filter(None, match.groups()))
            if not any(test in text for text in result_lines):
                return test
        elif counts_tests(line.text):
            break
        elif _RESULT_WORD.search(line.text):
            result_lines.append(line.text)
    return None
