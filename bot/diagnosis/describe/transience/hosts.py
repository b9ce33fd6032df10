"""Read the hosts that a failed request names, and tell the job's own from those outside."""

from collections.abc import Iterable

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import signs

_HOST = r"(\[[0-9a-f:]+\]|::1|[\w$%{}<>*.-]*)"
_NAMES_HOST = (
    Pattern(rf"""(?:https?|ssh|git)://(?:[^\s/@'"]+@)?{_HOST}"""),
    Pattern(
        r"(?:\bhost=|(?:resolve host(?::|name| address)|connect to host|reach host) "
        r"|(?:ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONNRESET|UnknownHostException:|failure resolving) )"
        rf"""['"‘]?{_HOST}"""
    ),
    Pattern(
        rf"(?:lookup |dial tcp |[Cc]onnect(?:ing)? to |tcp \S+->){_HOST}(?::| on | port | fail)"
    ),
)
_POINTS_TO_HELP = Pattern(
    r"(?i)\b(?:see|visit|help|read|documentation|docs|more info\w*|report)\b[^/]*https?://"
)
_OWN = Pattern(
    r"^(?:[^.]*|(?:0|10|127|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.[\d.]+)$"
    r"|\.(?:localhost|local|localdomain|internal|svc|lan)$"
)
_PLACEHOLDER = Pattern(
    r"^$|[$%{}<>*]|^\.|\.\.|(?:^|\.)example\.(?:com|org|net)$|\.(?:invalid|test)$"
    r"|(?:^|[.-])(?:your|undefined|null|placeholder|changeme|fake|dummy|nonexistent)"
)
_LOCAL_PORT = Pattern(r"(?:localhost|127\.0\.0\.1|\$\{?\w+\}?):\d{4,5}\b|\slocalhost[/\s]")
_COMMON_ENDINGS = ("com", "org")
_HIDDEN = Pattern(r"[$%{}<>*]")


def hosts_in(texts: Iterable[str]) -> list[str]:
    """Return the hosts to which the lines say that a request went, in lower case."""
    return [
        match[1].lower().rstrip(".>")
        for text in texts
        if not _POINTS_TO_HELP.search(text)
        for pattern in _NAMES_HOST
        for match in pattern.finditer(text)
    ]


def hosts_in_script(script: str) -> list[str]:
    """Return the hosts that a script names. A variable with a port stands for the runner."""
    hosts = hosts_in(line for line in script.split("\n") if "://" in line)
    return [*hosts, "localhost"] if _LOCAL_PORT.search(script) else hosts


def is_hidden(host: str) -> bool:
    """Return whether a variable or a mask stands where the host's name would."""
    return bool(_HIDDEN.search(host))


def is_own(host: str) -> bool:
    """Return whether the host is the runner, a container beside it, or on a private network."""
    return not is_hidden(host) and bool(_OWN.search(host))


def is_placeholder(host: str) -> bool:
    """Return whether the name is made up, empty or unexpanded, so that no lookup can find it."""
    return bool(_PLACEHOLDER.search(host))


def is_mistyped(host: str) -> bool:
    """Return whether the host's domain is one slip of the keyboard away from a well-known one."""
    *_, site, ending = f"..{host}".split(".")
    sites = signs("known_site")
    if site not in sites:
        return any(_differs_by_one_slip(site, meant) for meant in sites)
    # Endings of two letters are countries', and many sites use them.
    is_common = ending in _COMMON_ENDINGS or len(ending) == 2
    return not is_common and any(_differs_by_one_slip(ending, meant) for meant in _COMMON_ENDINGS)


def is_outside(host: str) -> bool:
    """Return whether the host is one that a lookup can find, and is not the job's own."""
    return not (is_own(host) or is_placeholder(host) or is_mistyped(host))


def _differs_by_one_slip(typed: str, meant: str) -> bool:
    """Return whether a letter was added, left out or replaced, or two neighbours were swapped."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    is_swapped = typed[:2] == meant[:2][::-1] and typed[2:] == meant[2:]
    return is_swapped or typed[1:] in (meant, meant[1:]) or typed == meant[1:]
