"""What kind of failure a finding is, which decides the kinds of change that can have caused it."""

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.outline import without_strings
from bot.diagnosis.signs import signs

_OUTSIDE_KINDS = ("network", "permission", "resource", "timeout", "cancelled")
_FROM_OUTSIDE = Pattern(
    r"(?i)timed? ?out|deadline exceeded|connect(?:ion|error)|(?:n't|not|to) connect|network"
    r"|\bE(?:CONN\w+|NOTFOUND|AI_AGAIN|HOSTUNREACH|PIPE|ACCES|PERM|NOSPC|NOMEM|MFILE|ADDRINUSE)\b"
    r"|socket|getaddrinfo|gaierror|name resolution|no such host|fetch failed|broken pipe|urlopen"
    r"|\b(?:40[1237]|408|429|50[234])\b|http ?(?:status)?error|status(?: ?code)?\W+[45]\d\d\b"
    r"|unauthori[sz]ed|forbidden|authenticat\w* ?(?:error|fail|required)|credentials|access denied"
    r"|(?:invalid|incorrect|expired|missing) (?:\w+ )?(?:api.?key|token)"
    r"|permission ?(?:denied|error)"
    r"|rate.?limit|too many (?:requests|open files)|quota|service unavailable|bad gateway"
    r"|\b(?:ssl|tls)(?:error|\b)|certificate|no space|out of memory|memoryerror|already in use"
)
_ABOUT_CODE = Pattern(r"^(?:\S+ )?(?:Name|Type|Attribute|Key|Import|Reference|UnboundLocal)Error\b")
_NOT_RUN = Pattern(r"\berror TS\d+|(?:Indentation|Tab)Error|^(?:E +)?SyntaxError: [a-z'(]")
_ABOUT_LAYOUT = Pattern(
    r"(?i)syntax|indent|TabError|pars(?:e|ing) error|unexpected token|expected [`'‘]"
)


def is_from_outside(finding: Finding) -> bool:
    """Whether no code is at fault, as with a refused request, a network error or a time-out."""
    if finding.kind in ("compile", "lint"):
        return False
    message = finding.message
    if _ABOUT_CODE.match(message):  # It may quote a name such as `timeout`.
        message = without_strings(message).replace("`", "")
    return finding.kind in _OUTSIDE_KINDS or bool(_FROM_OUTSIDE.search(message))


def is_syntax_error(finding: Finding) -> bool:
    """Whether the failure is a syntax or indentation error."""
    return bool(_ABOUT_LAYOUT.search(finding.message))


def is_about_style(finding: Finding) -> bool:
    """Whether a linter reported it. Unlike a type checker, a linter judges each file by itself."""
    return finding.kind == "lint" and finding.tool not in signs("type_checker")


def is_about_types(finding: Finding) -> bool:
    """Whether a compiler or a type checker could parse the code, but rejects its meaning."""
    is_checked = finding.kind in ("compile", "lint") or "error TS" in finding.message
    return is_checked and not is_about_style(finding) and not is_syntax_error(finding)


def has_a_stack(finding: Finding) -> bool:
    """Whether the code was running when it failed. A compiler's or a linter's place is no frame."""
    if finding.kind == "dependency":
        was_running = bool(finding.frames)
    else:
        was_running = finding.kind in ("test", "exception")
    return was_running and not _NOT_RUN.search(finding.message)
