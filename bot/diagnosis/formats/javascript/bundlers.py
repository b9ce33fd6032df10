"""Bundlers: webpack, Next.js, esbuild, Vite and Rollup."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.javascript.frames import frame_in, is_frame
from bot.diagnosis.formats.javascript.thrown import read_thrown, step_ended
from bot.diagnosis.formats.spans import filled, in_order, number, skip_blank, text_at
from bot.diagnosis.patterns import Pattern

_PATH = r"(?:\./)?((?:[A-Za-z]:)?[^\s:(]+\.\w+)"
_WEBPACK = Pattern(rf"^(ERROR|WARNING)(?:\[\w+\])? in(?: {_PATH}(?:[ :(](\d{{1,9}})[:,]\d+)?)?")
_MODULE = Pattern(rf"^{_PATH}(?::(\d{{1,9}}):\d+(?:-\d+)?)?$")
_LOADER = ("Module build failed (from ", "Module Error (from ", "Module Warning (from ", "[tsl] ")
_RELAYED_PLACE = Pattern(rf"^\[tsl\] ERROR in {_PATH}\((\d{{1,9}}),")
_REQUEST = Pattern(r"^\./\S+(?: \d+:[\d:-]+)?$")
_RESOLVER_LOG = "resolve '"
_ESBUILD_PLACE = Pattern(rf"^{_PATH}:(\d{{1,9}}):\d+:$")
_ROLLUP_PLACE = Pattern(rf"(?:^file: |^|: |\] ){_PATH}(?: \((\d{{1,9}}):\d+\)|:(\d{{1,9}}):\d+|$)")
_IMPORTER = Pattern(r'(?:from|imported by) "([^"]+\.\w+)"')


def _ends_webpack(line: Line) -> bool:
    return not line.text or line.text.startswith(("ERROR in", "WARNING in")) or step_ended(line)


@reads(r"^(?:ERROR|WARNING)(?:\[\w+\])? in(?: |$)")
def webpack(lines: Lines, at: int) -> Iterator[Block]:
    found = _WEBPACK.match(lines[at].text)
    if not found or not (found[2] or lines[at].text.endswith(" in")):
        return
    stop = block_end(lines, at + 1, _ends_webpack, 300)
    first = block_end(lines, at + 1, _is_message, stop - at - 1)
    relayed = _RELAYED_PLACE.match(lines[first - 1].text)
    path, row = (relayed[1], relayed[2]) if relayed else (found[2], found[3])
    role = Role.FAILURE if found[1] == "ERROR" else Role.WARNING
    yield _module_error(lines, at, first, stop, role, "webpack", Frame(path or "", number(row)))


def _is_message(line: Line) -> bool:
    return not (line.text.startswith(_LOADER) or _REQUEST.match(line.text))


def _module_error(
    lines: Lines, at: int, first: int, stop: int, role: Role, tool: str, place: Frame
) -> Block:
    log = block_end(lines, first, lambda line: line.text.startswith(_RESOLVER_LOG), stop - first)
    thrown = read_thrown(lines, first, log)
    places = [place] if place.path else []
    if thrown is None:
        return Block(role, lines[at], range(at, stop), [lines[at]], "compile", tool, None, places)
    block = thrown._replace(end=stop).block(role, at, tool, "compile")
    frames = [*places, *block.frames] if place.line else [*block.frames, *places]
    return block._replace(shown=[lines[at], *block.shown], frames=frames)


@reads(r"^Module (?:not found|parse failed): ")
def next_module_error(lines: Lines, at: int) -> Iterator[Block]:
    """Next.js and Create React App put the file above webpack's message."""
    found = _MODULE.match(text_at(lines, at - 1))
    if found:
        stop = block_end(lines, at + 1, lambda n: _ends_webpack(n) or _MODULE.match(n.text), 30)
        place = Frame(found[1], number(found[2]))
        yield _module_error(lines, at - 1, at, stop, Role.FAILURE, "webpack", place)


@reads(r"^[✘X▲] \[(?:ERROR|WARNING)\] ")
def esbuild(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    message_end = block_end(lines, at + 1, lambda row: not row.text or "[ERROR]" in row.text, 6)
    below = skip_blank(lines, message_end if line.text.endswith(":") else at + 1, 2)
    found = _ESBUILD_PLACE.match(text_at(lines, below))
    quoted = block_end(lines, below + 1, lambda row: "│" not in row.text and "╵" not in row.text, 9)
    # Wrangler reports in this form too, with the reason indented below.
    reason = block_end(lines, below, lambda row: row.indent <= line.indent or is_frame(row), 6)
    end = quoted if found else reason if reason > below else at + 1
    frames = [Frame(found[1], int(found[2]), lines=lines[below:end])] if found else []
    stack = skip_blank(lines, end, 2)
    last = block_end(lines, stack, lambda row: not is_frame(row))
    frames += filter(None, map(frame_in, lines[stack:last]))
    end = last if last > stack else end
    yield Block(
        Role.WARNING if line.text.startswith("▲") else Role.FAILURE,
        line,
        range(at, end),
        filled(lines, at, end),
        "compile",
        "esbuild",
        frames=frames,
        message=line.text.partition("] ")[2],
    )


@reads(r"^error during build:$|^\[!\] (?:\(plugin [^)]+\) )?\w*Error: ")
def rollup(lines: Lines, at: int) -> Iterator[Block]:
    """Rollup, alone or inside Vite. The stack is the bundler's own, and is not shown."""
    is_vite = not lines[at].text.startswith("[!]")
    first = at + is_vite
    if not text_at(lines, first):
        return
    stack = block_end(lines, first + 1, lambda n: is_frame(n) or _ends_rollup(n), 40)
    has_stack = stack < len(lines) and is_frame(lines[stack])
    below = (
        stack if has_stack else block_end(lines, first + 1, lambda n: not n.text, stack - first - 1)
    )
    end = block_end(lines, stack, lambda line: not is_frame(line)) if has_stack else below
    message = filled(lines, first, below)
    counts = message[0].text.endswith((" error:", " errors:")) and len(message) > 1
    headline = message[counts]
    found = [found for line in message[:6] if (found := _ROLLUP_PLACE.search(line.text))]
    frames = [Frame(one[1], number(one[2] or one[3])) for one in found if "://" not in one[0]]
    frames.sort(key=lambda frame: frame.line is None)
    frames += [Frame(importer[1]) for importer in _IMPORTER.finditer(headline.text)]
    shown = in_order([lines[at]], message[:10])
    tool = "vite" if is_vite else "rollup"
    yield Block(Role.FAILURE, headline, range(at, end), shown, "compile", tool, frames=frames)


def _ends_rollup(line: Line) -> bool:
    return line.text.startswith(("[!] ", "error during build")) or step_ended(line)


FORMATS = (webpack, next_module_error, esbuild, rollup)
