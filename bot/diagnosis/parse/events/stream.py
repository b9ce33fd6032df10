"""Find the JSON in a stream, and put its text in its place under the same line numbers.

One event may hold many lines, which then share a number. JSON of no known kind stays as it is.
"""

import json
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from bot.diagnosis.parse.blocks import block_end
from bot.diagnosis.parse.events.fields import plain_keys, text_in
from bot.diagnosis.parse.events.wording import Said, Wording, stream_of
from bot.diagnosis.parse.shapes.choice import is_value
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.cleaning import LINE_END_CHARS
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.redaction import Redactor, without_numbers

MAX_STREAMS = 200
MAX_EVENT_LINES = 2_000
MAX_ADDED_LINES = 20_000
"""Once a stream's events have added so many lines, the rest stay as they are."""

_DECODER = json.JSONDecoder(object_pairs_hook=plain_keys)
_COLOUR = Pattern(r"\x1b\[[0-?]*[ -/]?[@-~]")
_UNSEEN = dict.fromkeys([*range(9), *range(11, 32), 127, 0x85, 0x2028, 0x2029, 0xFEFF])
_KINDS = ("action", "reason", "type", "event")
_SHORTEST_SECRET = 4
_MAX_DEPTH = 4
_CUT = "…"
_NAMES = ("test", "package", "url", "path", "method", "level", "host", "hostname", "name")
"""Fields that messages often repeat, and that are no secret."""


def spelled_out(lines: list[Line], whole: Callable[[int], str]) -> list[list[Line]]:
    """The stream, and one more for each package that its events name.

    `whole` gives the uncut text of the log's line with a number.
    """
    streams: dict[str, list[Line]] = {"": []}
    wording = Wording()
    silent: dict[Line, str] = {}
    spoken: set[str] = set()
    at = added = 0
    while at < len(lines):
        end = _value_end(lines, at)
        own = lines[at:end]
        source = _source(own, whole)
        value = _value(source) if added < MAX_ADDED_LINES else None
        # What a test expected or got is quoted, and is no event.
        if value and at and lines[at - 1].text.endswith(":") and is_value(lines[at - 1].text):
            value = None
        at = end
        if not value:
            streams[""] += own
            continue
        said = wording.of_event(value) if len(own) == 1 else wording.of_report(value)
        kind = next((key for key in _KINDS if isinstance(value, dict) and key in value), "")
        if said:
            name = stream_of(value)
            name = name if name in streams or len(streams) < MAX_STREAMS else ""
            text = _lines(said, own)
            if len(text) > 1 or _repeats_a_field(text[0].text, value):
                _mask_parted_secrets(text, source)
            streams.setdefault(name, []).extend(text)
            added += len(text) - len(own)
            spoken.add(kind)
        else:
            streams[""] += own
            if kind and len(own) == 1 and _is_routine(value):
                silent[own[0]] = kind
    # Among events that were read, those that only report progress would be taken for messages.
    streams[""] = [line for line in streams[""] if silent.get(line) not in spoken]
    return [stream for stream in streams.values() if stream]


def _value_end(lines: Lines, at: int) -> int:
    """A value that is spread over lines closes where its indentation ends."""
    opening = lines[at]
    if opening.text not in ("{", "[", "[{", "[ {"):
        return at + 1
    end = block_end(lines, at + 1, lambda line: _is_outside(line, opening), len(lines))
    return end + (end < len(lines) and lines[end].text.startswith(("}", "]")))


def _is_outside(line: Line, opening: Line) -> bool:
    return line.indent <= opening.indent and line.text not in ("", "}, {", "},{")


def _source(lines: Lines, whole: Callable[[int], str]) -> str:
    """Their text before any cut, or nothing if it cannot be JSON."""
    if not lines[0].text.startswith(("{", "[", _CUT)):
        return ""
    return "\n".join(_uncut(line, whole) for line in lines)


def _uncut(line: Line, whole: Callable[[int], str]) -> str:
    if _CUT not in line.text or len(text := whole(line.number)) <= 2 * LINE_END_CHARS:
        return line.text
    # A cut falls between words, so of JSON with few spaces no beginning may be left.
    kept = line.text.partition(_CUT)[0].rstrip()
    return text[max(text.find(kept), 0) :]


def _value(source: str) -> Any:
    """Nothing, if the text is not one JSON value."""
    if source.rstrip().endswith(("}", "]")):
        with suppress(ValueError, RecursionError):
            return _with_its_kind(_DECODER.decode(source))
    return None


def _with_its_kind(value: Any) -> Any:
    """Some streams give an event as a pair of its kind and its fields."""
    match value:
        case [str(kind), dict(fields)]:
            return {"event": kind, **fields}
    return value


def _is_routine(event: dict[str, Any]) -> bool:
    """It has neither a sentence nor an error, so leaving it out hides nothing."""
    words = (value for key, value in event.items() if isinstance(value, str) and key != "name")
    is_error = text_in(event, _KINDS).lower() in ("error", "fatal") or event.get("error")
    return not is_error and not any(value.count(" ") > 2 for value in words)


def _lines(said: list[Said], source: Lines) -> list[Line]:
    first = source[0]
    numbers = _numbers_of_strings(source) if len(source) > 1 else {}
    number, lines = first.number, []
    for part in said[:MAX_EVENT_LINES]:
        found = numbers.get(part.anchor, deque())
        while found and found[0] < number:
            found.popleft()
        number = found.popleft() if found else number
        for at, text in enumerate(_plain(part.text).split("\n")[:MAX_EVENT_LINES]):
            bare = text.lstrip()
            indent = len(text[: len(text) - len(bare)].expandtabs(4))
            level = part.level if at == 0 else ""
            lines.append(Line(number, _cut(bare.rstrip()), first.indent + indent, level))
    return lines


def _numbers_of_strings(source: Lines) -> dict[str, deque[int]]:
    """On which lines each string stands as a field's value."""
    numbers = defaultdict[str, deque[int]](deque)
    for line in source:
        written = line.text.partition('":')[2].strip(" ,")
        if written.startswith('"'):
            with suppress(ValueError):
                numbers[json.loads(written)].append(line.number)
    return numbers


def _plain(text: str) -> str:
    """Escapes have hidden from cleaning what it removes. A colour could split a secret."""
    text = text.encode(errors="replace").decode()
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text.translate(_UNSEEN).replace("\xa0", " ")


def _cut(text: str) -> str:
    if len(text) <= 2 * LINE_END_CHARS:
        return text
    # The word at the cut is dropped whole: half a secret would not be recognised.
    return text[:LINE_END_CHARS].rpartition(" ")[0] + " …"


def _repeats_a_field(text: str, value: Any, depth: int = 0) -> bool:
    """Whether a word of the text is also a field of the event, whose name may call it a secret."""
    if isinstance(value, str):
        return _SHORTEST_SECRET <= len(value) < len(text) and value in text
    if depth == _MAX_DEPTH or not isinstance(value, dict | list):
        return False
    fields = (
        value if isinstance(value, list) else [value[key] for key in value if key not in _NAMES]
    )
    return any(_repeats_a_field(text, field, depth + 1) for field in fields)


def _mask_parted_secrets(lines: Lines, source: str) -> None:
    """Mask the secrets that only another field, or another line of the event, shows to be so.

    Later a line is redacted without them. All other secrets are left for then.
    """
    redactor = Redactor()
    together = redactor.redact("\n".join([source, *(line.text for line in lines)]))
    for line, masked in zip(lines, together.split("\n")[-len(lines) :], strict=True):
        if masked == line.text:
            continue
        if without_numbers(masked) != without_numbers(redactor.redact(line.text)):
            line.text = without_numbers(masked)
