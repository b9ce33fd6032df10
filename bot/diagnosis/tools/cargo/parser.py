"""`Caused by:` chains, as Cargo and the anyhow crate print them, and build scripts."""

from collections.abc import Iterator

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.diagnostics import read_diagnostic
from bot.diagnosis.parse.shapes.headings import is_unnamed_missing_file
from bot.diagnosis.parse.spans import in_log_order, non_blank_lines, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.cargo.panics import read_panic

_NUMBERED = Pattern(r"\d+: ")
_CHILD_FAILED = Pattern(r"process didn't exit successfully: .*\(exit (?:status|code): \d+\)$")
_NETWORK = Pattern(r"(?i)network|timed? ?out|resolve host|connection (?:reset|refused)|got 5\d\d")
_DIRECTIVE = Pattern(r"cargo::?[\w-]+=|--- std(?:out|err)$|[\w-]+ = (?:None|Some\()|note: run with")
_COMPLAINT = Pattern(r"(?i)error\b|not found|could not|cannot|unable to|failed")
_SHOWN_LINES = 14


def _ends_cause(line: Line) -> bool:
    return not line.text or line.text.startswith(("Caused by:", "--- std", "Stack backtrace"))


def _read_causes(lines: Lines, title: int) -> tuple[list[Line], int]:
    """Return the single cause or the numbered causes under a title, and the index after them."""
    depth = lines[title].indent
    end = block_end(lines, title + 2, lambda line: _ends_cause(line) or line.indent <= depth)
    end = max(end, block_end(lines, title + 1, lambda line: not _NUMBERED.match(line.text), 30))
    body = lines[title + 1 : end]
    # A cause may hold a backtrace, which is numbered too but indented further.
    numbered = [
        line for line in body if line.indent <= body[0].indent and _NUMBERED.match(line.text)
    ]
    return numbered or list(body[:1]), min(end, len(lines))


@reads(r"^Caused by:$")
def cause_chain(lines: Lines, index: int) -> Iterator[Block]:
    start = find_back(lines, index, lambda line: line.text.startswith(("error: ", "Error: ")), 6)
    if start is None or not text_at(lines, index + 1):
        return
    causes: list[Line] = []
    end = index
    while len(causes) < 50 and text_at(lines, title := skip_blank(lines, end, 1)) == "Caused by:":
        listed, end = _read_causes(lines, title)
        causes += listed
    if not causes:
        return
    if text_at(lines, end).startswith("--- std"):
        yield _build_script_block(lines, start, end)
        return
    chain = [lines[start], *causes]
    cause = next(
        (line for line in reversed(causes) if not is_unnamed_missing_file(line)), lines[start]
    )
    from_cargo = lines[start].text.startswith("error: ")
    shown = [line for line in non_blank_lines(lines, start, end) if line.text != "Caused by:"]
    shown = shown if len(shown) <= _SHOWN_LINES else chain
    yield Block(
        Role.WRAPPER if _CHILD_FAILED.match(cause.text) else Role.FAILURE,
        cause,
        range(start, end),
        in_log_order(shown[:_SHOWN_LINES], [cause]),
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


def _build_script_block(lines: Lines, start: int, index: int) -> Block:
    """Return a build script's failure: a C compiler's error, a panic, or else its last message."""
    depth = lines[index].indent

    def ends(line: Line) -> bool:
        is_from_cargo = line.text.startswith(
            ("warning: build failed", "error: failed to run custom")
        )
        return is_from_cargo or (bool(line.text) and line.indent < depth)

    end = block_end(lines, index, ends)
    printed = [
        Line(line.number, line.text.removeprefix("cargo:warning="), line.indent)
        for line in lines[index:end]
    ]
    errors = (i for i, line in enumerate(printed) if "error" in line.text)
    diagnostics = (read_diagnostic(printed, i) for i in errors)
    panics = (read_panic(lines, i) for i in range(index, end) if "panicked at" in lines[i].text)
    cause = next((block for block in diagnostics if block and block.role is Role.FAILURE), None)
    cause = cause or next(filter(None, panics), None)
    if cause is None:
        messages = [line for line in printed if line.text and not _DIRECTIVE.match(line.text)]
        stderr = block_end(lines, index, lambda line: line.text == "--- stderr", end - index)
        from_stderr = [
            line for line in messages if stderr < end and line.number > lines[stderr].number
        ]
        complaints = [line for line in from_stderr if _COMPLAINT.search(line.text)]
        headline = (complaints[:1] or messages[-1:] or [lines[start]])[0]
        cause = Block(Role.FAILURE, headline, range(0), [headline, *from_stderr[:8]])
    return cause._replace(
        role=Role.FAILURE,
        span=range(start, end),
        shown=in_log_order([lines[start]], cause.shown),
        kind="compile",
        tool="cargo",
        test=None,
    )


@reads(r"^error: (?:failed to select a version|no matching package|rustc \S+ is not supported)")
def resolution(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(
        lines, index + 1, lambda line: not line.text or line.text.startswith("error"), 10
    )
    yield Block(Role.FAILURE, lines[index], range(index, end), kind="dependency", tool="cargo")
