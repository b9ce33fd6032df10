"""Sphinx and MkDocs, whose warnings fail the build when it is strict."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import parse_line_number, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.tools.python.exceptions import exception_block
from bot.diagnosis.tools.python.stack import read_traceback

_SPHINX = Pattern(
    r"^(?:((?:[A-Za-z]:)?[^\s:]+)(:docstring of [^:]+)?:(?:(\d{1,9}):|:)? ?)?"
    r"((?:WARNING|ERROR|CRITICAL|SEVERE): .*)"
)
_MKDOCS = Pattern(r"^(?:WARNING|ERROR) +- +((?:(?:Doc|Documentation) file '([^']+)')?.*)")
_STARTS = ("Running Sphinx", "build finished with", "Aborted with ", "INFO    -  Cleaning site")
_CRASH_END = ("The full traceback has been saved", "Running Sphinx")


def _sphinx_message(lines: Lines, index: int, role: Role) -> Block | None:
    match = _SPHINX.match(lines[index].text)
    if not match:
        return None
    # A docstring's lines are counted from its own start.
    frames = (
        [Frame(match[1], None if match[2] else parse_line_number(match[3]))] if match[1] else []
    )
    span = range(index, index + 1)
    return Block(role, lines[index], span, (), "lint", "sphinx", frames=frames, message=match[4])


def _mkdocs_message(lines: Lines, index: int) -> Block | None:
    match = _MKDOCS.match(lines[index].text)
    if not match:
        return None
    frames = [Frame(match[2])] if match[2] else []
    span = range(index, index + 1)
    return Block(Role.FAILURE, lines[index], span, (), "lint", "mkdocs", None, frames, match[1])


@reads(r"^\S+(?:\.(?:rst|md|txt|ipynb)|:docstring of \S+):(?:\d*:)? (?:WARNING|ERROR|CRITICAL): ")
def sphinx_message(lines: Lines, index: int) -> Iterator[Block]:
    """Read a message as a warning, since Sphinx continues even after what it calls an error."""
    if block := _sphinx_message(lines, index, Role.WARNING):
        yield block


@reads(r"^build finished with problems|^Aborted with \d+ .* in strict mode")
def strict_build(lines: Lines, index: int) -> Iterator[Block]:
    """Read the warnings above a closing line which says that they were fatal."""
    is_sphinx = lines[index].text.startswith("build")
    blocks = []
    for above in range(index - 1, max(index - MAX_BLOCK_LINES, 0) - 1, -1):
        text = lines[above].text
        if text.startswith(_STARTS):
            break
        if "WARNING" in text or "ERROR" in text or "CRITICAL" in text:
            blocks.append(
                _sphinx_message(lines, above, Role.FAILURE)
                if is_sphinx
                else _mkdocs_message(lines, above)
            )
    yield from filter(None, reversed(blocks))
    tool = "sphinx" if is_sphinx else "mkdocs"
    yield Block(Role.WRAPPER, lines[index], range(index, index + 1), kind="lint", tool=tool)


@reads(
    r"^(?:Warning, treated as error|(?:Extension|Configuration|Theme|Application|Sphinx|Notebook)"
    r" error(?: \([\w.]+\))?)[:!]$"
)
def sphinx_crash(lines: Lines, index: int) -> Iterator[Block]:
    if lines[index].text.endswith("!"):  # Since 8.2 a long report follows, ending in a traceback.
        ends = (*_CRASH_END, lines[index].text)
        end = block_end(
            lines, index + 1, lambda line: line.text.startswith(ends) or line.marked, 300
        )
        first = block_end(lines, index, lambda line: line.text.startswith('File "'), end - index)
        if chain := read_traceback(lines, first, end).complete:
            block = exception_block(
                chain, Role.FAILURE, range(index, end), [lines[index]], "sphinx"
            )
            yield block
        return
    below = skip_blank(lines, index + 1)
    text = text_at(lines, below)
    if not text:
        return
    span = range(index, below + 1)
    if lines[index].text.startswith("Warning"):
        path, _, rest = text.partition(":")
        line = rest.partition(":")[0]
        place = Frame(path, int(line) if line.isdecimal() and len(line) < 9 else None)
        frames = [place] if rest and " " not in path else []
        yield Block(Role.FAILURE, lines[below], span, (), "lint", "sphinx", frames=frames)
    else:
        role = Role.WRAPPER if text.endswith(":") else Role.FAILURE
        yield Block(role, lines[below], span, kind="config", tool="sphinx")
