"""What the name of a variable, an input or a YAML key says about its value."""

from enum import Enum, auto
from itertools import pairwise

from bot.diagnosis.patterns import lazy_re

_WORD = lazy_re(r"[Ss]3|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_NAME = 100

_SECRET_WORDS = frozenset(
    """pass pw psw pswd pword passw passwrd passcode pin otp cred creds credential credentials pat
    tkn secrets salt pepper psk mnemonic passwords sessionid sshpass pgpass dbpass
    storepass keypass""".split()  # noqa: SIM905
)
_HINTS = frozenset(
    {"auth", "authorization", "bearer", "jwt", "cookie", "session", "tok", "sec", "hmac"}
)
_QUALIFIERS = frozenset(
    {"prod", "production", "staging", "dev", "old", "new", "value", "plain", "raw"}
)
"""After a secret's name, these words only say which variant of the secret it is."""
_SECRET_PAIRS = (("seed", "phrase"), ("pass", "phrase"), ("access", "code"), ("recovery", "code"))
_DOUBTFUL_PAIRS = (("sonar", "login"), ("session", "id"), ("secret", "id"))
_SWITCHES = ("has", "is", "use", "enable", "require", "skip", "max", "min", "num")
"""A name that begins with one of these words holds a switch or a count."""
_SECRET_ENDINGS = (
    *("password", "passwd", "passphrase", "pwd", "secret", "token"),
    *("apikey", "accesskey", "secretkey", "privatekey", "privkey", "authkey"),
)
"""These also count with no separator before them, as in `PGPASSWORD`."""
_SECRET_KEY_KINDS = frozenset(
    """api access secret private account signing encryption master license licence app auth admin
    deploy ssh""".split()  # noqa: SIM905
)
PUBLIC_KEYS = (
    "cache|restore|prefix|id|public|pub|publishable|gpg|pgp|host|project|organization|issue"
    "|primary|foreign|unique|partition|sort|row|index|lookup|object|s3|idempotency|lock|task|job"
    "|build|action|artifact|group|module|file|message|websocket"
)
"""A key with one of these words before it identifies something, and grants no access."""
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
    """Only the value itself can tell, as with `MAPS_KEY` or `TOKEN_FOR_STAGING`."""
    CERTAIN = auto()


def secrecy_of(name: str) -> Secrecy:
    words = _words_of(name)
    while words and words[-1] in _QUALIFIERS:
        words.pop()
    *_, before, last = "", "", *words
    if (before, last) in _DOUBTFUL_PAIRS or name == "KEY":
        return Secrecy.POSSIBLE
    if not words or last in _ABOUT_A_SECRET or words[0] in _SWITCHES:
        return Secrecy.NONE
    is_secret_key = last == "key" and before in _SECRET_KEY_KINDS
    if _is_secret_word(last) or is_secret_key or (before, last) in _SECRET_PAIRS:
        return Secrecy.CERTAIN
    # An input called `key`, with no word before it, is a cache key.
    key_kinds = (kind for kind, word in pairwise(words) if word == "key")
    is_key = any(kind not in PUBLIC_KEYS.split("|") for kind in key_kinds)
    is_hinted = any(word in _HINTS or _is_secret_word(word) for word in words)
    return Secrecy.POSSIBLE if is_key or is_hinted else Secrecy.NONE


def names_a_secret_address(name: str) -> bool:
    """Return whether the name is that of a secret URL. Anyone with a webhook's URL can use it."""
    return not {"webhook", "hook", "secret"}.isdisjoint(_words_of(name))


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-_LONGEST_NAME:])]


def _is_secret_word(word: str) -> bool:
    return word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS)
