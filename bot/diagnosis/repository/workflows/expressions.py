"""Evaluate a workflow's expressions, as far as the known values allow."""

from collections.abc import Mapping

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.workflows.templates import CLOSING, OPENING, split_template

Values = Mapping[str, str]
"""Maps a lower-case path, such as `matrix.os`, to the text that the runner would print for it."""

MAX_EXPRESSIONS = 100
MAX_EXPRESSION_CHARS = 500
MAX_TOKENS = 100
MAX_VALUE_CHARS = 2_000

_TOKEN = Pattern(r"'(?:[^']|'')*'|[\w.-]+|&&|\|\||[=!]=|\S")
_CONSTANTS = {"true": "true", "false": "false", "null": ""}
_FALSE = ("", "false", "0")
_STRING_FUNCTIONS = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "contains": str.__contains__,
}


def fill_expressions(text: str, values: Values) -> str:
    """Replace each expression in the text by its value. One of unknown value stays."""
    if OPENING not in text:
        return text
    literals, expressions = split_template(text)
    parts = [literals[0]]
    for count, (expression, literal) in enumerate(zip(expressions, literals[1:], strict=True)):
        value = value_of(expression, values) if count < MAX_EXPRESSIONS else None
        parts += [f"{OPENING} {expression} {CLOSING}" if value is None else value, literal]
    return "".join(parts)


def fully_filled(text: str, values: Values) -> str | None:
    """Return the text with all its expressions filled in, or None if a value is unknown."""
    text = fill_expressions(text, values)
    return None if OPENING in text else text


def condition_holds(condition: str, values: Values) -> bool | None:
    """Evaluate an `if:` or `continue-on-error:`, with or without braces. None means unknown."""
    condition = condition.strip().removeprefix(OPENING).removesuffix(CLOSING)
    return _truth(value_of(condition, values))


def value_of(expression: str, values: Values) -> str | None:
    if (value := values.get(expression.lower())) is not None:
        return value if len(value) <= MAX_VALUE_CHARS else None
    if len(expression) > MAX_EXPRESSION_CHARS or expression.isidentifier():
        return _CONSTANTS.get(expression.lower())
    tokens = [token[0] for token in _TOKEN.finditer(expression)]
    if len(tokens) > MAX_TOKENS:
        return None
    parser = _ExpressionParser(tokens[::-1], values)
    value = parser.disjunction()
    is_whole = parser.is_well_formed and not parser.tokens
    return value if is_whole and len(value or "") <= MAX_VALUE_CHARS else None


def _truth(value: str | None) -> bool | None:
    return None if value is None else value not in _FALSE


class _ExpressionParser:
    """A recursive descent parser that evaluates as it goes. None stands for an unknown value.

    The tokens are in reverse order, and are taken from the end of the list.
    """

    def __init__(self, tokens: list[str], values: Values) -> None:
        self.tokens, self._values = tokens, values
        self.is_well_formed = True

    def disjunction(self) -> str | None:
        value = self._conjunction()
        while self._accept("||"):
            right = self._conjunction()
            if _truth(value) is False:
                value = right
        return value

    def _conjunction(self) -> str | None:
        value = self._comparison()
        while self._accept("&&"):
            right = self._comparison()
            # Whatever an unknown left side is, the whole is false if the right side is.
            if _truth(value) or (value is None and right == "false"):
                value = right
        return value

    def _comparison(self) -> str | None:
        left = self._operand()
        if not (wants_equal := self._accept("==")) and not self._accept("!="):
            return left
        right = self._operand()
        # An empty value equals `false` but not `'false'`, and a value's type is not known here.
        if left is None or right is None or {left, right} in ({"", "false"}, {"", "0"}):
            return None
        return str((left.lower() == right.lower()) == wants_equal).lower()

    def _operand(self) -> str | None:
        token = self.tokens.pop() if self.tokens else ""
        if token == "!":
            truth = _truth(self._operand())
            return None if truth is None else str(not truth).lower()
        if token == "(":
            value = self.disjunction()
            self._expect(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if self._accept("("):
            return self._call(token.lower())
        if token[:1].isdigit():
            return token
        return _CONSTANTS.get(token.lower(), self._values.get(token.lower()))

    def _call(self, function: str) -> str | None:
        arguments = []
        while self.tokens and self.tokens[-1] != ")":
            arguments.append(self.disjunction())
            self._accept(",")
        self._expect(")")
        texts = [argument.lower() for argument in arguments if argument is not None]
        if function in _STRING_FUNCTIONS and len(texts) == len(arguments) == 2:
            return str(_STRING_FUNCTIONS[function](*texts)).lower()
        return self._values.get(f"{function}()") if not arguments else None

    def _accept(self, token: str) -> bool:
        """Consume the next token if it is `token`, and return whether it was."""
        if not self.tokens or self.tokens[-1] != token:
            return False
        self.tokens.pop()
        return True

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            self.is_well_formed = False
