"""What the name of a variable, an input or a YAML key says about its value."""

import re
from enum import Enum, auto
from itertools import pairwise

_WORD = re.compile(r"[Ss]3|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_NAME = 100

_SECRET_WORDS = frozenset(
    """pass pw psw pswd pword passwrd passcode pin otp cred creds credential credentials pat tkn
    secrets salt pepper psk mnemonic passwords sessionid sshpass pgpass dbpass
    storepass keypass""".split()  # noqa: SIM905
)
_HINTS = frozenset(
    {"auth", "authorization", "bearer", "jwt", "cookie", "session", "tok", "sec", "hmac"}
)
_SWITCHES = ("has", "is", "use", "enable", "require", "skip", "max", "min", "num")
"""A name that begins so holds a choice or a count."""
_SECRET_ENDINGS = (
    *("password", "passwd", "passphrase", "pwd", "secret", "token"),
    *("apikey", "accesskey", "secretkey", "privatekey", "privkey", "authkey"),
)
"""These also count with no separator before them, as in `PGPASSWORD`."""
_SECRET_KEYS = frozenset(
    """api access secret private account signing encryption master license licence app auth admin
    deploy ssh""".split()  # noqa: SIM905
)
PUBLIC_KEYS = (
    "cache|restore|prefix|id|public|pub|publishable|gpg|pgp|host|project|organization|issue"
    "|primary|foreign|unique|partition|sort|row|index|lookup|object|s3|idempotency|lock|task|job"
    "|build|action|artifact|group|module|file|message|websocket"
)
"""A key with one of these words before it names something, and opens nothing."""
_ABOUT_A_SECRET = frozenset(
    """file files path paths dir directory folder url uri endpoint host domain sock name names id
    ids arn alias user username email type format method mode provider scope scopes audience issuer
    header prefix length size lifetime expiry expiration ttl timeout version region algorithm env
    var variable message error pattern regex policy fingerprint sha digest image tag ref commit
    branch port model""".split()  # noqa: SIM905
)


class Secrecy(Enum):
    NONE = auto()
    POSSIBLE = auto()
    """Only the value's look can tell: `MAPS_KEY`, `TOKEN_FOR_STAGING`."""
    CERTAIN = auto()


def secrecy_of(name: str) -> Secrecy:
    words = [word.lower() for word in _WORD.findall(name[-_LONGEST_NAME:])]
    *_, before, last = "", "", *words
    if (before, last) in (("sonar", "login"), ("session", "id")):
        return Secrecy.POSSIBLE
    if not words or last in _ABOUT_A_SECRET or words[0] in _SWITCHES:
        return Secrecy.NONE
    if _is_secret_word(last) or (last == "key" and before in _SECRET_KEYS):
        return Secrecy.CERTAIN
    # A key with no word before it is a cache's.
    keys = (kind for kind, word in pairwise(words) if word == "key")
    is_key = any(kind not in PUBLIC_KEYS.split("|") for kind in keys)
    is_hinted = any(word in _HINTS or _is_secret_word(word) for word in words)
    return Secrecy.POSSIBLE if is_key or is_hinted else Secrecy.NONE


def _is_secret_word(word: str) -> bool:
    return word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS)
