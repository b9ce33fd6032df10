"""Tell a secret from the words, code and placeholders that appear in the same positions."""

from collections.abc import Callable
from itertools import pairwise

from bot.diagnosis.patterns import Pattern, lazy_re
from bot.diagnosis.redaction.sentences import is_sentence

Span = tuple[int, int]

_PLACEHOLDER = Pattern(
    r"(?:[*.…x]+|\$\{.*|\$\(.*|\$(?:env:)?(?:[A-Z_][A-Z\d_]*|[a-z][A-Za-z_]*|\d)|%\w+%|%s"
    r"|\$[a-z]+(?:_[a-z\d]+){2,}|\{\{.*|\{[\w.!]*\}|<.*|\[[A-Za-z ]+\]|\W{0,3})[\\.,;:)\]}]*$"
)
_COMMON_WORDS = frozenset(
    """true false none null nil undefined unset empty yes no on off read write inherit
    str string bytes int bool boolean number any optional secretstr object required missing invalid
    expired failed passed error ok not is was must and or to the a for with in if can cannot
    option flag argument via requires instead await new self this redacted masked hidden""".split()  # noqa: SIM905
)
_NAME = Pattern(
    r"(?:(?:[a-z]{1,15}|[A-Z]{1,15})?(?:[A-Z]{1,4}[a-z]{2,})*\d{0,8}(?:[-_./:=@\\]+|$))+$"
)
_WORD = lazy_re(r"[A-Z]?[a-z]{3,}")
_SINGLE_CASE_TOKEN = lazy_re(
    r"(?=[\dA-Fa-f]*+[G-Zg-z])(?=(?:\D*+\d){4})(?:[a-z\d]{32,}+|[A-Z\d]{32,}+)"
)
_CODE = Pattern(
    r"://|:$|^[{\[(]|^[v^~]?\d+\.\d+|^[&*!]*[A-Za-z_$@][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*[(\[<]"
    r"|^[&*!]*[A-Za-z_$@]+(?:(?:\??\.|::|->)[A-Za-z_]+)+$|(?i:^[a-z_]*(?:password|token|key)$)"
    r"|^[a-z_]+_(?:pwd?|hash|input|field|creds|file|env)$"
    r"|^(?:[A-Z][a-z]+)*(?:Field|Type|Str|String|Input|Value|Schema|Hash|Credentials?)$"
)
"""Matches a URL, a label, a collection, a version, a call, an attribute, a variable or a type."""
_TECHNICAL = Pattern(
    r"(?i)(?:sha|md|base|utf-?|oauth|python|u?int|float|[hre]s|aes|argon)\d+\w{0,3}$"
    r"|\d+\.\d+m?s$"
)
"""Matches harmless words with a digit that occur near a secret's name, such as `sha256`."""
_LONG_HEXADECIMAL = Pattern(r"[\dA-Fa-f]{24,}$")
_CALL = Pattern(r"(?:[A-Za-z_.]+|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+)\(")
_PATH = Pattern(r"(?:~|\.\.?|[A-Za-z]:)?[/\\]+[\w.@-]{1,16}(?:[/\\]|$)")


def is_placeholder(value: str) -> bool:
    """Return whether the value is a mask, a variable or a template that stands for a secret."""
    return bool(_PLACEHOLDER.match(value))


def is_common_word(value: str) -> bool:
    """Return whether the value is a keyword, a type, or a word that errors put after "token"."""
    word = value.rstrip(".,:;?!)")
    is_error = word.isalpha() and word.endswith(("Error", "Exception"))
    return word.lower() in _COMMON_WORDS or is_error or bool(_TECHNICAL.match(word))


def is_path(value: str) -> bool:
    return bool(_PATH.match(value)) and not (value[0] == "/" and looks_encoded(value))


def is_name(value: str) -> bool:
    """Return whether the value is words and numbers, like an identifier, file name or version."""
    return bool(_NAME.match(value))


def is_unusual(value: str) -> bool:
    """Return whether the value is too unusual to be a word of a message.

    This check applies where a secret's name is near the value, but that alone proves little.
    """
    if len(value) < 8 or is_path(value) or "://" in value:
        return False
    if not _is_literal(value):
        return False
    is_numbered_word = value.isalnum() and not value.isdigit() and value[-2:].isdigit()
    return looks_encoded(value) or (
        mixes_letters_and_digits(value) and (is_numbered_word or not is_name(value))
    )


def is_odd(value: str) -> bool:
    """Return whether the value is neither a word nor an identifier. It may be short.

    This check applies where the name beside the value only hints at a secret.
    """
    if len(value) < 6 or not _is_bare(value):
        return False
    if value.isalnum():
        is_mixed = mixes_letters_and_digits(value) or not (value.isdigit() or is_name(value))
    else:
        is_mixed = mixes_letters_and_digits(value) and not is_name(value)
    return is_mixed or looks_generated(value)


def looks_random(value: str, *, alone: bool) -> bool:
    """Return whether the value is a random string, but not hexadecimal as ids and hashes are.

    Letters of one case with digits count only `alone`, because in a path they are a build's hash.
    """
    if alone and _SINGLE_CASE_TOKEN.fullmatch(value.removeprefix("0x")):
        return True
    chars_in_words = sum(map(len, _WORD.findall(value)))
    mixed = len(value) >= 24 and 5 * sum(map(str.islower, value)) > len(value)
    return mixed and looks_encoded(value) and 2 * chars_in_words < len(value) and not is_name(value)


def mixes_letters_and_digits(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def looks_encoded(value: str) -> bool:
    """Return whether capitals, small letters and digits alternate as in base64.

    CamelCase names and paths alternate less often.
    """
    sample = value[:128]
    classes = [(letter.isupper(), letter.islower()) for letter in sample]
    changes = sum(previous != current for previous, current in pairwise(classes))
    capitals = sum(map(str.isupper, sample))
    return len(sample) >= 20 and changes >= 0.42 * len(sample) and capitals >= 0.22 * len(sample)


def looks_generated(value: str) -> bool:
    """Return whether the value is long and machine-made, like hexadecimal, base64 or a UUID."""
    if len(value) < 16 or " " in value or is_path(value):
        return False
    parts = value.replace("_", "-").replace("/", "-").replace(".", "-").split("-")
    if _LONG_HEXADECIMAL.match(value):
        return True
    return looks_encoded(value) or any(
        len(part) >= 8 and sum(map(str.isdigit, part)) >= 2 and not part.isdigit() for part in parts
    )


def _is_argument(value: str) -> bool:
    """Check a value in a position where no message can be, so even a sentence is a passphrase."""
    return not is_placeholder(value) and not is_common_word(value)


def _is_literal(value: str) -> bool:
    return _is_argument(value) and not is_sentence(value)


def _is_setting(value: str) -> bool:
    return _is_literal(value) and not is_path(value)


def _is_bare(value: str) -> bool:
    return _is_setting(value) and not _CODE.search(value)


def _is_token(value: str) -> bool:
    """Tell a token from a name with a vendor's prefix, like `sk-learn-examples-and-tutorials`."""
    longest = max(map(len, value.replace("_", "-").replace(".", "-").split("-")))
    return looks_encoded(value) or (not is_name(value) and (longest > 15 or looks_generated(value)))


CHECKS: dict[str, Callable[[str], bool]] = {
    "literal": _is_literal,
    "argument": _is_argument,
    "argument but no path": lambda value: _is_argument(value) and not is_path(value),
    "mixed": lambda value: _is_literal(value) and mixes_letters_and_digits(value),
    "long or mixed": lambda text: _is_literal(text) and (len(text) > 15 or CHECKS["mixed"](text)),
    "setting": _is_setting,
    "bare": _is_bare,
    "bare and mixed": lambda value: _is_bare(value) and mixes_letters_and_digits(value),
    "unusual": is_unusual,
    "odd": is_odd,
    "generated": lambda value: looks_generated(value) and not _CALL.match(value),
    "token": _is_token,
}
