"""The build systems of C and C++: CMake, ninja and configure scripts."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.spans import filled, in_order, skip_blank, text_at, texts
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern

_CMAKE = Pattern(
    r"CMake (Error|(?:Deprecation )?Warning)(?: \(dev\))?"
    r"(?: at (.+?):(\d{1,9})(?: \(\w+\))?:| in (.+):$|: ?(.*))"
)
_CALL = Pattern(r"(.+):(\d{1,9}) \(\w+\)$")
_INSTALLED = Pattern(r"(?i)/share/|/Modules/|/lib(?:64)?/cmake/|vcpkg/scripts/|/site-packages/")
_MISSING = Pattern(
    r"(?i)could not find|not found|By not providing|Package requirements|is required"
)
_RELAYED = Pattern(r"(?i)failed(?: with (?:\w+ )?(?:error|code|status))?:? \d+\.?$")
_AFTER_CMAKE = ("-- ", "CMake ", "Call Stack (", "This warning is for project")
_COMMAND = Pattern(r" -[oc] | /[Fc]o?| && |\.exe\b")


def _kind(said: Lines) -> Kind:
    return "dependency" if any(_MISSING.search(line.text) for line in said[:2]) else "config"


@reads(r"^CMake (?:Error|(?:Deprecation )?Warning)\b")
def cmake(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _CMAKE.match(lines[at].text)):
        return
    severity, path, line, file, inline = found.groups()
    first = skip_blank(lines, at + 1, 2)
    indented = first < len(lines) and lines[first].indent > lines[at].indent

    def ends(each: Line) -> bool:
        if each.text.startswith(_AFTER_CMAKE) and not (indented and each.indent > lines[at].indent):
            return True
        return bool(each.text) and each.indent <= lines[at].indent if indented else not each.text

    end = at + 1 if inline else block_end(lines, first, ends, 200 if indented else 8)
    said = filled(lines, at + 1, end)[:10]
    frames = [Frame(path or file, int(line) if line else None)] if path or file else []
    if text_at(lines, end).startswith("Call Stack ("):
        end += 1
        while len(frames) < 50 and (call := _CALL.match(text_at(lines, end))):
            frames.append(Frame(call[1], int(call[2]), lines=[lines[end]]))
            end += 1
    frames = [frame._replace(library=bool(_INSTALLED.search(frame.path))) for frame in frames]
    caller = next((frame.lines for frame in frames if not frame.library), ())
    relayed = bool(said and _RELAYED.search(said[0].text))
    yield Block(
        Role.WARNING if severity != "Error" else Role.WRAPPER if relayed else Role.FAILURE,
        said[0] if said else lines[at],
        range(at, end),
        in_order([lines[at]], said, caller),
        _kind(said or [lines[at]]),
        "cmake",
        frames=frames,
        identity=texts(said[1:2]),
    )


@reads(r"^FAILED: (?:\[code=\d+\] )?\S*[./]")
def ninja_edge(lines: Lines, at: int) -> Iterator[Block]:
    """ninja names the output and repeats the command, `-Werror` and all, before its errors."""
    if _COMMAND.search(text_at(lines, at + 1)):
        yield Block(Role.WRAPPER, lines[at], range(at, at + 2), [lines[at]], "compile", "ninja")


@reads(r"^configure: error: ")
def configure(lines: Lines, at: int) -> Iterator[Block]:
    text = lines[at].text
    if text.startswith(("configure: error: in `", "configure: error: in '")):
        yield Block(Role.WRAPPER, lines[at], range(at, at + 1), kind="config", tool="configure")
        return
    end = at + 1
    if text.endswith(":"):
        end = block_end(lines, skip_blank(lines, at + 1, 2), lambda line: not line.text, 6)
    said = filled(lines, at, end)
    headline = said[:2][-1] if text == "configure: error:" else lines[at]
    yield Block(Role.FAILURE, headline, range(at, end), said, _kind(said), "configure")


FORMATS = (cmake, ninja_edge, configure)
