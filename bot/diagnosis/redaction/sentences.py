"""Tell a password from a message about one. Both follow the word "password", often in quotes."""

from bot.diagnosis.patterns import lazy_re

_WORD = lazy_re(r"[A-Z]?[^\W\dA-Z_]++(?:['’]t)?|[A-Z]++")
_MIXED_WORD = lazy_re(r"[A-Za-z][0-9]|[0-9][A-Za-z]")
"""Matches a letter next to a digit, as in `hunter2`. A message keeps them apart: `min:8`."""
_TECHNICAL_TERM = lazy_re(
    r"(?i)\b(?:base|utf-?|sha-?|md|oauth|ipv|s|v|x|rsa?|hs|aes)[0-9]{1,3}+\b|\b2fa\b"
)
"""Matches the terms that mix letters and digits but are usual in messages, such as `base64`."""
_COMPLAINTS = frozenset(
    """required requires invalid valid missing incorrect wrong expired revoked mismatch match
    matches blank empty null undefined weak too must should shall cannot can't doesn't don't isn't
    unable failed error denied rejected refused allowed expected least minimum maximum min max
    characters chars length field mandatory please enter provide provided confirm forgot
    exists taken uppercase lowercase digit digits letter letters bad
    compromised malformed unknown unauthorized
    unsupported incorrectly successfully exceeds exceeded locked disabled longer shorter stronger
    contain differ unique
    erforderlich ungültig muss obligatoire invalide doit obligatorio requerido inválido inválida
    debe obrigatório obrigatória deve obbligatorio verplicht""".split()  # noqa: SIM905
)
"""Validation messages use these words, in English and in a few other languages."""
_OPENING_WORDS = frozenset(
    "is are was has have does did may can could needs contains already not no only".split()  # noqa: SIM905
)
"""A message that continues the field's name starts with one of these, as in `is taken`."""
_COMPLAINING_PAIRS = (
    *(" not a ", " not be ", " not set ", " not found ", " is not ", " has been "),
    *(" same as ", " try again "),
)
_ERROR_CODE_WORDS = frozenset(
    """password passwords token secret key api auth user validation errors is not be a at short long
    common string nullable sometimes confirmed""".split()  # noqa: SIM905
)
"""These are the other words of an error code or a rule, such as `too_short` or `required|min:8`."""
_WORDS_FOR_PASSWORD = frozenset(
    {"password", "passwords", "passwort", "passe", "contraseña", "senha"}
)
_CYRILLIC, _CJK = "\u0400", "\u2e80"
_READ_CHARS = 300


def is_sentence(value: str) -> bool:
    """Return whether the value is a validation message, an error code or a form's label.

    A passphrase has several words too, but not the words that these use.
    """
    value = value[:_READ_CHARS]
    parts = value.split()
    if not parts or _MIXED_WORD.search(_TECHNICAL_TERM.sub("", value) if len(parts) > 2 else value):
        return False
    if sum(letter >= _CJK and letter.isalpha() for letter in value) >= 4:
        return True
    words = [word.lower() for word in _WORD.findall(value)]
    complains = not _COMPLAINTS.isdisjoint(words)
    if len(parts) == 1:
        is_code = complains and all(
            word in _COMPLAINTS or word in _ERROR_CODE_WORDS for word in words
        )
        return is_code or value == "Password"
    if complains or parts[0].lower() in _OPENING_WORDS:
        return True
    if any(pair in f" {' '.join(words)} " for pair in _COMPLAINING_PAIRS):
        return True
    if value[0] >= _CYRILLIC and value[0].isalpha():
        return True
    mentions_password = not _WORDS_FOR_PASSWORD.isdisjoint(words)
    return value[0].isupper() and (mentions_password or (len(parts) > 2 and value[-1] in ".?:"))
