"""What a JSON object says, by the names that tools commonly give their fields."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bot.diagnosis.read.prefixes import LEVELS

Object = dict[str, Any]
"""Its keys are as `plain_keys` spells them."""

MESSAGES = (
    *("message", "msg", "text", "issuetext", "reason", "summary", "description", "desc"),
    *("ruledescription", "details", "failure", "title", "hint", "body"),
)
"""The keys of a problem's message, the likeliest first."""
_FILES = ("file", "filename", "filepath", "path", "uri", "relativepath", "source", "name")
_LINES = ("line", "linestart", "startline", "linenumber", "lineno", "startlineno", "linenum")
_LINES_ELSEWHERE = ("row", "beginline", "linefrom", "begin")
_COLUMNS = ("column", "col", "columnstart", "startcolumn", "columnnumber", "coloffset", "character")
_PLACES = (
    *("location", "locations", "physicallocation", "artifactlocation", "region", "range", "span"),
    *("spans", "loc", "pos", "position", "positions", "start", "startposition", "begin", "caret"),
    *("lines", "primary", "labels"),
)
_LEVELS = ("level", "severity", "levelname", "loglevel", "log.level", "lvl", "issueseverity", "l")
_RULES = (
    *("ruleid", "code", "rule", "checkid", "checkname", "copname", "symbol", "testid", "linter"),
    *("fromlinter", "rulenames", "identifier", "check"),
)
_NAMED_LEVELS = LEVELS | {
    **dict.fromkeys(("panic", "dpanic", "crit", "alert", "emergency", "exception"), "error"),
    **dict.fromkeys(("note", "help", "hint", "information", "verbose", "failure-note"), "info"),
}
_MAX_DEPTH = 5


class Place(NamedTuple):
    path: str = ""
    line: int | None = None
    column: int | None = None


def plain_keys(pairs: list[tuple[str, Any]]) -> Object:
    """`file_name`, `fileName` and `@level` lose their signs and capitals. A path keeps them."""
    return {
        key if "/" in key or "." in key else key.lower().replace("_", "").lstrip("@"): value
        for key, value in pairs
    }


def text_in(fields: Object, keys: Sequence[str]) -> str:
    """The first of these fields that holds text."""
    for key in keys:
        if isinstance(value := fields.get(key), str) and value.strip():
            return value
    return ""


def object_in(fields: Object, *keys: str) -> Object:
    """The first of these fields that holds an object, or a list that begins with one."""
    return next(_objects_in(fields, keys), {})


def _objects_in(fields: Object, keys: Sequence[str]) -> Iterator[Object]:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, list):
            objects = [item for item in value if isinstance(item, dict)]
            value = max(objects, key=lambda item: item.get("isprimary") is True, default=None)
        if isinstance(value, dict):
            yield value


def message_of(fields: Object) -> str:
    inner = object_in(fields, "message", "extra")
    return text_in(fields, MESSAGES) or text_in(inner, ("text", "message", "value"))


def rule_of(fields: Object) -> str:
    for key in _RULES:
        value = fields.get(key)
        if isinstance(value, dict):
            value = text_in(value, ("code", "value", "id", "name"))
        elif isinstance(value, list):
            value = value[0] if value else ""
        if value and isinstance(value, str | int) and " " not in str(value):
            return str(value)
    return ""


def level_of(fields: Object) -> str:
    """As a Line's: "error", "warning", "info" or nothing."""
    for source in (fields, object_in(fields, "extra", "log")):
        if named := text_in(source, _LEVELS):
            return _NAMED_LEVELS.get(named.lower(), "")
    level = fields.get("level")
    # Loggers that number their levels go up in tens, and warn at 40.
    if isinstance(level, int) and level >= 10:
        return "error" if level >= 50 else "warning" if level >= 40 else "info"
    # Whether a linter counts its severities up or down, the warning is 1.
    return "warning" if fields.get("severity") == 1 and "ruleid" in fields else ""


def file_of(fields: Object) -> str:
    return next((path for key in _FILES if is_path(path := text_in(fields, [key]))), "")


def is_path(text: str) -> bool:
    name = text.replace("\\", "/").rpartition("/")[2]
    has_extension = "." in name and name.rpartition(".")[2].isalnum()
    is_one = "\n" not in text and len(text) < 500 and not text.startswith(("http:", "https:"))
    return is_one and (has_extension or name.endswith("file"))


def place_of(fields: Object, depth: int = 0) -> Place:
    """The parts of a place may be spread over the object and those within it."""
    line = _number_in(fields, (*_LINES, *_LINES_ELSEWHERE))
    column = _number_in(fields, _COLUMNS)
    # The language server protocol, which calls a column `character`, counts both from 0.
    if line is not None and column is not None and "character" in fields:
        line, column = line + 1, column + 1
    place = Place(file_of(fields), line, column)
    for inner in _objects_in(fields, _PLACES) if depth < _MAX_DEPTH else ():
        found = place_of(inner, depth + 1)
        place = place._replace(path=found.path or place.path)
        if place.line is None:
            place = place._replace(line=found.line, column=found.column)
    return place


def _number_in(fields: Object, keys: Sequence[str]) -> int | None:
    for key in keys:
        value = fields.get(key)
        digits = str(value).partition("-")[0] if isinstance(value, int | str) else ""
        if digits.isascii() and digits.isdigit() and len(digits) < 10:
            return int(digits)
    return None
