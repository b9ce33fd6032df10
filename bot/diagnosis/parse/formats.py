"""Apply the `[[format]]` tables of the tools' folders, which add what a shape cannot know."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back
from bot.diagnosis.parse.catalogue import Format
from bot.diagnosis.parse.shapes.banners import is_runner_line
from bot.diagnosis.parse.shapes.choice import (
    first_text_below,
    is_value,
    lines_to_quote,
    offering,
    with_headline,
)
from bot.diagnosis.parse.shapes.sections import places_of
from bot.diagnosis.parse.shapes.snippets import is_quoted
from bot.diagnosis.parse.spans import index_after_matching, index_of_ending, parse_line_number
from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.read.lines import Line, Lines

NEAR_LINES = 12
"""`when` and `unless` are searched for in the block and in this many lines on either side of it."""
_MAX_LINES_DOWN, _MAX_LINES_UP = 300, 60
_SHORT_REPORT_LINES = 20
_OTHER_REPORT = r"\S+\.\w+(?::\d+[: ]|: In )|={3,}>? |"
"""Alternatives for the start of another tool's report: `cart.c:3: …` or `=== …`."""
_PLACEHOLDER = Pattern(r"\{(\w+)\}")


def read_format(format_: Format, lines: Lines, index: int) -> Block | None:
    """Return the block around a line that matches the format, as far as its extent reaches."""
    start, end = index, index + 1
    if format_.above:
        outside = find_back(
            lines, index, lambda line: not pattern_of(format_.above).match(line.text), _MAX_LINES_UP
        )
        start = max(index - _MAX_LINES_UP, 0) if outside is None else outside + 1
    if format_.since:
        opening = find_back(
            lines, index, lambda line: pattern_of(format_.since).match(line.text), _MAX_LINES_UP
        )
        if opening is None:
            return None
        start = min(start, opening)
    if format_.until or format_.through:
        end = _extent_end(format_, lines, index)
    if format_.details:
        end = index_after_matching(lines, end, pattern_of(format_.details), _MAX_LINES_DOWN)
    return labelled(Block(Role.FAILURE, lines[index], range(start, end)), format_, lines, index)


def _extent_end(format_: Format, lines: Lines, index: int) -> int:
    """Return the index after a block, according to `Format.until` or `Format.through`."""
    ending = format_.until or format_.through
    # A test's or a build's report may quote another tool. A linter's does not.
    other_report = _OTHER_REPORT if format_.kind == "lint" else ""
    ends = pattern_of(f"{ending}|{other_report}.*?(?:{format_.pattern})")
    limit = min(index + _MAX_LINES_DOWN, len(lines))
    end = index_of_ending(lines, index + 1, ends, _MAX_LINES_DOWN)
    while format_.indented and end < limit and lines[end].indent > lines[index].indent:
        end = index_of_ending(lines, end + 1, ends, limit - end - 1)
    is_closed = end < len(lines) and pattern_of(ending).match(lines[end].text)
    if format_.through:
        return end + 1 if is_closed else index + 1
    if ending == "$" and format_.kind == "test":
        # A runner's last report may have no blank line after it, so a runner's line ends it too.
        end = block_end(lines, index + 1, is_runner_line, end - index - 1)
    is_warning = "warning" in _first_groups(format_.pattern, [lines[index]])
    # A blank line may close the next tool's output as well as this one's.
    is_end_unsure = not is_closed or (format_.kind == "compile" and not lines[end].text)
    if is_warning or (is_end_unsure and end - index > _SHORT_REPORT_LINES):
        return _end_by_indentation(lines, index, end)
    return end


def _end_by_indentation(lines: Lines, index: int, end: int) -> int:
    """Return where a report's indented lines end, or a short length if it has none.

    This keeps a report that nothing closes from swallowing what the step prints next.
    """
    indent = lines[index].indent
    seen_indented = False
    for i in range(index + 1, end):
        line = lines[i]
        if line.indent > indent:
            seen_indented = True
        elif seen_indented and line.text and not is_quoted(line.text):
            return i
    return end if seen_indented else min(end, index + _SHORT_REPORT_LINES)


def applies(format_: Format, lines: Lines, span: range) -> bool:
    """Return whether the lines in and around a span meet the format's `when` and `unless`."""
    around = lines[max(span.start - NEAR_LINES, 0) : span.stop + NEAR_LINES]
    if format_.when and not _first_groups(format_.when, around):
        return False
    return not _first_groups(format_.unless, around)


def labelled(block: Block, format_: Format, lines: Lines, index: int) -> Block | None:
    """Return the block with what the format adds to it, or None if the format does not apply."""
    span = block.span
    if format_.level not in ("", lines[index].level) or not applies(format_, lines, span):
        return None
    body = lines[span.start : span.stop]
    if format_.holds and not _first_groups(format_.holds, body):
        return None

    # The pattern's groups override those of `finds`, which override those of `heading`.
    pattern_groups = _first_groups(format_.pattern, [lines[index]])
    lines_above = reversed(lines[max(index - _MAX_LINES_DOWN, 0) : index])
    groups = dict(_first_groups(format_.heading, lines_above))
    for source in reversed(format_.finds):
        groups |= _first_groups(source, body)
    groups |= pattern_groups
    if message := pattern_groups.get("message"):
        block = block._replace(headline=lines[index], message=message, choices=())
    block = _with_format_headline(block, format_, lines, index)

    if format_.has_extent or not block.frames:
        # The places below the message are where it arose; those above it only lead there.
        below = [line for line in body if line.number >= block.headline.number]
        places = [*places_of(below[:_MAX_LINES_DOWN]), *places_of(body[: -len(below)])]
        block = block._replace(frames=places)
    if package := groups.get("package"):
        groups["package"] = package.replace(".", "/")
    path = _filled_template(format_.path, groups)
    frames = [Frame(path, parse_line_number(groups.get("line", "")[:9]))] if path else []
    frames = [*block.frames, *frames] if format_.stack_first else [*frames, *block.frames]

    test = _filled_template(format_.test, groups).strip() or block.test
    shown = [line for line in block.shown or body if not _first_groups(format_.hides, [line])]
    if format_.shows:
        shown = [line for line in shown if _first_groups(format_.shows, [line])]
    values = [line.text for line in body[:20] if is_value(line.text)]
    return block._replace(
        role=Role.WARNING if "warning" in groups else (format_.role or block.role),
        shown=shown or [block.headline],
        kind=format_.kind or ("test" if test else block.kind),
        tool=format_.tool or block.tool,
        test=test,
        frames=[_marked_if_library(frame, format_.library) for frame in frames],
        identity=block.identity or values,
        reproduce=_reproduce_command(format_.reproduce, groups, frames, test) or block.reproduce,
        folder=format_.folder,
    )


def _with_format_headline(block: Block, format_: Format, lines: Lines, index: int) -> Block:
    """Return the block with the headline from the first entry of `headline` that finds a line."""
    body = lines[block.span.start : block.span.stop] if format_.headline else ()
    if format_.skips:
        body = [line for line in body if not pattern_of(format_.skips).match(line.text)]
    other_lines = [line for line in body if line is not lines[index]]
    for source in format_.headline:
        if source == "first":
            if headline := first_text_below(other_lines, lines[index]):
                keeps_message = headline is block.headline and block.message
                if not keeps_message:
                    block = with_headline(block, headline)
                return block._replace(choices=())
        elif not source:
            if choices := lines_to_quote(other_lines):
                return offering(block, choices)
        elif result := _find_headline(source, body, last=format_.last):
            headline, message = result
            return block._replace(headline=headline, message=message, choices=())
    return block


def _find_headline(source: str, body: Lines, *, last: bool) -> tuple[Line, str | None] | None:
    """Return the line that a `headline` pattern selects, and the pattern's group `message`."""
    for line in reversed(body) if last else body:
        if match := pattern_of(source).match(line.text):
            groups = match.groupdict()
            headline = first_text_below(body, line) if "above" in groups else line
            if headline:
                return headline, groups.get("message")
    return None


def _first_groups(source: str, lines: Iterable[Line]) -> dict[str, str]:
    """Return the groups of the first match in the lines. An empty pattern matches nothing."""
    if source:
        for line in lines:
            if groups := _groups_in(source, line.text):
                return groups
    return {}


@lru_cache(maxsize=1024)
def _groups_in(source: str, text: str) -> dict[str, str]:
    """Return a match's non-empty named groups, and the whole match under the name "0".

    The result is cached because neighbouring blocks ask about the same lines. Do not modify it.
    """
    match = pattern_of(source).search(text)
    if not match:
        return {}
    return {"0": match[0]} | {name: value for name, value in match.groupdict().items() if value}


def _filled_template(template: str, groups: dict[str, str]) -> str:
    """Return the template with its groups filled in, or "" if one of them is missing."""
    if any(placeholder[1] not in groups for placeholder in _PLACEHOLDER.finditer(template)):
        return ""
    return _PLACEHOLDER.sub(lambda placeholder: groups[placeholder[1]], template)


def _marked_if_library(frame: Frame, library_pattern: str) -> Frame:
    is_library = library_pattern and pattern_of(library_pattern).search(frame.path)
    return frame._replace(library=True) if is_library else frame


def _reproduce_command(
    templates: Sequence[str], groups: dict[str, str], frames: list[Frame], test: str | None
) -> list[str]:
    """Return a command's words, or none if a word from the log is missing or could be an option."""
    values = groups | {"path": frames[0].path if frames else "", "test": test or ""}
    words = [_filled_template(template, values) for template in templates]
    for word, template in zip(words, templates, strict=True):
        if template[0] == "{" and (not word or word[0] in "-+"):
            return []
    return words
