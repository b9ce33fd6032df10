"""What a message says of a call that does not fit its function's parameters."""

from typing import Literal, NamedTuple

from bot.diagnosis.patterns import PatternSet, pattern_of
from bot.diagnosis.repository.messages.absences import CLOSE, OPEN

Fault = Literal["too-few", "too-many", "count", "type", "any"]

_FUNCTION = r"(?:(?P<owner>\w+)(?:\.|::))?(?P<function>[\w$]+)"
_QUALIFIED = rf"(?:[\w\\]+(?:\.|::|\\))*?{_FUNCTION}"
_PARAMETER = rf"(?:{OPEN}|[:$])?(?P<parameter>\w+):?{CLOSE}?"
_MYPY_CALLEE = r'"(?P<function>\w+)"(?: of "(?P<owner>\w+)")?'
_MESSAGES: tuple[tuple[Fault, str], ...] = (
    # Python, mypy, pyright and pylint.
    ("too-few", rf"{_FUNCTION}\(\) missing \d+ required [\w-]+ arguments?: {_PARAMETER}"),
    ("too-many", rf"{_FUNCTION}\(\) got an unexpected keyword argument {_PARAMETER}"),
    ("too-many", rf"{_FUNCTION}\(\) takes (?:no arguments|(?:from \d+ to )?\d+ positional)"),
    ("any", rf"{_FUNCTION}\(\) got (?:multiple values|some positional-only)"),
    ("too-few", rf"Missing \w+ arguments? {_PARAMETER}.* (?:to|for) {_MYPY_CALLEE}"),
    ("too-many", rf"Unexpected keyword argument {_PARAMETER}(?: for {_MYPY_CALLEE})?"),
    ("too-many", rf"Too many (?:positional )?arguments for {_MYPY_CALLEE}"),
    ("type", rf"Argument \S+ to {_MYPY_CALLEE} has incompatible type"),
    (
        "too-few",
        rf"(?:Arguments? missing|No value(?: passed)?) for (?:parameter|argument)s? {_PARAMETER}",
    ),
    (
        "too-many",
        rf"(?:No parameter named|parameter with (?:this name:|name|the name)) {_PARAMETER}",
    ),
    # TypeScript.
    ("count", r"Expected (?:at least )?\d+(?:-\d+)? (?:more )?(?:positional )?argument"),
    ("type", r"Argument of type .* (?:is not assignable|cannot be assigned) to parameter"),
    (
        "too-few",
        rf"Property {_PARAMETER} is missing in type .* required in type '(?P<function>\w+)",
    ),
    ("too-few", rf"missing the following properties from type '(?P<function>\w+)': {_PARAMETER}"),
    # Go.
    ("too-few", r"not enough arguments in call to (?:\S*\.)?(?P<function>\w+)"),
    ("too-many", r"too many arguments in call to (?:\S*\.)?(?P<function>\w+)"),
    ("type", r"cannot use .* in argument to (?:\S*\.)?(?P<function>\w+)"),
    (
        "count",
        r"too (?:few|many) values in (?:struct literal of type )?(?:\w+\.)?(?P<function>\w+)",
    ),
    # Rust.
    ("count", r"this [\w ]+ takes \d+ arguments? but"),
    ("too-few", rf"missing fields? {_PARAMETER}.* in initializer of `{_QUALIFIED}[`<]"),
    ("type", r"arguments to this \w+ are incorrect|\[E0308\]: mismatched types"),
    # Java, Kotlin and C#.
    (
        "any",
        r"(?:method|constructor) (?P<function>\w+) in \w+ (?:\w+\.)*(?P<owner>\w+)\S* cannot be"
        r" applied",
    ),
    ("any", r"no suitable (?:method|constructor) found for (?P<function>\w+)"),
    (
        "type",
        r"incompatible types: .* cannot be converted|Argument type mismatch|Argument \d+:"
        r" cannot convert|Type mismatch: inferred type",
    ),
    (
        "too-few",
        rf"corresponds to the required (?:formal )?parameter {_PARAMETER} of '{_QUALIFIED}[(<]",
    ),
    ("count", r"No overload for method '(?P<function>\w+)' takes"),
    ("count", rf"'{_QUALIFIED}' does not contain a constructor that takes"),
    ("too-many", rf"overload for '(?P<function>\w+)' does not have a parameter named {_PARAMETER}"),
    # C and C++.
    (
        "count",
        rf"too (?:few|many) arguments to function {OPEN}(?:[^(]* [*&]*)?{_QUALIFIED}(?:\(|{CLOSE})",
    ),
    ("any", rf"no matching [\w ]+ (?:call to|initialization of) {OPEN}{_QUALIFIED}(?:\(|{CLOSE})"),
    # Swift and Dart.
    ("too-few", rf"missing arguments? for parameters? (?:#\d|{_PARAMETER})"),
    ("too-many", rf"extra arguments? (?:{_PARAMETER} |at positions .*)?in call|takes no arguments"),
    ("any", r"(?:incorrect|missing|extraneous) argument labels?"),
    ("type", r"to expected argument type|can't be assigned to the parameter type"),
    ("too-few", rf"named parameter {_PARAMETER} (?:must be provided|is required)"),
    ("too-many", rf"The named parameter {_PARAMETER} isn't defined"),
    ("too-few", r"positional argument(?:s|\(s\))? expected"),
    # Ruby and PHP.
    ("count", r"wrong number of arguments"),
    ("too-few", rf"missing keywords?: {_PARAMETER}"),
    ("too-many", rf"(?:unknown keywords?:|Unknown named parameter) {_PARAMETER}"),
    ("too-few", rf"Too few arguments to function {_QUALIFIED}\(\)"),
    ("type", rf"{_FUNCTION}\(\): Argument #\d+ \(\$(?P<parameter>\w+)\) must be of type"),
    ("count", rf"{_FUNCTION}(?:\(\))? invoked with \d+ parameters?"),
    # Wordings that many tools share.
    ("too-few", r"(?i)too few (?:positional )?arguments"),
    ("too-many", r"(?i)too many (?:positional )?arguments"),
)
_ANY = PatternSet([source for _, source in _MESSAGES])


class WrongCall(NamedTuple):
    """A call that does not fit its function. A name is empty if the message does not give it."""

    fault: Fault
    function: str
    owner: str
    """The type or namespace that the function belongs to."""
    parameter: str


def wrong_call_in(message: str) -> WrongCall | None:
    for index in _ANY.matching(message):
        fault, source = _MESSAGES[index]
        if match := pattern_of(source).search(message):
            parts = match.groupdict()
            return WrongCall(fault, *(parts.get(name) or "" for name in WrongCall._fields[1:]))
    return None
