"""The lines with which tools close a run that went well."""

from bot.diagnosis.patterns import Pattern

_SUCCESS = Pattern(
    r"^(?:BUILD SUCCESS|Build succeeded|Successfully (?:installed|built)|test result: ok|OK \(|OK$"
    r"|(?:=+ )?\d+ passed(?:, \d+ (?:skipped|deselected|x\w+|warnings?|rerun))*(?: in |$)"
    r"|Tests: +\d+ (?:passed|skipped)|All tests (?:passed|successful)|DONE \d"
    r"|\d+ (?:examples|tests), 0 failures|100% tests passed|\*\* \w+ SUCCEEDED|added \d+ packages)"
)
_SUCCESS_STARTS = (*"0123456789=*", "BU", "Bu", "Su", "te", "OK", "Te", "Al", "DO", "ad")


def reports_success(text: str) -> bool:
    """Whether this is a tool's closing line after a run in which nothing failed."""
    return text.startswith(_SUCCESS_STARTS) and bool(_SUCCESS.match(text))
