"""rustc and clippy, other compilers that point with `-->` as they do, and rustfmt."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.compiled.compilers import extension
from bot.diagnosis.formats.spans import filled, text_at
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern

_HEADER = Pattern(r"^(?:\w*[Ee]rror|[Ww]arning)(?:\[[\w:-]+\]| \(\d+\))?: ")
_ARROW = Pattern(r"(?:-->|:::|┌─) +(.+?):(\d{1,9})(?::\d+)?:?$")
_BODY = Pattern(r"\d* *[|│]|\d+ +[-+~](?: |$)|= |\.\.\.|(?:-->|:::|┌─) |(?:note|help)\b")
_LABEL = Pattern(r"\|[ |_/-]*\^+[ -]* (\S.*)")
_DIFF = Pattern(r"Diff in (?:\\\\\?\\)?(.+?)(?: at line |:)(\d{1,9}):$")
_UNKNOWN: tuple[None, Kind] = (None, "compile")
_TOOLS: dict[str, tuple[str | None, Kind]] = {
    "rs": ("rustc", "compile"),
    "toml": ("cargo", "config"),
    "lock": ("cargo-deny", "policy"),
    "sol": ("solc", "compile"),
}
_SHOWN = 14


def is_library(path: str) -> bool:
    path = path.replace("\\", "/")
    return path.startswith(("/rustc/", "library/")) or "/.cargo/" in path or "/.rustup/" in path


def read_diagnostic(lines: Lines, at: int) -> Block | None:
    """The diagnostic whose first line is at `at`, if it points at a place."""
    arrow = block_end(lines, at + 1, lambda x: not x.text or x.text.startswith(("--> ", "┌─ ")), 3)
    first = _ARROW.match(text_at(lines, arrow))
    if not first or any(_HEADER.match(x.text) for x in lines[at + 1 : arrow]):
        return None
    end = block_end(
        lines, arrow, lambda x: (not _BODY.match(x.text) and x.indent < 6) or not x.text
    )
    body = lines[arrow:end]
    places = [found for line in body if (found := _ARROW.match(line.text))]
    labels = [found[1] for line in body[:_SHOWN] if (found := _LABEL.match(line.text))]
    tool, kind = _TOOLS.get(extension(first[1]), _UNKNOWN)
    if any("clippy" in line.text for line in body if line.text.startswith("= ")):
        tool, kind = "clippy", "lint"
    advice = block_end(lines, arrow, lambda x: x.text.startswith(("help:", "note:")), end - arrow)
    return Block(
        Role.WARNING if lines[at].text.lower().startswith("warning") else Role.FAILURE,
        lines[at],
        range(at, end),
        [line for line in lines[at:advice] if _is_telling(line)][:_SHOWN],
        kind,
        tool,
        frames=[Frame(x[1], int(x[2]), library=is_library(x[1])) for x in places],
        identity=labels[:1],
    )


def _is_telling(line: Line) -> bool:
    return line.text != "|" and not line.text.startswith(("= help: for further", "= help: to over"))


@reads(_HEADER.source)
def diagnostic(lines: Lines, at: int) -> Iterator[Block]:
    if lines[at].text.startswith("error: linking with "):
        # The notes hold the linker's command, and then its own errors, which other formats read.
        def is_command(line: Line) -> bool:
            return line.text == "|" or '" "' in line.text or "arguments are omitted" in line.text

        end = block_end(lines, at + 1, lambda line: not is_command(line), 4)
        yield Block(Role.WRAPPER, lines[at], range(at, end), [lines[at]], "compile", "rustc")
    elif block := read_diagnostic(lines, at):
        yield block
    elif lines[at].text.startswith("error[E"):
        end = block_end(lines, at + 1, lambda line: not line.text.startswith(("|", "= ")), 8)
        yield Block(Role.FAILURE, lines[at], range(at, end), kind="compile", tool="rustc")


@reads(r"^Diff in .*\.rs(?: at line |:)\d+:$")
def rustfmt(lines: Lines, at: int) -> Iterator[Block]:
    def ends(line: Line) -> bool:
        in_diff = not line.text or line.indent or line.text.startswith(("+", "-"))
        return line.text.startswith("Diff in ") or not in_diff

    if found := _DIFF.match(lines[at].text):
        end = block_end(lines, at + 1, ends, 400)
        yield Block(
            Role.FAILURE,
            lines[at],
            range(at, end),
            filled(lines, at, end)[:_SHOWN],
            "lint",
            "rustfmt",
            frames=[Frame(found[1], int(found[2]))],
            reproduce=("cargo", "fmt", "--all", "--check"),
        )


FORMATS = (diagnostic, rustfmt)
