"""Tell a secret from the words, code and placeholders that stand in the same places."""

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
_PATH = Pattern(r"(?:~|\.\.?|[A-Za-z]:)?[/\\]+[\w.@-]{1,16}(?:[/\\]|$)")


def is_placeholder(value: str) -> bool:
    """A mask, a variable or a template: it stands for a secret and is none."""
    return bool(_PLACEHOLDER.match(value))


def is_common_word(value: str) -> bool:
    """A keyword, a type, or a word that error messages put after "password" or "token"."""
    word = value.rstrip(".,:;?!)")
    return word.lower() in _WORDS or (word.isalpha() and word.endswith(("Error", "Exception")))


def is_path(value: str) -> bool:
    return bool(_PATH.match(value)) and not looks_encoded(value)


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
