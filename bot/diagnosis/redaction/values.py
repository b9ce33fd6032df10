"""Tell a secret from the words, code and placeholders that stand in the same places."""

import re
from collections.abc import Callable
from itertools import pairwise

from bot.diagnosis.patterns import Pattern

Span = tuple[int, int]

_PLACEHOLDER = Pattern(
    r"(?:[*.…x]+|\$\{.*|\$\(.*|\$(?:env:)?(?:[A-Z_][A-Z\d_]*|[a-z][A-Za-z_]*|\d)|%\w+%|%s"
    r"|\{\{.*|\{[\w.!]*\}|<.*|\[[A-Za-z ]+\]|\W{0,3})[\\.,;:)\]}]*$"
)
_WORDS = frozenset(
    """true false none null nil undefined unset empty yes no on off read write inherit
    str string bytes int bool boolean number any optional secretstr object required missing invalid
    expired failed passed error ok not is was must and or to the a for with in if can cannot
    option flag argument via requires instead await new self this redacted masked hidden""".split()  # noqa: SIM905
)
_NAME = Pattern(
    r"(?:(?:[a-z]{1,15}|[A-Z]{1,15})?(?:[A-Z]{1,4}[a-z]{2,})*\d{0,8}(?:[-_./:=@\\]+|$))+$"
)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}")
_ONE_CASE = re.compile(r"(?=[\dA-Fa-f]*+[G-Zg-z])(?=(?:\D*+\d){4})(?:[a-z\d]{32,}+|[A-Z\d]{32,}+)")
_CODE = Pattern(
    r"://|:$|^[{\[(]|^[v^~]?\d+\.\d+|^[&*!]*[A-Za-z_$@][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*[(\[<]"
    r"|^[&*!]*[A-Za-z_$@]+(?:(?:\??\.|::|->)[A-Za-z_]+)+$|(?i:^[a-z_]*(?:password|token|key)$)"
)
"""An address, a label, a collection, a version, a call, an attribute or a variable."""
_PATH = Pattern(r"(?:~|\.\.?|[A-Za-z]:)?[/\\]+[\w.@-]{1,16}(?:[/\\]|$)")


def is_placeholder(value: str) -> bool:
    """A mask, a variable or a template: it stands for a secret and is none."""
    return bool(_PLACEHOLDER.match(value))


def is_common_word(value: str) -> bool:
    """A keyword, a type, or a word that error messages put after "password" or "token"."""
    word = value.rstrip(".,:;?!)")
    return word.lower() in _WORDS or (word.isalpha() and word.endswith(("Error", "Exception")))


def is_path(value: str) -> bool:
    return bool(_PATH.match(value)) and not (value[0] == "/" and looks_encoded(value))


def is_name(value: str) -> bool:
    """Words and numbers, as in an identifier, a file's name or a version."""
    return bool(_NAME.match(value))


def is_unusual(value: str) -> bool:
    """No word of a message. This is asked where a telling name is near, but says little."""
    if len(value) < 8 or is_placeholder(value) or is_path(value) or "://" in value:
        return False
    one_word = value.isalnum() and not value.isdigit() and value[-2:].isdigit()
    return looks_encoded(value) or (
        mixes_letters_and_digits(value) and (one_word or not is_name(value))
    )


def looks_random(value: str, *, alone: bool) -> bool:
    """Not hexadecimal, as ids and hashes are. In a path, one case and digits are a build's hash."""
    if alone and _ONE_CASE.fullmatch(value.removeprefix("0x")):
        return True
    in_words = sum(map(len, _WORD.findall(value)))
    mixed = len(value) >= 24 and 5 * sum(map(str.islower, value)) > len(value)
    return mixed and looks_encoded(value) and 2 * in_words < len(value) and not is_name(value)


def mixes_letters_and_digits(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def looks_encoded(value: str) -> bool:
    """Capitals, small letters and digits alternate as in base64, not as in CamelCase or a path."""
    sample = value[:128]
    classes = [(letter.isupper(), letter.islower()) for letter in sample]
    changes = sum(one != other for one, other in pairwise(classes))
    capitals = sum(map(str.isupper, sample))
    return len(sample) >= 20 and changes >= 0.42 * len(sample) and capitals >= 0.22 * len(sample)


def looks_generated(value: str) -> bool:
    """Long, and made by a machine: hexadecimal, base64, a UUID."""
    if len(value) < 16 or " " in value or is_path(value):
        return False
    parts = value.replace("_", "-").replace("/", "-").replace(".", "-").split("-")
    return looks_encoded(value) or any(
        len(part) >= 8 and sum(map(str.isdigit, part)) >= 2 and not part.isdigit() for part in parts
    )


def _is_literal(value: str) -> bool:
    return not is_placeholder(value) and not is_common_word(value)


def _is_setting(value: str) -> bool:
    return _is_literal(value) and not is_path(value)


def _is_bare(value: str) -> bool:
    return _is_setting(value) and not _CODE.search(value)


def _is_token(value: str) -> bool:
    """A vendor's prefix can also begin a name: `sk-learn-examples-and-tutorials`."""
    longest = max(map(len, value.replace("_", "-").replace(".", "-").split("-")))
    return looks_encoded(value) or (not is_name(value) and (longest > 15 or looks_generated(value)))


CHECKS: dict[str, Callable[[str], bool]] = {
    "literal": _is_literal,
    "mixed": lambda value: _is_literal(value) and mixes_letters_and_digits(value),
    "long or mixed": lambda one: _is_literal(one) and (len(one) > 15 or CHECKS["mixed"](one)),
    "setting": _is_setting,
    "bare": _is_bare,
    "bare and mixed": lambda value: _is_bare(value) and mixes_letters_and_digits(value),
    "unusual": is_unusual,
    "generated": looks_generated,
    "token": _is_token,
}
