"""Sphinx and MkDocs, whose warnings fail the build when it is strict."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import number, skip_blank, text_at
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


def _sphinx_message(lines: Lines, at: int, role: Role) -> Block | None:
    found = _SPHINX.match(lines[at].text)
    if not found:
        return None
    # A docstring's lines are counted from its own start.
    frames = [Frame(found[1], None if found[2] else number(found[3]))] if found[1] else []
    span = range(at, at + 1)
    return Block(role, lines[at], span, (), "lint", "sphinx", frames=frames, message=found[4])


def _mkdocs_message(lines: Lines, at: int) -> Block | None:
    found = _MKDOCS.match(lines[at].text)
    if not found:
        return None
    frames = [Frame(found[2])] if found[2] else []
    span = range(at, at + 1)
    return Block(Role.FAILURE, lines[at], span, (), "lint", "mkdocs", None, frames, found[1])


@reads(r"^\S+(?:\.(?:rst|md|txt|ipynb)|:docstring of \S+):(?:\d*:)? (?:WARNING|ERROR|CRITICAL): ")
def sphinx_message(lines: Lines, at: int) -> Iterator[Block]:
    """Sphinx goes on after what it calls an error, too."""
    if block := _sphinx_message(lines, at, Role.WARNING):
        yield block


@reads(r"^build finished with problems|^Aborted with \d+ .* in strict mode")
def strict_build(lines: Lines, at: int) -> Iterator[Block]:
    """The last line says that the warnings above it were fatal."""
    is_sphinx = lines[at].text.startswith("build")
    found = []
    for above in range(at - 1, max(at - MAX_BLOCK_LINES, 0) - 1, -1):
        text = lines[above].text
        if text.startswith(_STARTS):
            break
        if "WARNING" in text or "ERROR" in text or "CRITICAL" in text:
            found.append(
                _sphinx_message(lines, above, Role.FAILURE)
                if is_sphinx
                else _mkdocs_message(lines, above)
            )
    yield from filter(None, reversed(found))
    tool = "sphinx" if is_sphinx else "mkdocs"
    yield Block(Role.WRAPPER, lines[at], range(at, at + 1), kind="lint", tool=tool)


@reads(
    r"^(?:Warning, treated as error|(?:Extension|Configuration|Theme|Application|Sphinx|Notebook)"
    r" error(?: \([\w.]+\))?)[:!]$"
)
def sphinx_crash(lines: Lines, at: int) -> Iterator[Block]:
    if lines[at].text.endswith("!"):  # Since 8.2, a long report that ends in a traceback.
        ends = (*_CRASH_END, lines[at].text)
        end = block_end(lines, at + 1, lambda n: n.text.startswith(ends) or n.marked, 300)
        first = block_end(lines, at, lambda line: line.text.startswith('File "'), end - at)
        if chain := read_traceback(lines, first, end).complete:
            block = exception_block(chain, Role.FAILURE, range(at, end), [lines[at]], "sphinx")
            yield block
        return
    below = skip_blank(lines, at + 1)
    text = text_at(lines, below)
    if not text:
        return
    span = range(at, below + 1)
    if lines[at].text.startswith("Warning"):
        path, _, rest = text.partition(":")
        line = rest.partition(":")[0]
        place = Frame(path, int(line) if line.isdecimal() and len(line) < 9 else None)
        frames = [place] if rest and " " not in path else []
        yield Block(Role.FAILURE, lines[below], span, (), "lint", "sphinx", frames=frames)
    else:
        role = Role.WRAPPER if text.endswith(":") else Role.FAILURE
        yield Block(role, lines[below], span, kind="config", tool="sphinx")
