"""Replace the JSON in a stream by the text that it stands for, under the same line numbers.

One event may hold many lines, which then share a number. JSON of no known kind stays as it is.
"""

import json
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from bot.diagnosis.parse.blocks import block_end
from bot.diagnosis.parse.events.fields import text_in, with_normalised_keys
from bot.diagnosis.parse.events.to_text import EventConverter, EventText, package_of
from bot.diagnosis.parse.shapes.choice import is_value
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.cleaning import LINE_END_CHARS
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.redaction import Redactor, without_numbers

MAX_STREAMS = 200
MAX_EVENT_LINES = 2_000
MAX_ADDED_LINES = 20_000
"""Once a stream's events have added this many lines, the remaining events stay as they are."""

_DECODER = json.JSONDecoder(object_pairs_hook=with_normalised_keys)
_COLOUR = Pattern(r"\x1b\[[0-?]*[ -/]?[@-~]")
_DELETE_INVISIBLE = dict.fromkeys([*range(9), *range(11, 32), 127, 0x85, 0x2028, 0x2029, 0xFEFF])
_KIND_KEYS = ("action", "reason", "type", "event")
_SHORTEST_SECRET_CHARS = 4
_MAX_DEPTH = 4
_CUT_MARK = "…"
_PUBLIC_KEYS = ("test", "package", "url", "path", "method", "level", "host", "hostname", "name")
"""The fields that messages often repeat, and that are not secret."""


def with_json_as_text(lines: list[Line], uncut_text: Callable[[int], str]) -> list[list[Line]]:
    """Return the stream with its JSON converted, and one more for each package its events name.

    `uncut_text` returns the full text of the log line with a given number.
    """
    streams: dict[str, list[Line]] = {"": []}
    converter = EventConverter()
    routine_events: dict[Line, str] = {}  # Each unconverted routine event, with its kind key.
    converted_kind_keys: set[str] = set()
    index = added_count = 0
    while index < len(lines):
        end = _value_end(lines, index)
        json_lines = lines[index:end]
        source = _json_source(json_lines, uncut_text)
        value = _decoded(source) if added_count < MAX_ADDED_LINES else None
        # JSON below a line such as `Expected:` is a value that a test compared, not an event.
        if value and index > 0:
            above = lines[index - 1].text
            if above.endswith(":") and is_value(above):
                value = None
        index = end
        if not value:
            streams[""] += json_lines
            continue
        is_one_line = len(json_lines) == 1
        texts = converter.convert_event(value) if is_one_line else converter.convert_report(value)
        kind_key = next((key for key in _KIND_KEYS if isinstance(value, dict) and key in value), "")
        if texts:
            package = package_of(value)
            if package not in streams and len(streams) >= MAX_STREAMS:
                package = ""
            new_lines = _as_lines(texts, json_lines)
            if len(new_lines) > 1 or _repeats_a_field(new_lines[0].text, value):
                _mask_secrets_needing_context(new_lines, source)
            streams.setdefault(package, []).extend(new_lines)
            added_count += len(new_lines) - len(json_lines)
            converted_kind_keys.add(kind_key)
        else:
            streams[""] += json_lines
            if kind_key and is_one_line and _is_routine(value):
                routine_events[json_lines[0]] = kind_key
    # Where similar events were converted, drop the routine ones, which would pass for messages.
    streams[""] = [
        line for line in streams[""] if routine_events.get(line) not in converted_kind_keys
    ]
    return [stream for stream in streams.values() if stream]


def _value_end(lines: Lines, index: int) -> int:
    """Return the index after a JSON value. One that spans lines ends with its indentation."""
    opening = lines[index]
    if opening.text not in ("{", "[", "[{", "[ {"):
        return index + 1
    end = block_end(lines, index + 1, lambda line: _is_outside(line, opening), len(lines))
    has_closing_line = end < len(lines) and lines[end].text.startswith(("}", "]"))
    return end + 1 if has_closing_line else end


def _is_outside(line: Line, opening: Line) -> bool:
    return line.indent <= opening.indent and line.text not in ("", "}, {", "},{")


def _json_source(lines: Lines, uncut_text: Callable[[int], str]) -> str:
    """Return the lines' text from before any cut, or "" if it cannot be JSON."""
    if not lines[0].text.startswith(("{", "[", _CUT_MARK)):
        return ""
    return "\n".join(_uncut(line, uncut_text) for line in lines)


def _uncut(line: Line, uncut_text: Callable[[int], str]) -> str:
    if _CUT_MARK not in line.text or len(text := uncut_text(line.number)) <= 2 * LINE_END_CHARS:
        return line.text
    # Lines are cut between words, so JSON with few spaces may have lost its whole beginning.
    kept = line.text.partition(_CUT_MARK)[0].rstrip()
    return text[max(text.find(kept), 0) :]


def _decoded(source: str) -> Any:
    """Return the decoded value, or None if the text is not one JSON object or array."""
    if source.rstrip().endswith(("}", "]")):
        with suppress(ValueError, RecursionError):
            return _pair_as_object(_DECODER.decode(source))
    return None


def _pair_as_object(value: Any) -> Any:
    """Convert an event that some tools give as `[kind, fields]` to a single object."""
    match value:
        case [str(kind), dict(fields)]:
            return {"event": kind, **fields}
    return value


def _is_routine(event: dict[str, Any]) -> bool:
    """Return whether an event has no sentence and no error, so that dropping it hides nothing."""
    strings = (value for key, value in event.items() if isinstance(value, str) and key != "name")
    is_error = text_in(event, _KIND_KEYS).lower() in ("error", "fatal") or event.get("error")
    return not is_error and not any(value.count(" ") > 2 for value in strings)


def _as_lines(texts: list[EventText], json_lines: Lines) -> list[Line]:
    """Return the texts as lines, each numbered like the JSON line that it came from."""
    first = json_lines[0]
    numbers_by_string = _line_numbers_by_string(json_lines) if len(json_lines) > 1 else {}
    number, lines = first.number, []
    for part in texts[:MAX_EVENT_LINES]:
        anchor_numbers = numbers_by_string.get(part.anchor, deque())
        while anchor_numbers and anchor_numbers[0] < number:
            anchor_numbers.popleft()
        if anchor_numbers:
            number = anchor_numbers.popleft()
        for index, text in enumerate(_cleaned(part.text).split("\n")[:MAX_EVENT_LINES]):
            unindented = text.lstrip()
            indent = len(text[: len(text) - len(unindented)].expandtabs(4))
            level = part.level if index == 0 else ""
            line_text = _shortened(unindented.rstrip())
            lines.append(Line(number, line_text, first.indent + indent, level))
    return lines


def _line_numbers_by_string(json_lines: Lines) -> dict[str, deque[int]]:
    """Return, for each string, the numbers of the lines where it is a field's value."""
    numbers = defaultdict[str, deque[int]](deque)
    for line in json_lines:
        literal = line.text.partition('":')[2].strip(" ,")
        if literal.startswith('"'):
            with suppress(ValueError):
                numbers[json.loads(literal)].append(line.number)
    return numbers


def _cleaned(text: str) -> str:
    """Remove the colours and control characters that JSON escapes hid from the log's cleaning.

    A colour code could split a secret, so that it would not be redacted.
    """
    text = text.encode(errors="replace").decode()
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text.translate(_DELETE_INVISIBLE).replace("\xa0", " ")


def _shortened(text: str) -> str:
    if len(text) <= 2 * LINE_END_CHARS:
        return text
    # The word at the cut is dropped whole: half a secret would not be recognised.
    return text[:LINE_END_CHARS].rpartition(" ")[0] + " …"


def _repeats_a_field(text: str, value: Any, depth: int = 0) -> bool:
    """Return whether the text has a field's value, which the field's name may mark as secret."""
    if isinstance(value, str):
        return _SHORTEST_SECRET_CHARS <= len(value) < len(text) and value in text
    if depth == _MAX_DEPTH or not isinstance(value, dict | list):
        return False
    if isinstance(value, list):
        fields = value
    else:
        fields = [value[key] for key in value if key not in _PUBLIC_KEYS]
    return any(_repeats_a_field(text, field, depth + 1) for field in fields)


def _mask_secrets_needing_context(lines: Lines, source: str) -> None:
    """Mask the secrets that only another field, or another line of the event, reveals as secret.

    The later redaction sees each line without that context. It handles all other secrets.
    """
    redactor = Redactor()
    redacted_together = redactor.redact("\n".join([source, *(line.text for line in lines)]))
    for line, masked in zip(lines, redacted_together.split("\n")[-len(lines) :], strict=True):
        if masked == line.text:
            continue
        if without_numbers(masked) != without_numbers(redactor.redact(line.text)):
            line.text = without_numbers(masked)
