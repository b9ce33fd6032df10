"""Tell a message about a password from a password: both stand after its name, often in quotes."""

from bot.diagnosis.patterns import lazy_re

_WORD = lazy_re(r"[A-Z]?[^\W\dA-Z_]++(?:['’]t)?|[A-Z]++")
_MIXED_WORD = lazy_re(r"[A-Za-z][0-9]|[0-9][A-Za-z]")
"""As in `hunter2`. A message's numbers stand apart: `8-64 characters`, `min:8`."""
_TERM = lazy_re(r"(?i)\b(?:base|utf-?|sha-?|md|oauth|ipv|s|v|x|rsa?|hs|aes)[0-9]{1,3}+\b|\b2fa\b")
"""These mix letters and digits too, and messages use them."""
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
"""What validation says, in English and in a few other languages."""
_OPENING_WORDS = frozenset(
    "is are was has have does did may can could needs contains already not no only".split()  # noqa: SIM905
)
"""Such a message goes on from the field's name: `password` `is taken`."""
_COMPLAINING_PAIRS = (
    *(" not a ", " not be ", " not set ", " not found ", " is not ", " has been "),
    *(" same as ", " try again "),
)
_IN_A_CODE = frozenset(
    """password passwords token secret key api auth user validation errors is not be a at short long
    common string nullable sometimes confirmed""".split()  # noqa: SIM905
)
"""The other words of an error's code or a rule: `too_short`, `required|min:8`."""
_PASSWORD = frozenset({"password", "passwords", "passwort", "passe", "contraseña", "senha"})
_CYRILLIC, _CJK = "\u0400", "\u2e80"
_READ_CHARS = 300


def is_sentence(value: str) -> bool:
    """A validation message, its code or a form's label. A passphrase has other words."""
    value = value[:_READ_CHARS]
    parts = value.split()
    if not parts or _MIXED_WORD.search(_TERM.sub("", value) if len(parts) > 2 else value):
        return False
    if sum(letter >= _CJK and letter.isalpha() for letter in value) >= 4:
        return True
    words = [word.lower() for word in _WORD.findall(value)]
    complains = not _COMPLAINTS.isdisjoint(words)
    if len(parts) == 1:
        is_code = complains and all(word in _COMPLAINTS or word in _IN_A_CODE for word in words)
        return is_code or value == "Password"
    if complains or parts[0].lower() in _OPENING_WORDS:
        return True
    if any(pair in f" {' '.join(words)} " for pair in _COMPLAINING_PAIRS):
        return True
    if value[0] >= _CYRILLIC and value[0].isalpha():
        return True
    is_about_it = not _PASSWORD.isdisjoint(words)
    return value[0].isupper() and (is_about_it or (len(parts) > 2 and value[-1] in ".?:"))
