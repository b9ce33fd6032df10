"""Secrets that are known by the name they are given: `PASSWORD=…`, `"token": "…"`, `Pwd=…;`.

The same names fill source lines and error messages (`password: str`, `token = get_token()`,
`Unexpected token: '}'`), so the name, the separator and the value are weighed together.
"""

from collections.abc import Iterator

from bot.diagnosis.patterns import Match, Pattern
from bot.diagnosis.redaction.values import (
    Span,
    is_common_word,
    is_path,
    is_placeholder,
    looks_generated,
    mixes_letters_and_digits,
)

_CUES = ("pass", "pwd", "secret", "token", "key", "credential", "auth")
_ASSIGNMENT = Pattern(
    rf"([\w.-]*(?i:{'|'.join(_CUES)})[\w-]*)"
    r"""((?:\\?["'])?\]?(?:: ?(?:str|string|String) =|[ \t]*(?:=>|:=|[:=]))[ \t]*)"""
)
_PASSWORD_NAME = Pattern(r"(?i:pass(?:word|wd|phrase)|pwd|[_.-]pass|(?:store|key)pass)\d?$")
_SECRET_NAME = Pattern(
    r"(?i:(?:secret|token|credentials?|_auth|key_base"
    r"|(?:api|access|secret|private|account|signing|encryption|master|license|app)[_-]?key)$)"
)
_PERHAPS_SECRET_NAME = Pattern(r"(?i:password|secret|token|api_?key|^auth$|key-data$)|_KEY$")
_PUBLIC_NAME = Pattern(
    r"(?i)(?:file|path|dir|ur[il]|name|_id|type|arn|sha|hash|version|(?:cache|public|gpg)_key)$"
    r"|^test_|tokeniz|publickey"
)
_QUOTED = Pattern(r"""[bfru]?(?:\\"([^"\n]*?)\\"|"((?:[^"\\\n]|\\.)*)|'((?:[^'\\\n]|\\.)*))""")
_WORD = Pattern(r"""[^\s"'`]+""")
_LIST_ITEM = Pattern(r"""[^\s"'`]+?(?:[&;,][\w.-]+(?: \w+)*=|[,;)}]*(?:[\s"'`]|$))""")
_EXPRESSION = Pattern(r"[(\[{&*!]*[A-Za-z_$@][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?:[(\[<]|$)")
_VERSION = Pattern(r"[v^~]?\d+\.\d+")
_LONGEST_VALUE = 500
"""How far a value is read to judge it. A longer one is masked to the end of its line."""


def assigned_secrets(text: str, lowered: str) -> Iterator[Span]:
    if ("=" not in text and ":" not in text) or not any(cue in lowered for cue in _CUES):
        return
    masked_to = 0
    for found in _ASSIGNMENT.finditer(text):
        if found.end() >= masked_to and (span := _secret_value(text, found)):
            start, masked_to = span
            if masked_to >= found.end() + _LONGEST_VALUE - 1:
                line_end = text.find("\n", masked_to)
                masked_to = len(text) if line_end < 0 else line_end
            yield start, masked_to


def _secret_value(text: str, assignment: Match) -> Span | None:
    name, separator, at = assignment[1], assignment[2], assignment.end()
    if _PUBLIC_NAME.search(name) and not _PASSWORD_NAME.search(name):
        return None
    if not (_PERHAPS_SECRET_NAME.search(name) or _is_secret_name(name)):
        return None
    rest = text[at : at + _LONGEST_VALUE].partition("\n")[0]
    # `token == x`, `token::Kind`, `?token=&page=2`
    if rest.startswith(("=", ":", "&", ";")) and not separator.endswith(" "):
        return None
    before = text[max(assignment.start() - 2, 0) : assignment.start()]
    in_sentence = separator.strip() == ":" and name.isalpha() and _ends_with_word(before)
    if quoted := _QUOTED.match(rest):
        group = next(group for group in (1, 2, 3) if quoted[group] is not None)
        # In `input("Password: ")` the quote closes a string.
        opens = not quoted[group].startswith((")", " ", ",", ";"))
        secret = opens and _is_secret_string(name, quoted[group], in_sentence)
        return (at + quoted.start(group), at + quoted.end(group)) if secret else None
    value = _bare_value(name, rest)
    after = rest[len(value) :].strip()
    secret = bool(value) and _is_secret_word(name, separator, value, after, in_sentence)
    return (at, at + len(value)) if secret else None


def _ends_with_word(before: str) -> bool:
    return before[:1].isalpha() and before[1:] == " " and before[0] not in "EZ"  # pytest, a time


def _is_secret_name(name: str) -> bool:
    return bool(_PASSWORD_NAME.search(name) or _SECRET_NAME.search(name))


def _bare_value(name: str, rest: str) -> str:
    """The word, without the punctuation or the next pair of a query or connection string."""
    word, item = _WORD.match(rest), _LIST_ITEM.match(rest)
    if not word or not item:
        return ""
    value: str = item[0]
    if value.endswith("=") and (cut := max(map(value.rfind, "&;,"))) > 0:
        return value[:cut]
    return str(word[0]).rstrip("\\" if name.isupper() else ",;)}\\")


def _is_secret_string(name: str, value: str, in_sentence: bool) -> bool:
    if is_placeholder(value) or is_common_word(value) or is_path(value):
        return False
    if _PASSWORD_NAME.search(name):
        return True
    # To a parser, a token is a piece of the source; `credentials: "include"` is an option of fetch.
    if (
        name.lower() in ("token", "credentials")
        or name.endswith(("_token", "Token"))
        or in_sentence
    ):
        return looks_generated(value) or (
            len(value) >= 8
            and " " not in value
            and (mixes_letters_and_digits(value) or not in_sentence)
            and value != "same-origin"
        )
    return bool(_SECRET_NAME.search(name)) or looks_generated(value)


def _is_secret_word(name: str, separator: str, value: str, after: str, in_sentence: bool) -> bool:
    if is_placeholder(value) or is_common_word(value) or is_path(value) or "://" in value:
        return False
    if name.isupper() and separator == "=" and _is_secret_name(name):
        return True
    expression = _EXPRESSION.match(value)
    if expression and expression[0].endswith(("(", "[", "<")) and not value[-1].isalnum():
        return False
    if looks_generated(value):
        return True
    if not _is_secret_name(name) or _VERSION.match(value) or value.startswith(("{", "[", "(")):
        return False
    if expression and _names_a_variable(expression[0], after):
        return False
    shortest = 4 if _PASSWORD_NAME.search(name) else 6
    if len(value) < shortest or value.endswith(":"):
        return False
    if mixes_letters_and_digits(value) or separator == "=":
        return True
    # A plain word is a value only where it ends a line of YAML or INI.
    return not after and not in_sentence and name.lower() != "token"


def _names_a_variable(expression: str, after: str) -> bool:
    if expression.endswith(("(", "[", "<")):
        return True
    if any(map(str.isdigit, expression)):
        return False
    return (
        after.startswith((",", ")"))
        or any(sign in expression for sign in (".", "::", "->"))
        or (expression.isidentifier() and expression.lower().endswith(("password", "token", "key")))
    )
