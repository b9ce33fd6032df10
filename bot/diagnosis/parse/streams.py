"""Prepare a step's lines for the parsers: split them into streams and turn JSON into text."""

from collections.abc import Sequence
from functools import cache

from bot.diagnosis.parse.garbled import with_symbols_restored
from bot.diagnosis.patterns import lazy_re
from bot.diagnosis.read.cleaning import as_printed
from bot.diagnosis.read.lines import Line
from bot.diagnosis.read.prefixes import unwrap
from bot.diagnosis.steps.step import Step

_ROW_START = lazy_re(
    r"(?<!\S)(?=[\w./-]{1,200}+(?<=[a-z]) {1,60}+(?:[|│]|::|[>~]>) {1,9}+\d{1,6}+ {1,9}+[|│:>~]"
    r"|\[[A-Z]\] [\w./-]{1,200}+:\d)"
)
"""Finds the start of a list row that looks like a container's label: `cart.ts | 41 | …` or
`[W] cart.ts:41 …`.

Like the patterns in `read`, it uses `re` with bounded repeats, since it runs on too many lines for
RE2's slow binding.
"""
_ROW_GUARD = "\0"
"""Goes before a row, so that its first cell is not removed as a label. Cleaning has removed this
character from the log, and no label begins with it."""
_ROW_START_WITHIN_CHARS = 300
_JSON_STARTS = ('{"', '{ "', "[{", "[ {", '["', "…")
"""The ellipsis may be all that is left of the beginning of a long line after it was cut."""


def streams_of(step: Step) -> list[list[Line]]:
    """Return the step's lines, with one list for each process, package or container."""
    streams = _without_wrapper_labels(
        [
            row if row[1].isascii() else (row[0], with_symbols_restored(row[1]))
            for row in step.output
        ]
    )
    if not any(_may_start_json(line.text) for stream in streams for line in stream):
        return streams
    # Few logs hold JSON, so the others do not pay for the import.
    from bot.diagnosis.parse.events.stream import with_json_as_text

    raw_lines = cache(step.raw_lines)

    def uncut_text(number: int) -> str:
        return as_printed(raw_lines().get(number, b""))

    return [part for stream in streams for part in with_json_as_text(stream, uncut_text)]


def _may_start_json(text: str) -> bool:
    return text.startswith(_JSON_STARTS) or text in ("{", "[")


def _without_wrapper_labels(rows: Sequence[tuple[int, str]]) -> list[list[Line]]:
    """Split the lines into streams and remove wrappers' labels, but not a list row's first cell."""
    guarded = {
        number: f"{text[: match.start()]}{_ROW_GUARD}{text[match.start() :]}"
        for number, text in rows
        if (" |" in text or " │" in text or "] " in text or " :: " in text or "> " in text)
        and (match := _ROW_START.search(text, 0, _ROW_START_WITHIN_CHARS))
    }
    if not guarded:
        return unwrap(rows)
    streams = unwrap([(number, guarded.get(number, text)) for number, text in rows])
    for stream in streams:
        for line in stream:
            line.text = line.text.replace(_ROW_GUARD, "")
    return streams
