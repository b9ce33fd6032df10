"""The `[[format]]` tables of the tools' folders, which add to a shape what it cannot know."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back
from bot.diagnosis.parse.catalogue import Format
from bot.diagnosis.parse.shapes.choice import (
    first_line,
    is_value,
    lines_to_quote,
    offering,
    with_headline,
)
from bot.diagnosis.parse.shapes.sections import is_runners, places_of
from bot.diagnosis.parse.shapes.snippets import is_quoted
from bot.diagnosis.parse.spans import number, past, until
from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.read.lines import Line, Lines

NEAR = 12
"""`when` and `unless` look at the block, and at so many lines on either side of it."""
_REACH, _REACH_UP = 300, 60
_SHORT = 20
_OTHER_REPORT = r"\S+\.\w+(?::\d+[: ]|: In )|={3,}>? |"
_FIELD = Pattern(r"\{(\w+)\}")


def read_format(format_: Format, lines: Lines, at: int) -> Block | None:
    """The block around a line in which the format's pattern is found, by its own extent."""
    start, end = at, at + 1
    if format_.above:
        other = find_back(
            lines, at, lambda x: not pattern_of(format_.above).match(x.text), _REACH_UP
        )
        start = max(at - _REACH_UP, 0) if other is None else other + 1
    if format_.since:
        opening = find_back(lines, at, lambda x: pattern_of(format_.since).match(x.text), _REACH_UP)
        if opening is None:
            return None
        start = min(start, opening)
    if format_.until or format_.through:
        end = _end(format_, lines, at)
    if format_.details:
        end = past(lines, end, pattern_of(format_.details), _REACH)
    return labelled(Block(Role.FAILURE, lines[at], range(start, end)), format_, lines, at)


def _end(format_: Format, lines: Lines, at: int) -> int:
    """The position after a block, by its format's `until` or `through`."""
    ending = format_.until or format_.through
    # A test's or a build's report may quote another tool. A linter's does not.
    others = _OTHER_REPORT if format_.kind == "lint" else ""
    ends = pattern_of(f"{ending}|{others}.*?(?:{format_.pattern})")
    reach = min(at + _REACH, len(lines))
    end = until(lines, at + 1, ends, _REACH)
    while format_.indented and end < reach and lines[end].indent > lines[at].indent:
        end = until(lines, end + 1, ends, reach - end - 1)
    closed = end < len(lines) and pattern_of(ending).match(lines[end].text)
    if format_.through:
        return end + 1 if closed else at + 1
    if ending == "$" and format_.kind == "test":
        # No blank line may follow a runner's last report, so another runner's line ends it too.
        end = block_end(lines, at + 1, is_runners, end - at - 1)
    warns = "warning" in _groups(format_.pattern, [lines[at]])
    # A blank line may close the next tool's output as well as this one's.
    unsure = not closed or (format_.kind == "compile" and not lines[end].text)
    return _outdented(lines, at, end) if warns or (unsure and end - at > _SHORT) else end


def _outdented(lines: Lines, at: int, end: int) -> int:
    """Where nothing closes a report, it must not swallow what the step prints next."""
    indented = False
    for position in range(at + 1, end):
        line = lines[position]
        if indented and line.text and line.indent <= lines[at].indent and not is_quoted(line.text):
            return position
        indented = indented or line.indent > lines[at].indent
    return end if indented else min(end, at + _SHORT)


def applies(format_: Format, lines: Lines, span: range) -> bool:
    """Whether the lines in and around a span meet the format's `when` and `unless`."""
    around = lines[max(span.start - NEAR, 0) : span.stop + NEAR]
    wanted = not format_.when or _groups(format_.when, around)
    return bool(wanted) and not _groups(format_.unless, around)


def labelled(block: Block, format_: Format, lines: Lines, at: int) -> Block | None:
    """The block with what the format knows of it, or None if it is not that format's."""
    span = block.span
    if format_.level not in ("", lines[at].level) or not applies(format_, lines, span):
        return None
    body = lines[span.start : span.stop]
    if format_.holds and not _groups(format_.holds, body):
        return None
    own = _groups(format_.pattern, [lines[at]])
    heading = _groups(format_.heading, reversed(lines[max(at - _REACH, 0) : at]))
    groups = heading | {k: v for one in format_.finds[::-1] for k, v in _groups(one, body).items()}
    groups |= own
    if own.get("message"):
        block = block._replace(headline=lines[at], message=own["message"], choices=())
    block = _with_headline(block, format_, lines, at)
    if format_.has_extent or not block.frames:
        # The places below the message are its own; those above it only lead there.
        below = [line for line in body if line.number >= block.headline.number]
        block = block._replace(frames=[*places_of(below[:_REACH]), *places_of(body[: -len(below)])])
    if package := groups.get("package"):
        groups["package"] = package.replace(".", "/")
    path = _filled(format_.path, groups)
    frames = [Frame(path, number(groups.get("line", "")[:9]))] if path else []
    frames = [*block.frames, *frames] if format_.stack_first else [*frames, *block.frames]
    test = _filled(format_.test, groups).strip() or block.test
    shown = [x for x in block.shown or body if not _groups(format_.hides, [x])]
    shown = [x for x in shown if not format_.shows or _groups(format_.shows, [x])]
    values = [line.text for line in body[:20] if is_value(line.text)]
    return block._replace(
        role=Role.WARNING if "warning" in groups else format_.role or block.role,
        shown=shown or [block.headline],
        kind=format_.kind or ("test" if test else block.kind),
        tool=format_.tool or block.tool,
        test=test,
        frames=[_classified(frame, format_.library) for frame in frames],
        identity=block.identity or values,
        reproduce=_command(format_.reproduce, groups, frames, test) or block.reproduce,
        folder=format_.folder,
    )


def _with_headline(block: Block, format_: Format, lines: Lines, at: int) -> Block:
    body = lines[block.span.start : block.span.stop] if format_.headline else ()
    if format_.skips:
        body = [line for line in body if not pattern_of(format_.skips).match(line.text)]
    others = [line for line in body if line is not lines[at]]
    for source in format_.headline:
        if source == "first":
            if said := first_line(others, lines[at]):
                keeps_message = said is block.headline and block.message
                return (block if keeps_message else with_headline(block, said))._replace(choices=())
        elif not source:
            if choices := lines_to_quote(others):
                return offering(block, choices)
        elif found := _headline(source, body, last=format_.last):
            return block._replace(headline=found[0], message=found[1], choices=())
    return block


def _headline(source: str, body: Lines, *, last: bool) -> tuple[Line, str | None] | None:
    for line in body[:: -1 if last else 1]:
        if found := pattern_of(source).match(line.text):
            groups = found.groupdict()
            if said := first_line(body, line) if "above" in groups else line:
                return said, groups.get("message")
    return None


def _groups(source: str, lines: Iterable[Line]) -> dict[str, str]:
    """The named groups of the first match, which is itself under the name "0"."""
    return next(filter(None, (_found(source, line.text) for line in (lines if source else ()))), {})


@lru_cache(maxsize=1024)
def _found(source: str, text: str) -> dict[str, str]:
    """Neighbouring blocks ask about the same lines."""
    found = pattern_of(source).search(text)
    return {"0": found[0]} | {k: v for k, v in found.groupdict().items() if v} if found else {}


def _filled(template: str, groups: dict[str, str]) -> str:
    """Nothing, if a group that the template names is missing."""
    if any(found[1] not in groups for found in _FIELD.finditer(template)):
        return ""
    return _FIELD.sub(lambda found: groups[found[1]], template)


def _classified(frame: Frame, library: str) -> Frame:
    is_library = library and pattern_of(library).search(frame.path)
    return frame._replace(library=True) if is_library else frame


def _command(
    words: Sequence[str], groups: dict[str, str], frames: list[Frame], test: str | None
) -> list[str]:
    """None is given if a word from the log is missing, or could be an option."""
    known = groups | {"path": frames[0].path if frames else "", "test": test or ""}
    command = [_filled(word, known) for word in words]
    unfit = (word for word, template in zip(command, words, strict=True) if template[0] == "{")
    return [] if any(word[:1] in "-+" for word in unfit) else command
