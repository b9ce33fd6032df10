"""`Caused by:` chains, as Cargo and the anyhow crate print them, and build scripts."""

from collections.abc import Iterator

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.diagnostics import read_diagnostic
from bot.diagnosis.parse.shapes.headings import is_unspecific
from bot.diagnosis.parse.spans import filled, in_order, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.cargo.panics import read_panic

_NUMBERED = Pattern(r"\d+: ")
_RELAYED = Pattern(r"process didn't exit successfully: .*\(exit (?:status|code): \d+\)$")
_NETWORK = Pattern(r"(?i)network|timed? ?out|resolve host|connection (?:reset|refused)|got 5\d\d")
_DIRECTIVE = Pattern(r"cargo::?[\w-]+=|--- std(?:out|err)$|[\w-]+ = (?:None|Some\()|note: run with")
_COMPLAINT = Pattern(r"(?i)error\b|not found|could not|cannot|unable to|failed")
_SHOWN = 14


def _ends_cause(line: Line) -> bool:
    return not line.text or line.text.startswith(("Caused by:", "--- std", "Stack backtrace"))


def _causes(lines: Lines, title: int) -> tuple[list[Line], int]:
    """The one cause under a title, or those that are numbered, and the position after them."""
    depth = lines[title].indent
    end = block_end(lines, title + 2, lambda line: _ends_cause(line) or line.indent <= depth)
    end = max(end, block_end(lines, title + 1, lambda line: not _NUMBERED.match(line.text), 30))
    body = lines[title + 1 : end]
    # A cause may hold a backtrace, which is numbered too, further in.
    numbered = [x for x in body if x.indent <= body[0].indent and _NUMBERED.match(x.text)]
    return numbered or list(body[:1]), min(end, len(lines))


@reads(r"^Caused by:$")
def cause_chain(lines: Lines, at: int) -> Iterator[Block]:
    start = find_back(lines, at, lambda line: line.text.startswith(("error: ", "Error: ")), 6)
    if start is None or not text_at(lines, at + 1):
        return
    causes: list[Line] = []
    end = at
    while len(causes) < 50 and text_at(lines, title := skip_blank(lines, end, 1)) == "Caused by:":
        listed, end = _causes(lines, title)
        causes += listed
    if not causes:
        return
    if text_at(lines, end).startswith("--- std"):
        yield _build_script(lines, start, end)
        return
    chain = [lines[start], *causes]
    cause = next((line for line in reversed(causes) if not is_unspecific(line)), lines[start])
    from_cargo = lines[start].text.startswith("error: ")
    shown = [line for line in filled(lines, start, end) if line.text != "Caused by:"]
    shown = shown if len(shown) <= _SHOWN else chain
    yield Block(
        Role.WRAPPER if _RELAYED.match(cause.text) else Role.FAILURE,
        cause,
        range(start, end),
        in_order(shown[:_SHOWN], [cause]),
        _kind(" ".join(line.text for line in chain)),
        "cargo" if from_cargo else None,
        message=_NUMBERED.sub("", cause.text[:4]) + cause.text[4:],
    )


def _kind(text: str) -> Kind:
    if _NETWORK.search(text):
        return "network"
    if "dependenc" in text or "failed to download" in text:
        return "dependency"
    return "config" if "manifest" in text else "other"


def _build_script(lines: Lines, start: int, at: int) -> Block:
    """A script fails by panicking, by a C compiler's error, or with its last words."""
    depth = lines[at].indent

    def ends(line: Line) -> bool:
        cargo_speaks = line.text.startswith(
            ("warning: build failed", "error: failed to run custom")
        )
        return cargo_speaks or (bool(line.text) and line.indent < depth)

    end = block_end(lines, at, ends)
    printed = [
        Line(line.number, line.text.removeprefix("cargo:warning="), line.indent)
        for line in lines[at:end]
    ]
    errors = (p for p, line in enumerate(printed) if "error" in line.text)
    compiled = (read_diagnostic(printed, p) for p in errors)
    panics = (read_panic(lines, p) for p in range(at, end) if "panicked at" in lines[p].text)
    cause = next((block for block in compiled if block and block.role is Role.FAILURE), None)
    cause = cause or next(filter(None, panics), None)
    if cause is None:
        said = [line for line in printed if line.text and not _DIRECTIVE.match(line.text)]
        stderr = block_end(lines, at, lambda line: line.text == "--- stderr", end - at)
        late = [line for line in said if stderr < end and line.number > lines[stderr].number]
        complaints = [line for line in late if _COMPLAINT.search(line.text)]
        headline = (complaints[:1] or said[-1:] or [lines[start]])[0]
        cause = Block(Role.FAILURE, headline, range(0), [headline, *late[:8]])
    return cause._replace(
        role=Role.FAILURE,
        span=range(start, end),
        shown=in_order([lines[start]], cause.shown),
        kind="compile",
        tool="cargo",
        test=None,
    )


@reads(r"^error: (?:failed to select a version|no matching package|rustc \S+ is not supported)")
def resolution(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda line: not line.text or line.text.startswith("error"), 10)
    yield Block(Role.FAILURE, lines[at], range(at, end), kind="dependency", tool="cargo")
