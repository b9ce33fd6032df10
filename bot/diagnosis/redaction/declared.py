"""Find the values that a step's `env:` or `with:` block names as secrets, anywhere in the log.

Workflows give such names to values that are ordinary words of the log too (`POSTGRES_PASSWORD:
postgres`). So the more ordinary a value is, the fewer the places in which it is masked.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.masks import MASK, Secret
from bot.diagnosis.redaction.names import Secrecy, names_a_secret_address, secrecy_of
from bot.diagnosis.redaction.occurrences import KnownSecret, MaskingScope
from bot.diagnosis.redaction.secret_patterns import pattern_secrets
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
_MIN_CHARS = 4
_DISTINCT_NUMBER_CHARS = 6
_DISTINCT_NAME_CHARS = 8
_DISTINCT_WORD_CHARS = 12
_STOCK_WORDS = frozenset(
    """password passwd pass secret token key api auth test tests testing dummy fake mock example
    sample placeholder default changeme admin root user guest local localhost dev development
    staging production ci github runner docker app demo foo bar value unused disabled enabled auto
    always never basic oauth oidc postgres postgresql postgis mysql mariadb mongo mongodb redis
    rabbitmq minio elastic oracle neo4j keycloak django rails laravel wordpress database db
    1234 12345 123456 0000""".split()  # noqa: SIM905
)
"""People use these words, and the names of these services, as passwords that protect nothing."""
_PUBLIC_NAMES = ("user", "name", "db", "database", "host", "repository")
_FILE = Pattern(r"[\w./\\-]+\.(?:json|ya?ml|txt|pem|key|p8|p12|pfx|jks|env|xml|ini|toml|gpg|asc)$")
_VARIABLE = Pattern(r"[A-Z]+(?:_[A-Z]+)+$")
_PIECE = Pattern(r"""[^\s"',;=:]+=*""")
_LOGIN = Pattern(r"[\w.@-]+:[^\s/\d]\S*$")
_PAIR = Pattern(r"[\w.@-]+[:=]([^\s/]\S*)$")
_JOINED_WORDS = Pattern(r"[\w-]{10,}$")
_GITHUB_TOKEN_NAME = Pattern(r"(?i)(?:(?:github|gh|repo)[_-]?)?token$")
"""Matches where the job's own token is passed. That is known by its prefix."""
_VERSION = Pattern(r"[v^~=<>]*\d+(?:\.\d+)+$")


class DeclaredSecrets:
    """The secrets among a log's variables. It holds their values, so never store or print it."""

    def __init__(self, variables: Iterable[tuple[str, str]] = ()) -> None:
        """Pick the secrets from pairs of name and value. Only the first MAX_SECRETS are kept."""
        given = [
            (name, _unquoted(value.strip()).strip()) for name, value in dict.fromkeys(variables)
        ]
        names = (value for name, value in given if name.lower().endswith(_PUBLIC_NAMES))
        public = {part for value in names for part in value.split("/")}
        candidates = (pair for name, value in given for pair in _secrets_of(name, value))
        secrets = (
            KnownSecret(text, value, scope)
            for text, value in dict(candidates).items()
            if (scope := _scope_of(text, is_public=text in public))
        )
        self._secrets = list(islice(secrets, MAX_SECRETS))
        self.has_unknown_secrets = any(
            MASK in value and not _GITHUB_TOKEN_NAME.match(name) for name, value in given
        )
        """The job was given a secret that GitHub has masked, so whyred cannot know its value."""

    def including(self, others: "DeclaredSecrets") -> "DeclaredSecrets":
        """Return these secrets together with the others."""
        both = DeclaredSecrets()
        both._secrets = [*self._secrets, *others._secrets]
        return both

    def secrets_in(self, text: str) -> Iterator[Secret]:
        for secret in self._secrets:
            yield from secret.occurrences(text)


def _unquoted(value: str) -> str:
    """Remove outer quotes, which stay in a value from `GITHUB_ENV` until a shell removes them."""
    return value[1:-1] if value[:1] in ("'", '"') and value.endswith(value[0]) else value


def _secrets_of(name: str, value: str) -> Iterator[tuple[str, str]]:
    """Yield each text to search for, with the secret that it stands for or is a line of."""
    if len(value.replace(MASK, "")) < _MIN_CHARS or _is_plainly_no_secret(value):
        return
    if any(character in value for character in "@= \n"):
        # A connection string or a list of options can contain a secret under a name of its own.
        for start, end in pattern_secrets(value):
            yield value[start:end], value[start:end]
    if value.startswith(("https://", "http://")) and names_a_secret_address(name):
        segments = value.replace("?", "/").replace("&", "/").replace("=", "/").split("/")[3:]
        yield from ((part, part) for part in segments if looks_generated(part))
    secrecy = secrecy_of(name)
    if secrecy is Secrecy.NONE or _is_reference(name, value) or _VERSION.match(value):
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


def _is_reference(name: str, value: str) -> bool:
    """Return whether the value only names the file or the variable that holds the secret.

    For example, setup-java's input `server-password` takes the name of a variable.
    """
    if is_path(value) or (_FILE.match(value) and not looks_encoded(value)):
        return True
    is_input = not name.isupper()
    return is_input and bool(_VARIABLE.match(value)) and secrecy_of(value) is not Secrecy.NONE


def _scope_of(text: str, *, is_public: bool) -> MaskingScope | None:
    """Return where `text` is masked, or None if it is too ordinary to be masked at all.

    `is_public` says that the text is also the name of a user, a database or the like.
    """
    size = len(text.replace(MASK, ""))
    if size < _MIN_CHARS or text.lower() in _STOCK_WORDS or is_common_word(text):
        return None
    if len(set(text.lower()) - {"-"}) < 2 or (is_placeholder(text) and not is_odd(text[1:])):
        return None
    words = text.lower().replace("-", " ").replace("_", " ").split()
    if text.isdigit():
        return MaskingScope.WORDS if size >= _DISTINCT_NUMBER_CHARS else MaskingScope.ALONE
    if not "".join(words).isalpha():
        is_distinct = size >= _DISTINCT_NAME_CHARS
        return MaskingScope.ANYWHERE if is_distinct else MaskingScope.WORDS
    if is_public:
        return None
    is_long = size >= _DISTINCT_WORD_CHARS and not _STOCK_WORDS.issuperset(words)
    return MaskingScope.ANYWHERE if is_long or is_odd(text) else MaskingScope.ALONE
