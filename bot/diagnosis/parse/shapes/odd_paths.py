"""Paths that hold spaces or brackets, such as `my docs/a b.py` and `app/[id]/page.tsx`.

Where such a path begins is decided here, once. Its odd characters are then spelled with letters,
so every shape and format reads it as one plain word, and what they read is spelled back.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from bot.diagnosis.parse.blocks import Block
from bot.diagnosis.parse.spans import positions_of
from bot.diagnosis.patterns import BytesPattern, Pattern, pattern_of
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern

_MARK = "_qz"
_SPELLINGS = {char: f"{_MARK}{ord(char):x}_" for char in " []()"}
_TO_LETTERS = str.maketrans(_SPELLINGS)
_MAX_CHARS, _MAX_PATHS, _MAX_WORDS = 1_000, 4, 5

_WORD = r"""(?:[^\s:"'`<>|=,;()\[\]{}*?]|\[+[\w.-]+\]+|\([\w.-]+\))+"""
_PLACED = r"""(?:::\w|:\[?\d|\(\d+[,)]|"?[:,]? (?:on )?line \d| \d+:\d| @ \d)"""
_UNPLACED = r"(?:$|:$|: | > | \[ | - | \(| \w+ ━| [.sxFE]+(?: |$))"
_ODD = BytesPattern(
    rf"""(?m)[^\s:>,] [^\s:("'/-][^\s:"'=]*\.[A-Za-z]\w*(?:{_PLACED}|{_UNPLACED})""".encode()
    + rb"|[\])](?:[/\\]|\.[a-z]+[:(])"
)
"""Passes over most lines quickly."""
_RUN = Pattern(
    rf"({_WORD}(?: {_WORD})*?\.[A-Za-z]\w{{0,9}})"
    rf"""(?:(?P<placed>{_PLACED})|(?P<closed>{_UNPLACED})|[,'"`)\]])"""
)
"""Words up to a file's extension. The path is all of them, or the last few."""
_DIAGNOSTIC = Pattern(r"::|:\d+(?::\d+)?:|:\d+:\d+ \S|:\[|\(\d|: line \d| \d+:\d+  |:\d+ [A-Z]+\d")
"""How a place goes on when it begins a message, and does not end a sentence."""
_ROOTS = ("/", "./", "../", ".\\", "..\\", "\\", "~/")
_NO_FOLDER = Pattern(r"//[^/]|[\d/]+ ")
"""An address, a date or a count."""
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
"""A word that more likely stands before a path than in its first folder's name."""
_USUAL_TOPS = ("src/", "lib/", "pkg/", "cmd/", "internal/", "packages/", "node_modules/")


def with_plain_paths(lines: Lines, readers_of: Callable[[str], set[object]]) -> Lines:
    """The same lines, but for those that hold an odd path.

    A line that would lose one of its readers is left, since a tool's words were taken for a path.
    """
    odd = list(positions_of(_ODD, [line.text for line in lines]))
    spans = {at: list(_odd_paths(lines[at].text, ())) for at in odd}
    # A name that one line shows whole settles the lines where it could be prose and a path.
    paths = (lines[at].text[start:end] for at in odd for start, end in spans[at])
    names = {name for path in paths for name in _names_in(path) if " " in name}
    if not any(spans.values()):
        return lines
    plain = list(lines)
    for at in odd:
        if found := list(_odd_paths(lines[at].text, names)) if names else spans[at]:
            text = _spelled(lines[at].text, found)
            if readers_of(lines[at].text) <= readers_of(text):
                plain[at] = replace(lines[at], text=text)
    return plain


def with_plain_path(text: str) -> str:
    may_hold_one = list(positions_of(_ODD, [text]))
    return _spelled(text, list(_odd_paths(text, ()))) if may_hold_one else text


def as_printed(text: str) -> str:
    if _MARK in text:
        for char, spelling in _SPELLINGS.items():
            text = text.replace(spelling, char)
    return text


def blocks_as_printed(blocks: Sequence[Block], plain: Lines, printed: Lines) -> list[Block]:
    """The blocks that were read in the plain lines, as if read in the printed ones."""
    originals = {line: own for line, own in zip(plain, printed, strict=True) if line is not own}

    def restored(line: Line) -> Line:
        # A parser may have made a line of its own, without a gutter.
        if line not in originals and _MARK in line.text:
            originals[line] = replace(line, text=as_printed(line.text))
        return originals.get(line, line)

    return [
        block._replace(
            headline=restored(block.headline),
            shown=[*map(restored, block.shown)],
            choices=[*map(restored, block.choices)],
            test=block.test and as_printed(block.test),
            message=block.message and as_printed(block.message),
            identity=[*map(as_printed, block.identity)],
            reproduce=[*map(as_printed, block.reproduce)],
            frames=[
                frame._replace(
                    path=as_printed(frame.path),
                    function=frame.function and as_printed(frame.function),
                    lines=[*map(restored, frame.lines)],
                )
                for frame in block.frames
            ],
        )
        for block in blocks
    ]


def _spelled(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in reversed(spans):
        text = text[:start] + text[start:end].translate(_TO_LETTERS) + text[end:]
    return text


def _odd_paths(text: str, names: Collection[str]) -> Iterator[tuple[int, int]]:
    """Where each begins and ends. `names` are those of folders and files known to hold spaces."""
    for run in islice(_RUN.finditer(text[:_MAX_CHARS]), _MAX_PATHS):
        start, end = run.start(1), run.end(1)
        opening = _opening().match(text)
        opens_at = opening.end() if opening else 0
        if start <= opens_at < end:
            start = opens_at
        words, placed = text[start:end].split(" "), run["placed"] or ""
        if " line" in placed and placed[0] not in ':"':
            # `Died at my tools/a.pl line 3`, or `in my app/a.php on line 3`.
            after = [at + 1 for at, word in enumerate(words) if word in (*_PREPOSITIONS, "file")]
            words, opened = words[max(after, default=0) :], bool(after)
        elif not placed:
            opened = start == opens_at and run["closed"] is not None
        elif start == opens_at:
            opened = bool((opening and opening["sure"]) or _DIAGNOSTIC.match(text[end:]))
        else:
            opened = text[:start].endswith(_QUOTES)
        path = _path_in(words, names, opened=opened, placed=bool(placed))
        if label := _LABEL.match(path):
            path = path[label.end() - 1 :]
        if not _SPELLINGS.keys().isdisjoint(path):
            yield end - len(path), end


@cache
def _opening() -> Pattern:
    """What tools print before a path at the start of a line. Prose seldom follows the sure ones."""
    return Pattern(f"(?P<sure>{_SURE_OPENINGS}|{sign_pattern('path_follows').source})|{_OPENINGS}")


def _path_in(words: list[str], names: Collection[str], *, opened: bool, placed: bool) -> str:
    """The last words, as many as belong to the path.

    They are `opened` if a path may begin with the first, and `placed` if a line number follows.
    """
    first = len(words) - 1
    while first > max(len(words) - 3 * _MAX_WORDS, 0):
        begins = words[first].startswith((*_ROOTS, *_USUAL_TOPS, "-")) and words[first] != "-"
        if begins or _ends_something_else(words[max(first - 2, 0) : first]):
            break
        first -= 1
    for at in range(first, len(words) - 1):
        choice, is_whole = " ".join(words[at:]), opened and at == 0
        top = _names_in(choice)[0]
        spaced = [name for name in _names_in(choice) if " " in name]
        if spaced[0] in names:
            return choice
        if " " in top:
            # Before the first slash, a space may as well end a sentence.
            if is_whole and (placed or (top != choice and top.count(" ") == 1)) and _is_name(top):
                return choice
        elif not _NO_FOLDER.match(choice):
            # A word without a slash, between two spaces, may be part of a sentence too.
            between = [word for word in words[at + 1 : -1] if "/" not in word and "\\" not in word]
            is_rooted = choice.startswith(_ROOTS) and (
                placed or not any(map(_PROSE.match, between))
            )
            if is_whole or is_rooted or (placed and not between):
                return choice
    return words[-1] if placed or "/" in words[-1] else ""


def _names_in(path: str) -> list[str]:
    return path.replace("\\", "/").split("/")


def _ends_something_else(words: Sequence[str]) -> bool:
    last = words[-1]
    is_another = last.endswith(("/", "\\", ".")) or _FILE_NAME.search(last)
    command = pattern_of(f"(?:^|[ /])(?:{sign_pattern('takes_path').source})$")
    return bool(is_another or last in _PREPOSITIONS or command.search(" ".join(words)))


def _is_name(top: str) -> bool:
    words = top.split(" ")
    is_prose = _LABEL.match(top) or any(map(_PROSE.match, words[:-1]))
    return len(words) <= _MAX_WORDS and not is_prose
