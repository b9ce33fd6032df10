"""Values that a step's `env:` or `with:` block names as secrets, wherever else they stand.

Workflows give such names to values that are ordinary words of the log too (`POSTGRES_PASSWORD:
postgres`). So the more ordinary a value is, the fewer the places in which it is masked.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.masks import MASK, Secret
from bot.diagnosis.redaction.names import Secrecy, names_a_secret_address, secrecy_of
from bot.diagnosis.redaction.occurrences import Needle, Reach
from bot.diagnosis.redaction.shapes import shaped_secrets
from bot.diagnosis.redaction.values import (
    is_common_word,
    is_odd,
    is_path,
    is_placeholder,
    looks_encoded,
    looks_generated,
    mixes_letters_and_digits,
)

MAX_SECRETS = 500
_SHORTEST = 4
_UNLIKE_ANY_NUMBER = 6
_UNLIKE_ANY_NAME = 8
_UNLIKE_ANY_WORD = 12
_STOCK_WORDS = frozenset(
    """password passwd pass secret token key api auth test tests testing dummy fake mock example
    sample placeholder default changeme admin root user guest local localhost dev development
    staging production ci github runner docker app demo foo bar value unused disabled enabled auto
    always never basic oauth oidc postgres postgresql postgis mysql mariadb mongo mongodb redis
    rabbitmq minio elastic oracle neo4j keycloak django rails laravel wordpress database db
    1234 12345 123456 0000""".split()  # noqa: SIM905
)
"""What people write for a password that protects nothing, and the services that it is for."""
_PUBLIC_NAMES = ("user", "name", "db", "database", "host", "repository")
_FILE = Pattern(r"[\w./\\-]+\.(?:json|ya?ml|txt|pem|key|p8|p12|pfx|jks|env|xml|ini|toml|gpg|asc)$")
_VARIABLE = Pattern(r"[A-Z]+(?:_[A-Z]+)+$")
_PIECE = Pattern(r"""[^\s"',;=:]+=*""")
_LOGIN = Pattern(r"[\w.@-]+:[^\s/\d]\S*$")
_PAIR = Pattern(r"[\w.@-]+[:=]([^\s/]\S*)$")
_JOINED_WORDS = Pattern(r"[\w-]{10,}$")
_VERSION = Pattern(r"[v^~=<>]*\d+(?:\.\d+)+$")


class DeclaredSecrets:
    """It holds the secrets themselves: never store or print it."""

    def __init__(self, variables: Iterable[tuple[str, str]] = ()) -> None:
        """`variables` are names with their values. Past the limit, the first ones count."""
        given = [
            (name, _unquoted(value.strip()).strip()) for name, value in dict.fromkeys(variables)
        ]
        names = (value for name, value in given if name.lower().endswith(_PUBLIC_NAMES))
        public = {part for value in names for part in value.split("/")}
        found = (pair for name, value in given for pair in _secrets_of(name, value))
        needles = (
            Needle(text, value, reach)
            for text, value in dict(found).items()
            if (reach := _reach_of(text, is_public=text in public))
        )
        self._needles = list(islice(needles, MAX_SECRETS))

    def secrets_in(self, text: str) -> Iterator[Secret]:
        for needle in self._needles:
            yield from needle.occurrences(text)


def _unquoted(value: str) -> str:
    """Quotes that were written to `GITHUB_ENV` stay in the value, and a shell may remove them."""
    return value[1:-1] if value[:1] in ("'", '"') and value.endswith(value[0]) else value


def _secrets_of(name: str, value: str) -> Iterator[tuple[str, str]]:
    """Each text to look for, with the secret that it is or is a line of."""
    if len(value.replace(MASK, "")) < _SHORTEST or _is_plainly_no_secret(value):
        return
    if any(sign in value for sign in "@= \n"):
        # A connection string or a list of options names its secret itself.
        for start, end in shaped_secrets(value):
            yield value[start:end], value[start:end]
    if value.startswith(("https://", "http://")) and names_a_secret_address(name):
        segments = value.replace("?", "/").replace("&", "/").replace("=", "/").split("/")[3:]
        yield from ((part, part) for part in segments if looks_generated(part))
    secrecy = secrecy_of(name)
    if secrecy is Secrecy.NONE or _names_another_place(name, value) or _VERSION.match(value):
        return
    if secrecy is Secrecy.POSSIBLE and not _looks_secret(value):
        return
    for line in map(str.strip, value.split("\n")):
        if not line.startswith("-----"):  # A key's markers are the same for every key.
            yield line, value
        # A tool may print a part alone: the password of `user:password`, a token without `Bearer`.
        if pair := _PAIR.match(line):
            yield pair[1], pair[1]
        pieces = (piece[0] for piece in _PIECE.finditer(line))
        yield from ((piece, piece) for piece in pieces if piece != line and is_odd(piece))


def _is_plainly_no_secret(value: str) -> bool:
    return value.lower() in ("true", "false") or (value[0] in "/~." and is_path(value))


def _looks_secret(value: str) -> bool:
    is_mixed = bool(_JOINED_WORDS.match(value)) and mixes_letters_and_digits(value)
    return is_mixed or is_odd(value.split()[-1]) or bool(_LOGIN.match(value))


def _names_another_place(name: str, value: str) -> bool:
    """A file that holds the secret, or a variable, as setup-java's input `server-password`."""
    if is_path(value) or (_FILE.match(value) and not looks_encoded(value)):
        return True
    is_input = not name.isupper()
    return is_input and bool(_VARIABLE.match(value)) and secrecy_of(value) is not Secrecy.NONE


def _reach_of(text: str, *, is_public: bool) -> Reach | None:
    """`is_public` says that a user, a database or the like is called so too."""
    size = len(text.replace(MASK, ""))
    if size < _SHORTEST or text.lower() in _STOCK_WORDS or is_common_word(text):
        return None
    if len(set(text.lower()) - {"-"}) < 2 or (is_placeholder(text) and not is_odd(text[1:])):
        return None
    words = text.lower().replace("-", " ").replace("_", " ").split()
    if text.isdigit():
        return Reach.WORDS if size >= _UNLIKE_ANY_NUMBER else Reach.ALONE
    if not "".join(words).isalpha():
        is_distinct = size >= _UNLIKE_ANY_NAME
        return Reach.ANYWHERE if is_distinct else Reach.WORDS
    if is_public:
        return None
    is_long = size >= _UNLIKE_ANY_WORD and not _STOCK_WORDS.issuperset(words)
    return Reach.ANYWHERE if is_long or is_odd(text) else Reach.ALONE
