"""Handle odd paths: those with spaces or brackets, such as `my docs/a b.py` or `app/[id]/page.tsx`.

This module alone decides where such a path begins. Its odd characters are then escaped with
letters, so that every shape and format reads it as one plain word. They are restored afterwards.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from bot.diagnosis.parse.blocks import Block
from bot.diagnosis.parse.spans import indexes_matching
from bot.diagnosis.patterns import BytesPattern, Pattern, pattern_of
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern

_ESCAPE_MARK = "_qz"
_ESCAPES = {char: f"{_ESCAPE_MARK}{ord(char):x}_" for char in " []()"}
_ESCAPE_TABLE = str.maketrans(_ESCAPES)
_MAX_CHARS, _MAX_PATHS, _MAX_WORDS = 1_000, 4, 5

_WORD = r"""(?:[^\s:"'`<>|=,;()\[\]{}*?]|\[+[\w.-]+\]+|\([\w.-]+\))+"""
_POSITION_AFTER_PATH = r"""(?:::\w|:\[?\d|\(\d+[,)]|"?[:,]? (?:on )?line \d| \d+:\d| @ \d)"""
_OTHER_END_OF_PATH = r"(?:$|:$|: | > | \[ | - | \(| \w+ ━| [.sxFE]+(?: |$))"
_MAY_HOLD_ODD_PATH = BytesPattern(
    rb"""(?m)[^\s:>,] [^\s:("'/-][^\s:"'=]*\.[A-Za-z]\w*"""
    + f"(?:{_POSITION_AFTER_PATH}|{_OTHER_END_OF_PATH})".encode()
    + rb"|[\])](?:[/\\]|\.[a-z]+[:(])"
)
"""A quick filter that rules out most lines."""
_WORDS_UP_TO_EXTENSION = Pattern(
    rf"({_WORD}(?: {_WORD})*?\.[A-Za-z]\w{{0,9}})"
    rf"""(?:(?P<placed>{_POSITION_AFTER_PATH})|(?P<closed>{_OTHER_END_OF_PATH})|[,'"`)\]])"""
)
"""Matches the words up to a file's extension. The path is all of them, or the last few."""
_DIAGNOSTIC_POSITION = Pattern(
    r"::|:\d+(?::\d+)?:|:\d+:\d+ \S|:\[|\(\d|: line \d| \d+:\d+  |:\d+ [A-Z]+\d"
)
"""Matches the position after a path that begins a message, as opposed to ending a sentence."""
_ROOTS = ("/", "./", "../", ".\\", "..\\", "\\", "~/")
_NOT_A_FOLDER = Pattern(r"//[^/]|[\d/]+ ")
"""Matches the start of a URL, a date or a count."""
_FILE_NAME = Pattern(r"\w\.[A-Za-z]\w*(?:/\d)?$")
_LABEL = Pattern(r"\[[^\]]*\](?:[^./\\]|$)|\([^)]*\)(?:[^./\\]|$)")
_SURE_OPENINGS = (
    r"(?:--> +|::: |╭▸ |└─ )|(?:In file included )?from |at (?:async )?|FAIL  |In "
    r"|(?:ERROR|WARNING)(?:\[\w+\])? in "
)
_OPENINGS = (
    r"(?:\[[^\]]*\] )*(?:FAILED|ERROR|PASSED|RERUN|SKIPPED|XFAIL|XPASS)(?: \[[\d.]+s\])? "
    r"|\d+>|(?:[ew]|[Ee]rror|[Ww]arning|ERROR|WARNING): |error - |# |\d+\) |\* "
    r"|reformatted |Fixing "
)
_QUOTES = ("(", "[", "'", '"', "`", "=")
_PREPOSITIONS = frozenset(("at", "in", "on", "from"))
_PROSE = Pattern(
    r"(?i:at|in|on|from|of|for|to|into|by|near|via|under|inside|while|when|the|an|this|is|are|was"
    r"|not|no|see|file|line|module|run|read|open|load|parse|check|fix|edit|found|cannot|could"
    r"|errors?|warn|warning|info|debug|trace|note|fatal|problem|issue|failure|fail|pass|ok"
    r"|invalid|bad|unknown|syntax|time|timeout|panic|crash|exception"
    r"|\w\w+ed|\w\w\w+ing)$|[A-Z]+$|[^A-Za-z]*\d[^A-Za-z]*$"
    r"|\W*[^\w\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}]$|-"
)
"""Matches a word that is more likely to stand before a path than in its first folder's name."""
_USUAL_TOP_FOLDERS = ("src/", "lib/", "pkg/", "cmd/", "internal/", "packages/", "node_modules/")


def with_plain_paths(lines: Lines, readers_of: Callable[[str], set[object]]) -> Lines:
    """Return the lines with their odd paths escaped, or `lines` itself if there are none.

    `readers_of` returns the parsers and formats that a text triggers. A line that would lose one
    of them is left unchanged, since a tool's own words must have been mistaken for a path.
    """
    indexes = list(indexes_matching(_MAY_HOLD_ODD_PATH, [line.text for line in lines]))
    spans_by_index = {index: list(_odd_path_spans(lines[index].text, ())) for index in indexes}
    if not any(spans_by_index.values()):
        return lines
    # A name that one line shows unambiguously settles the lines where it could be prose and a path.
    paths = (lines[i].text[start:end] for i in indexes for start, end in spans_by_index[i])
    known_names = {name for path in paths for name in _components_of(path) if " " in name}
    plain = list(lines)
    for index in indexes:
        line = lines[index]
        spans = spans_by_index[index]
        if known_names:
            spans = list(_odd_path_spans(line.text, known_names))
        if spans:
            escaped = _escaped(line.text, spans)
            if readers_of(line.text) <= readers_of(escaped):
                plain[index] = replace(line, text=escaped)
    return plain


def with_plain_path(text: str) -> str:
    """Return one line's text with its odd paths escaped."""
    may_hold_odd_path = list(indexes_matching(_MAY_HOLD_ODD_PATH, [text]))
    return _escaped(text, list(_odd_path_spans(text, ()))) if may_hold_odd_path else text


def with_odd_paths_restored(text: str) -> str:
    """Return the text with the escapes in its paths undone."""
    if _ESCAPE_MARK in text:
        for char, escape in _ESCAPES.items():
            text = text.replace(escape, char)
    return text


def blocks_as_printed(blocks: Sequence[Block], plain: Lines, printed: Lines) -> list[Block]:
    """Return the blocks that were read from the `plain` lines, as if read from the `printed`."""
    originals = {
        line: original
        for line, original in zip(plain, printed, strict=True)
        if line is not original
    }

    def restored(line: Line) -> Line:
        # A parser may have created a line of its own, for example without a gutter.
        if line not in originals and _ESCAPE_MARK in line.text:
            originals[line] = replace(line, text=with_odd_paths_restored(line.text))
        return originals.get(line, line)

    return [
        block._replace(
            headline=restored(block.headline),
            shown=[*map(restored, block.shown)],
            choices=[*map(restored, block.choices)],
            test=with_odd_paths_restored(block.test) if block.test else block.test,
            message=with_odd_paths_restored(block.message) if block.message else block.message,
            identity=[*map(with_odd_paths_restored, block.identity)],
            reproduce=[*map(with_odd_paths_restored, block.reproduce)],
            frames=[
                frame._replace(
                    path=with_odd_paths_restored(frame.path),
                    function=with_odd_paths_restored(frame.function)
                    if frame.function
                    else frame.function,
                    lines=[*map(restored, frame.lines)],
                )
                for frame in block.frames
            ],
        )
        for block in blocks
    ]


def _escaped(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in reversed(spans):
        text = text[:start] + text[start:end].translate(_ESCAPE_TABLE) + text[end:]
    return text


def _odd_path_spans(text: str, known_names: Collection[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each odd path in the text.

    `known_names` are the names of folders and files that are known to hold spaces.
    """
    for match in islice(_WORDS_UP_TO_EXTENSION.finditer(text[:_MAX_CHARS]), _MAX_PATHS):
        start, end = match.start(1), match.end(1)
        opening = _opening_pattern().match(text)
        opening_end = opening.end() if opening else 0
        if start <= opening_end < end:
            start = opening_end
        words, position = text[start:end].split(" "), match["placed"] or ""
        if " line" in position and position[0] not in ':"':
            # The path follows a preposition: `Died at my tools/a.pl line 3`.
            starts = [i + 1 for i, word in enumerate(words) if word in (*_PREPOSITIONS, "file")]
            words = words[max(starts, default=0) :]
            is_delimited = bool(starts)
        elif not position:
            is_delimited = start == opening_end and match["closed"] is not None
        elif start == opening_end:
            is_sure = opening and opening["sure"]
            is_delimited = bool(is_sure or _DIAGNOSTIC_POSITION.match(text[end:]))
        else:
            is_delimited = text[:start].endswith(_QUOTES)
        path = _path_in(words, known_names, is_delimited=is_delimited, has_position=bool(position))
        if label := _LABEL.match(path):
            path = path[label.end() - 1 :]
        if not _ESCAPES.keys().isdisjoint(path):
            yield end - len(path), end


@cache
def _opening_pattern() -> Pattern:
    """Return a pattern for what tools print before a path at the start of a line.

    The group `sure` has the openings that prose seldom follows.
    """
    return Pattern(f"(?P<sure>{_SURE_OPENINGS}|{sign_pattern('path_follows').source})|{_OPENINGS}")


def _path_in(
    words: list[str], known_names: Collection[str], *, is_delimited: bool, has_position: bool
) -> str:
    """Return the path that the last of the words form, or "" if they form none.

    `is_delimited` says that a path may begin with the first word, and `has_position` that a line
    number follows the last.
    """
    earliest = len(words) - 1
    while earliest > max(len(words) - 3 * _MAX_WORDS, 0):
        word = words[earliest]
        begins_path = word.startswith((*_ROOTS, *_USUAL_TOP_FOLDERS, "-")) and word != "-"
        if begins_path or _ends_something_else(words[max(earliest - 2, 0) : earliest]):
            break
        earliest -= 1
    for index in range(earliest, len(words) - 1):
        path = " ".join(words[index:])
        is_whole = is_delimited and index == 0
        components = _components_of(path)
        top = components[0]
        first_with_space = next(name for name in components if " " in name)
        if first_with_space in known_names:
            return path
        if " " in top:
            # A space before the first slash may just as well separate a sentence from the path.
            is_two_word_folder = top != path and top.count(" ") == 1
            if is_whole and (has_position or is_two_word_folder) and _may_be_name(top):
                return path
        elif not _NOT_A_FOLDER.match(path):
            # A word without a slash, between two spaces, may be part of a sentence too.
            inner_words = words[index + 1 : -1]
            loose_words = [word for word in inner_words if "/" not in word and "\\" not in word]
            is_rooted = path.startswith(_ROOTS) and (
                has_position or not any(map(_PROSE.match, loose_words))
            )
            if is_whole or is_rooted or (has_position and not loose_words):
                return path
    return words[-1] if has_position or "/" in words[-1] else ""


def _components_of(path: str) -> list[str]:
    return path.replace("\\", "/").split("/")


def _ends_something_else(words: Sequence[str]) -> bool:
    """Return whether the words end another path, a sentence, a preposition or a command."""
    last = words[-1]
    is_another = last.endswith(("/", "\\", ".")) or _FILE_NAME.search(last)
    command = pattern_of(f"(?:^|[ /])(?:{sign_pattern('takes_path').source})$")
    return bool(is_another or last in _PREPOSITIONS or command.search(" ".join(words)))


def _may_be_name(top: str) -> bool:
    """Return whether a path's first component, which holds spaces, is a name and not prose."""
    words = top.split(" ")
    is_prose = _LABEL.match(top) or any(map(_PROSE.match, words[:-1]))
    return len(words) <= _MAX_WORDS and not is_prose
