"""Secrets that are known by their own shape, or by the URL, header or command around them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.values import (
    Span,
    is_common_word,
    is_placeholder,
    looks_generated,
    mixes_letters_and_digits,
)


class Shape(NamedTuple):
    cues: tuple[str, ...]
    """In lower case. The pattern is compiled and tried only on text that holds one of these."""
    pattern: Pattern
    """Its one group is the secret."""
    confirm: Callable[[str], bool]


def _shape(cues: str, pattern: str, confirm: Callable[[str], bool] = bool) -> Shape:
    return Shape(tuple(cues.split("|")), Pattern(pattern), confirm)


def _is_literal(value: str) -> bool:
    value = value.strip("\"'")
    return not is_placeholder(value) and not is_common_word(value)


def _is_not_a_name(token: str) -> bool:
    """Short prefixes also begin identifiers: `sk-learn-examples-and-tutorials`."""
    return looks_generated(token) or any(
        len(part) >= 30 for part in token.replace("_", "-").split("-")
    )


# A token may follow an escape (`\n`, `%3A`, a colour code), which `\b` takes for part of a word.
_START = r"(?:\b|_|\\[nrt]|%[\dA-Fa-f]{2}|\[[\d;]*m)"
_ARGUMENT = r"""("[^"\n]+"|'[^'\n]+'|[^\s"'-][^\s"']*)"""
_SOME_WORDS = r"(?: +[^\s|;&]+){0,8}? +"

_TOKENS = (
    # An installation token may be `ghs_APPID_JWT`, hundreds of characters long.
    _shape("ghs_", r"(ghs_\d+_[\w-]{8,}(?:\.[\w-]+)*)"),
    _shape(
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
        r"((?:gh[pousr]_[A-Za-z\d]{20}|github_pat_\w{20})[\w-]*(?:\.[\w-]{8,})*)",
    ),
    _shape(
        "glpat-|gldt-|glrt-|glcbt-|glptt-|gloas-|glagent-|glsoat-|glft-",
        r"(gl(?:pat|dt|rt|cbt|ptt|oas|agent|soat|ft)-[\w-]{20,}(?:\.[\w-]+)*)",
    ),
    _shape("akia|asia|abia|acca", _START + r"((?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16})\b"),
    _shape("jb3jpz2lu|ogzxivyxdz", r"([IF][A-Za-z]o(?:Jb3JpZ2lu|GZXIvYXdz)[\w+/=%]{40,})"),
    _shape("aiza|ya29.|gocspx-", r"(AIza[\w-]{35,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})"),
    _shape("xox|xapp-", r"((?:xox[abeprs]|xapp)-\d[\w-]{9,})"),
    _shape("pypi-", r"(pypi-Ag[\w-]{30,})"),
    _shape(
        "npm_|hf_|api_org_|gsk_|r8_|xai-|pplx-|nvapi-|rubygems_|dapi|shpat_|shpss_|sbp_|pul-",
        _START + r"((?:(?:npm|hf|api_org|gsk|r8|rubygems|shpat|shpss|sbp)_|(?:xai|pplx|nvapi|pul)-"
        r"|dapi)[A-Za-z\d]{30}[\w-]*)",
    ),
    _shape("sk-", _START + r"(sk-[\w-]{20,})", _is_not_a_name),
    _shape("k_live_|k_test_|whsec_", _START + r"((?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d+/]{16,})"),
    _shape(
        "dckr_|_v1_|hvs.|hvb.|sntry|lin_api_|glsa_|glc_|sqp_|squ_|sqa_|nfp_|pmak-|ccipat_|bkua_",
        _START + r"((?:dckr_[po]at_|do[opr]_v1_|hv[sb]\.|sntry[su]_|lin_api_|gl(?:sa|c)_|sq[pua]_"
        r"|nfp_|PMAK-|CCIPAT_|bkua_)[\w+/=-]{20,})",
        _is_not_a_name,
    ),
    _shape("sg.", _START + r"(SG\.[\w-]{20,}\.[\w-]{20,})"),
    _shape(".atlasv1.", r"([A-Za-z\d]{14}\.atlasv1\.[\w=-]{20,})"),
    _shape("age-secret-key-", r"(AGE-SECRET-KEY-1[A-Z\d]{20,})"),
    _shape("oy2", r"\b(oy2[a-z\d]{43})\b"),  # NuGet
    _shape("q~", r"([\w~.-]{3}\dQ~[\w~.-]{31,})"),  # Microsoft Entra client secret
    _shape("jqqj99", r"([A-Za-z\d+/]{52}JQQJ99[A-Za-z\d+/]{18,}=*)"),  # Azure keys
    _shape(":aa", r"\d{8}:(AA[\w-]{33,})"),  # Telegram bot
    _shape("eyj", r"(eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]+)*)"),  # JWT, also one that was cut short
)

_URLS = (
    # `docker://alpine:3@sha256:…` has no password.
    _shape(
        "://", r"://[^\s/:@]*:([^\s/]+)@(?:[^s\s]|s[^h]|sh[^a]|sha\D|s?h?a?(?:\s|$))", _is_literal
    ),
    # A password with a slash in it, but not `host:4873/@scope/package`.
    _shape("://", r"://[\w.%+-]+:(\d*[A-Za-z+][\w+=%]*/[\w+/=%]*[\w+=])@[\w-]+[.:/]", _is_literal),
    _shape("://", r"://([\w.~%+=-]{20,})(?::[^\s/@]*)?@", looks_generated),
    _shape("@tcp(", r"\w:([^\s:]+)@tcp\(", _is_literal),
    _shape(
        "sig=|signature=|credential=|jwt=|googleaccessid=",
        r"(?i)(?:[?&;]|\\u0026|, ?)(?:x-amz-|x-goog-)?"
        r"""(?:sig|signature|credential|jwt|googleaccessid)=([^\s&"'<>\\),]{8,})""",
        _is_literal,
    ),
    _shape("key=|code=", r"[?&](?:key|code)=([\w%+/=.~-]+)", looks_generated),
    _shape("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{16,})"),
    _shape("/api/webhooks/", r"/api/webhooks/\d+/([\w-]{20,})"),  # Discord
    _shape(".office.com/webhook", r"\.office\.com/webhook\w*/([\w@/-]{20,})"),
)

_HEADERS = (
    _shape(
        "authorization",
        r"""(?i)authorization\\?["']?\]?(?: *[:=>]+ *|["'], *)b?\\?["']?"""
        r"""(?:basic|bearer|token|negotiate|ntlm|api-?key|bot) +([^\s"'\\,]+)""",
        _is_literal,
    ),
    _shape(
        "authorization",
        r"""(?i)authorization\\?["']? *[:=] *\\?["']?([\w+/=.~-]+)""",
        looks_generated,
    ),
    _shape("bearer ", r"(?i)\bbearer +([\w+/=.~-]{16,})", mixes_letters_and_digits),
    _shape("cookie", r"""(?i)\bcookie\\?["']?: *\[? *\\?["']?([\w.%-]+=[^\r\n']*[^\s'"])"""),
)

_COMMANDS = (
    _shape(
        "-pass|pass |-db-password|-client-secret|-secret-key",
        r"(?:^|\s)--?(?:[a-z]+-)*(?:password|passwd|passphrase|pass|storepass|keypass|client-secret"
        rf"|secret-key) +{_ARGUMENT}",
        _is_literal,
    ),
    _shape(
        "-token|-key|-apikey|-secret|-auth|-pat",
        rf"(?:^|\s)--?(?:[a-z]+-)*(?:token|api-?key|access-key|secret|auth|pat) +{_ARGUMENT}",
        lambda value: (
            _is_literal(value)
            and "=" not in value.rstrip("=\"'")
            and (len(value) >= 16 or mixes_letters_and_digits(value))
        ),
    ),
    _shape("login ", rf"\blogin{_SOME_WORDS}(?:-p|password) +{_ARGUMENT}", _is_literal),
    _shape("sshpass", rf"\bsshpass +-p *{_ARGUMENT}", _is_literal),
    _shape("mysql|mariadb", rf"\b(?:mysql|mariadb)\w*{_SOME_WORDS}-p{_ARGUMENT}", _is_literal),
    _shape("redis-cli", rf"\bredis-cli{_SOME_WORDS}-a +{_ARGUMENT}", _is_literal),
    _shape(
        "sqlcmd|security ", rf"\b(?:sqlcmd|security){_SOME_WORDS}-[pP] +{_ARGUMENT}", _is_literal
    ),
    _shape("nuget", rf"\bnuget +push{_SOME_WORDS}-k +{_ARGUMENT}", _is_literal),
    _shape(
        " -u|--user",
        r"""\s(?:-u *|--user[ =])["']?[\w.@+-]+:([^\s"'/][^\s"']*)""",
        # `docker run -u 1000:1000` names a user and a group.
        lambda value: _is_literal(value) and not value.isdigit() and value != "root",
    ),
    _shape(" pass:", r"""-pass(?:in|out|word)? +pass:([^\s"']+)""", _is_literal),
    _shape("_authtoken ", rf":_authToken +{_ARGUMENT}", _is_literal),
    _shape("add-mask", r"::add-mask::([^\r\n]*[^\s\"'])", _is_literal),
    _shape(
        "password>|passphrase>|token>|secret>|apikey>",
        r"(?i)<\w*(?:password|passphrase|token|secret|apikey)>([^<\n]+)</",
        _is_literal,
    ),
)

_CUES = [(cue, shape) for shape in (*_TOKENS, *_URLS, *_HEADERS, *_COMMANDS) for cue in shape.cues]


def shaped_secrets(text: str, lowered: str) -> Iterator[Span]:
    for shape in {shape for cue, shape in _CUES if cue in lowered}:
        for found in shape.pattern.finditer(text):
            if shape.confirm(found[1]):
                yield found.start(1), found.end(1)
