"""The name, key or file that a message says is missing."""

from functools import lru_cache
from typing import Literal, NamedTuple

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import PatternSet, pattern_of

MissingKind = Literal["name", "member", "parameter", "key", "file"]

OPEN, CLOSE = "['\"`‘]", "['\"`’]"
_WORD = r"(?P<name>[\w$]+)"
_NAME, _QUOTED_NAME = f"{OPEN}?{_WORD}{CLOSE}?", f"{OPEN}{_WORD}[?!]?{CLOSE}"
_QUOTED = "[^'\"`’]+"
_OWNER = rf"(?:{OPEN}(?:typeof import\()?)+(?P<owner>{_QUOTED}){CLOSE}"
_PATH = rf"{OPEN}(?P<name>{_QUOTED}){CLOSE}"
_KIND_OF_NAME = (
    "local|variable|or|method|names?|identifier|function|type|value|struct|variant|union|macro"
    "|trait|tuple|constant|class|namespace|reference|module or|crate|unlinked|external"
)
_MESSAGES: tuple[tuple[MissingKind, str], ...] = (
    # Python, mypy, pyright and pylint.
    (
        "key",
        rf"(?:KeyError:|key not found:|Undefined array key) (?:{OPEN}|:)(?P<name>[\w-]+)"
        rf"(?:{CLOSE}|$| \()",
    ),
    ("parameter", rf"(?P<owner>\w+)\(\) got an unexpected keyword argument {_NAME}"),
    ("member", rf"<module {_OWNER}.*> does not have the attribute {_NAME}"),
    ("member", rf"{_OWNER}>? (?:object )?(?:has no|does not have the) attribute {_NAME}"),
    ("member", rf"Module has no attribute {_NAME}"),
    ("member", rf"{_OWNER} has no {_QUOTED_NAME} member"),
    ("member", rf"(?:cannot import|No) name {_NAME} (?:from|in) (?:[\w ]+ )?{_OWNER}"),
    ("member", rf"{_QUOTED_NAME} is not a known attribute of module {_OWNER}"),
    ("member", rf"Cannot access (?:attribute|member) {_NAME} for (?:class|type) {_OWNER}"),
    ("member", rf"{_QUOTED_NAME} is unknown import symbol"),
    ("name", rf"fixture {_QUOTED_NAME} not found"),
    # JavaScript, TypeScript and bundlers.
    (
        "member",
        rf"{_OWNER}{CLOSE}? (?:has no exported member|does not provide an export)(?: named)?"
        rf" {_NAME}",
    ),
    ("member", rf"{_OWNER}{CLOSE}? declares {_NAME} locally, but it is"),
    ("member", rf"{_QUOTED_NAME} is not exported (?:by|from) {_OWNER}"),
    ("member", rf"No matching export in {_OWNER} for import {_NAME}"),
    ("member", rf"export {_QUOTED_NAME} (?:\(.*?\) )?was not found in {_OWNER}"),
    ("member", rf"{_QUOTED_NAME} does not exist (?:on|in) type {_OWNER}"),
    ("member", rf"\.{_NAME}\)? is not a (?:function|constructor)"),
    ("name", rf"in scope for the shorthand property {_NAME}"),
    # Go.
    ("member", rf"\(type \*?(?P<owner>[\w.]+)\S* has no field or method {_NAME}"),
    ("member", rf"unknown field {_NAME} in struct literal of type (?P<owner>[\w.]+)"),
    ("member", rf"undefined: (?P<owner>\w+)\.{_NAME}"),
    ("file", r"(?:provides|providing) package (?P<name>[\w./-]+)"),
    ("file", r"package (?P<name>[\w./-]+) is not in (?:std|GOROOT)"),
    # Rust, C and C++.
    ("member", rf"no (?:\w+ )*?(?:named|field) {_NAME} (?:found for|on|in) (?:\w+ )*{_OWNER}"),
    ("member", rf"{_OWNER} (?:has no|does not have a) (?:field|member)(?: named)? {_QUOTED_NAME}"),
    ("member", rf"unresolved imports? `(?P<owner>[\w:]+)::{_NAME}"),
    (
        "member",
        rf"(?:cannot|could not) find (?:\w+,? )*{_QUOTED_NAME} in (?:module |crate )?{_OWNER}",
    ),
    ("member", rf"{_QUOTED_NAME} is not a member of {_OWNER}"),
    ("file", rf"file not found for module {_PATH}"),
    (
        "name",
        rf"(?:implicit declaration of function|unknown type name|undefined reference to)"
        rf" {OPEN}{_WORD}",
    ),
    ("name", rf"{_QUOTED_NAME} (?:does not name a type|has not been declared)"),
    # Java, Kotlin, C#, Dart and Swift.
    ("member", rf"symbol: +\w+ {_WORD}.*location: +variable \w+ of type (?P<owner>[\w.]+)"),
    ("member", rf"{_OWNER} does not contain a definition for {_NAME}"),
    ("member", rf"{_QUOTED_NAME} isn't defined for the (?:type|class) {_OWNER}"),
    ("member", rf"Member not found: '(?:(?P<owner>\w+)\.)?{_WORD}"),
    ("member", rf"name {_QUOTED_NAME} does not exist in the (?:namespace|type) {_OWNER}"),
    (
        "name",
        rf"(?:symbol: +\w+|Method not found:) {_NAME}|The (?:type or namespace )?name"
        rf" '(?P<quoted>\w+)",
    ),
    ("name", rf"Type {_QUOTED_NAME} not found|'(?P<quoted>\w+)' isn't a type"),
    ("file", r"package (?P<name>[\w.]+) does not exist"),
    # Ruby and PHP.
    (
        "member",
        rf"undefined method {_QUOTED_NAME} for (?:an instance of |class |module "
        rf"|#<)?(?P<owner>\w+(?:::\w+)*)",
    ),
    (
        "member",
        rf"(?i)undefined (?:static )?(?:method|constant|property):? (?P<owner>[\w\\]+)::\$?{_WORD}",
    ),
    ("name", rf"uninitialized constant (?:\S+::)?{_WORD}"),
    (
        "name",
        rf'(?:undefined function |(?:Class|Interface|Trait) "|Undefined variable:? \$)'
        rf"(?:\w+\\)*{_WORD}",
    ),
    ("file", r"cannot load such file -- (?P<name>\S+)"),
    # Wordings that many tools share.
    (
        "name",
        r"(?i)(?:undefined|undeclared|unresolved|cannot find|cannot access)"
        rf" (?:(?:{_KIND_OF_NAME}),? )*{_QUOTED_NAME}",
    ),
    (
        "name",
        rf"(?:^|[\s(]){_NAME} (?:is not (?:defined|a function|a constructor)|was not declared"
        rf"|undeclared)",
    ),
    ("name", rf"(?i)(?:undefined:|unresolved reference:) {_NAME}"),
    (
        "file",
        rf"(?i)(?:no module named|no such file[\w ,:]*|(?:can(?:not|'t)|could not|failed to"
        rf"|unable to) (?:find|resolve|load|open|import|stat)[\w ]*|module not found:?|URI"
        rf" doesn't exist:|Error when reading) {_PATH}(?: (?:imported )?from"
        rf" {OPEN}?(?P<owner>[^\s'\"]+))?",
    ),
    ("file", rf"Import {_PATH} could not be resolved"),
    ("file", r"No module named (?P<name>[\w.]+)"),
    ("file", rf"(?i){OPEN}?(?P<name>[\w./-]+){CLOSE}?:? (?:no such file|file not found)"),
)
_ANY = PatternSet([source for _, source in _MESSAGES])
_BUILT_IN_TYPES = frozenset(
    {"NoneType", "None", "str", "int", "float", "bool", "bytes", "list", "tuple", "dict", "set"}
    | {"nil", "never", "unknown", "string", "number"}
)


class MissingName(NamedTuple):
    """Something that an error message says does not exist."""

    kind: MissingKind
    name: str
    owner: str = ""
    """The type or module that lacks it. For a file, the one that imports it."""


@lru_cache(maxsize=64)
def failed_lookup_in(message: str) -> MissingName | None:
    """Return what the message says was not found, even if it was looked up on a built-in type."""
    for index in _ANY.matching(message):
        kind, source = _MESSAGES[index]
        if match := pattern_of(source).search(message):
            parts = match.groupdict()
            owner, name = parts.get("owner") or "", parts["name"] or parts["quoted"]
            return MissingName(kind, name, owner)
    return None


def missing_in(message: str) -> MissingName | None:
    """Return what the message says is missing.

    A member of a built-in type does not count, because there the value has the wrong type.
    """
    sought = failed_lookup_in(message)
    return None if sought and sought.owner in _BUILT_IN_TYPES else sought


def missing_in_finding(finding: Finding) -> MissingName | None:
    """Return what a finding says is missing. javac names it only in the lines below its message."""
    message = finding.message
    if "cannot find symbol" in message and "symbol:" not in message:
        start = finding.log_line or 0
        below = (line.text for line in finding.excerpt if (line.log_line or 0) > start)
        message = " ".join(list(below)[:4])
    return missing_in(message)


def type_named(owner: str) -> str:
    """Return `Order` for `&mut shop::Order<T>`, `struct Order`, `type[Order]` or `shop.Order`."""
    plain = owner.removeprefix("type[").partition("<")[0].partition("[")[0]
    match = pattern_of(r"([\w$]+)\W*$").search(plain)
    return match[1] if match else ""
