"""Read values from a JSON object, by the names that tools commonly give their fields."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bot.diagnosis.read.prefixes import LEVELS

JsonObject = dict[str, Any]
"""A JSON object whose keys have been through `with_normalised_keys`."""

MESSAGE_KEYS = (
    *("message", "msg", "text", "issuetext", "reason", "summary", "description", "desc"),
    *("ruledescription", "details", "failure", "title", "hint", "body"),
)
"""The keys of a problem's message, the likeliest first."""
_FILE_KEYS = ("file", "filename", "filepath", "path", "uri", "relativepath", "source", "name")
_LINE_KEYS = ("line", "linestart", "startline", "linenumber", "lineno", "startlineno", "linenum")
_RARE_LINE_KEYS = ("row", "beginline", "linefrom", "begin")
_COLUMN_KEYS = (
    "column",
    "col",
    "columnstart",
    "startcolumn",
    "columnnumber",
    "coloffset",
    "character",
)
_PLACE_KEYS = (
    *("location", "locations", "physicallocation", "artifactlocation", "region", "range", "span"),
    *("spans", "loc", "pos", "position", "positions", "start", "startposition", "begin", "caret"),
    *("lines", "primary", "labels"),
)
_LEVEL_KEYS = (
    "level",
    "severity",
    "levelname",
    "loglevel",
    "log.level",
    "lvl",
    "issueseverity",
    "l",
)
_RULE_KEYS = (
    *("ruleid", "code", "rule", "checkid", "checkname", "copname", "symbol", "testid", "linter"),
    *("fromlinter", "rulenames", "identifier", "check"),
)
_NAMED_LEVELS = LEVELS | {
    **dict.fromkeys(("panic", "dpanic", "crit", "alert", "emergency", "exception"), "error"),
    **dict.fromkeys(("note", "help", "hint", "information", "verbose", "failure-note"), "info"),
}
_MAX_DEPTH = 5


class JsonPlace(NamedTuple):
    path: str = ""
    line: int | None = None
    column: int | None = None


def with_normalised_keys(pairs: list[tuple[str, Any]]) -> JsonObject:
    """Build an object whose keys are lower-case, without `_` or a leading `@`.

    `file_name` and `fileName` both become `filename`. A key that looks like a path is unchanged.
    """
    return {
        key if "/" in key or "." in key else key.lower().replace("_", "").lstrip("@"): value
        for key, value in pairs
    }


def text_in(fields: JsonObject, keys: Sequence[str]) -> str:
    """Return the first of these fields that holds text, or ""."""
    for key in keys:
        if isinstance(value := fields.get(key), str) and value.strip():
            return value
    return ""


def object_in(fields: JsonObject, *keys: str) -> JsonObject:
    """Return the object in the first of these fields that has one, or an empty object."""
    return next(_objects_in(fields, keys), {})


def _objects_in(fields: JsonObject, keys: Sequence[str]) -> Iterator[JsonObject]:
    """Yield the object in each of these fields. From a list, take the primary or the first one."""
    for key in keys:
        value = fields.get(key)
        if isinstance(value, list):
            objects = [item for item in value if isinstance(item, dict)]
            value = max(objects, key=lambda item: item.get("isprimary") is True, default=None)
        if isinstance(value, dict):
            yield value


def message_of(fields: JsonObject) -> str:
    inner = object_in(fields, "message", "extra")
    return text_in(fields, MESSAGE_KEYS) or text_in(inner, ("text", "message", "value"))


def rule_of(fields: JsonObject) -> str:
    """Return the id of the linter's rule that the object names, or ""."""
    for key in _RULE_KEYS:
        value = fields.get(key)
        if isinstance(value, dict):
            value = text_in(value, ("code", "value", "id", "name"))
        elif isinstance(value, list):
            value = value[0] if value else ""
        if value and isinstance(value, str | int) and " " not in str(value):
            return str(value)
    return ""


def level_of(fields: JsonObject) -> str:
    """Return the object's level in the terms of `Line.level`: "error", "warning", "info" or ""."""
    for source in (fields, object_in(fields, "extra", "log")):
        if level_name := text_in(source, _LEVEL_KEYS):
            return _NAMED_LEVELS.get(level_name.lower(), "")
    level = fields.get("level")
    # Loggers that number their levels go up in tens, and warn at 40.
    if isinstance(level, int) and level >= 10:
        if level >= 50:
            return "error"
        return "warning" if level >= 40 else "info"
    # Whether a linter counts its severities up or down, 1 is the warning.
    return "warning" if fields.get("severity") == 1 and "ruleid" in fields else ""


def file_of(fields: JsonObject) -> str:
    return next((path for key in _FILE_KEYS if is_path(path := text_in(fields, [key]))), "")


def is_path(text: str) -> bool:
    name = text.replace("\\", "/").rpartition("/")[2]
    has_extension = "." in name and name.rpartition(".")[2].isalnum()
    is_one_short_line = "\n" not in text and len(text) < 500
    if not is_one_short_line or text.startswith(("http:", "https:")):
        return False
    return has_extension or name.endswith("file")


def place_of(fields: JsonObject, depth: int = 0) -> JsonPlace:
    """Return the path, line and column, which may be spread over the object and nested ones."""
    line = _number_in(fields, (*_LINE_KEYS, *_RARE_LINE_KEYS))
    column = _number_in(fields, _COLUMN_KEYS)
    # The language server protocol, which calls a column `character`, counts both from 0.
    if line is not None and column is not None and "character" in fields:
        line, column = line + 1, column + 1
    place = JsonPlace(file_of(fields), line, column)
    if depth >= _MAX_DEPTH:
        return place
    for inner in _objects_in(fields, _PLACE_KEYS):
        inner_place = place_of(inner, depth + 1)
        place = place._replace(path=inner_place.path or place.path)
        if place.line is None:
            place = place._replace(line=inner_place.line, column=inner_place.column)
    return place


def _number_in(fields: JsonObject, keys: Sequence[str]) -> int | None:
    """Return the first number in these fields. Of a range such as "3-5", return the start."""
    for key in keys:
        value = fields.get(key)
        digits = str(value).partition("-")[0] if isinstance(value, int | str) else ""
        if digits.isascii() and digits.isdigit() and len(digits) < 10:
            return int(digits)
    return None
