"""Why pip, uv, Poetry or conda could not install."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.spans import filled, skip_blank, text_at
from bot.diagnosis.patterns import Pattern

_PIP_ADVICE = ("To fix this you could try", "ERROR: ResolutionImpossible")
_PIP_BUILD_NOTES = ("× ", "│ exit code", "╰─> ", "note: This ", "hint: See above")
_UV_CAUSES = ("├─▶ ", "╰─▶ ", "Caused by: ", "cause: ")
_UV_OUTPUT = ("[stderr]", "[stdout]", "--- stdout", "--- stderr")
_UV_BUILD = Pattern(r"[Bb]uild backend (?:returned|failed)|Call to `")
_POETRY_REASON = Pattern(r"^(?:Because |The current project's |And because |Thus, |So, because )")
_POETRY_FAILED = Pattern(r"^[-•] (?:Installing|Updating|Downgrading) \S+ \(.*\)(?:: Failed)?$")
_TREE = ("- ", "├", "└", "│", "The following ", "nothing provides", "Package ", "package ")


def _unsatisfied(headline: Line, span: range, shown: Lines, tool: str) -> Block:
    return Block(Role.FAILURE, headline, span, shown, "dependency", tool)


@reads(r"^(?:ERROR: )?Could not find a version that satisfies the requirement ")
def pip_no_version(lines: Lines, at: int) -> Iterator[Block]:
    ignored = find_back(lines, at, lambda line: not line.text.startswith("ERROR: Ignored the"), 3)
    start = at if ignored is None else ignored + 1
    end = at + 1 + ("No matching distribution found" in text_at(lines, at + 1))
    block = _unsatisfied(lines[at], range(start, end), (), "pip")
    # The list of versions grows with every release, and would change the fingerprint.
    block = block._replace(message=lines[at].text.partition(" (from versions")[0])
    unreachable = "Could not fetch URL" in (above := text_at(lines, start - 1)) or (
        "Retrying (Retry(total=0" in above
    )
    if unreachable:
        block = block._replace(span=range(start - 1, end), kind="network")
    yield block


@reads(r"^ERROR: Cannot install .* conflicting dependencies")
def pip_conflict(lines: Lines, at: int) -> Iterator[Block]:
    last = block_end(lines, at + 1, lambda line: line.text.startswith("ERROR: ") or line.marked, 80)
    closed = text_at(lines, last).startswith(_PIP_ADVICE)
    end = last + 1 if closed else at + 1
    advice = block_end(lines, at, lambda line: line.text.startswith(_PIP_ADVICE), end - at)
    yield _unsatisfied(lines[at], range(at, end), lines[at:advice], "pip")


@reads(r"^(?:ERROR: )?pip's dependency resolver does not currently take into account")
def pip_installed_anyway(lines: Lines, at: int) -> Iterator[Block]:
    """pip calls this an error, and goes on to succeed."""
    end = block_end(lines, at + 1, lambda line: " requires " not in line.text)
    yield Block(Role.NOISE, lines[at], range(at, end), tool="pip")


@reads(r"^(?:ERROR: )?THESE PACKAGES DO NOT MATCH THE HASHES")
def pip_hashes(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda line: not line.text or line.marked, 60)
    yield _unsatisfied(lines[at], range(at, end), lines[at:end][:8], "pip")


@reads(r"^error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install-fail)")
def pip_build(lines: Lines, at: int) -> Iterator[Block]:
    """The frame around a build's own output, which other formats read."""
    end = block_end(lines, at + 1, lambda n: n.text and not n.text.startswith(_PIP_BUILD_NOTES), 12)
    headline = next((line for line in lines[at:end] if line.text.startswith("×")), lines[at])
    yield Block(Role.WRAPPER, headline, range(at, end), kind="dependency", tool="pip")


@reads(r"^(?:× |error: )")
def uv_error(lines: Lines, at: int) -> Iterator[Block]:
    """A message and its causes, each of which may be wrapped over several lines."""
    first = block_end(lines, at + 1, lambda line: not line.text.startswith("│ "), 3)
    if not text_at(lines, first).startswith(_UV_CAUSES):
        return
    end = block_end(lines, first, lambda line: not _continues(line, lines[first]), 60)
    # A TOML error goes on with its line, a caret, and the reason.
    caret = block_end(lines, end, lambda line: "|" not in line.text[:8], 3)
    end = caret + lines[caret - 1].text.endswith("^") * (text_at(lines, caret)[:1].islower())
    causes = [line for line in lines[first:end] if line.text.startswith(_UV_CAUSES)]
    if any(_UV_BUILD.search(line.text) for line in lines[at:end]):
        yield Block(Role.WRAPPER, lines[at], range(at, end), kind="dependency", tool="uv")
        return
    unsolved = "No solution found" in lines[at].text
    network = any("error sending request" in line.text for line in causes)
    # Other tools written in Rust print their chains in the same way.
    is_uv = unsolved or network or "Failed to " in lines[at].text
    marker = next(marker for marker in _UV_CAUSES if causes[-1].text.startswith(marker))
    yield Block(
        Role.FAILURE,
        causes[-1],
        range(at, end),
        lines[at:end][:14],
        "network" if network else "dependency" if is_uv else "other",
        "uv" if is_uv else None,
        message=causes[-1].text.removeprefix(marker),
    )


def _continues(line: Line, cause: Line) -> bool:
    if not line.text or line.text.startswith(_UV_OUTPUT):
        return False
    return line.text.startswith((*_UV_CAUSES, "│")) or line.indent > cause.indent


@reads(r"version solving failed\.$")
def poetry_solver(lines: Lines, at: int) -> Iterator[Block]:
    start = at
    for above in range(at, max(at - 30, -1), -1):
        if above < at and lines[above].text.endswith(("solving failed.", "...", "s)")):
            break
        if _POETRY_REASON.match(lines[above].text) or lines[above].text == "SolverProblemError":
            start = above
    reasons = [line for line in filled(lines, start, at + 1) if " " in line.text]
    # Dart's pub explains itself in the same words.
    tool = (
        "pub" if any(" SDK" in line.text or "from sdk" in line.text for line in reasons) else None
    )
    yield _unsatisfied(reasons[0], range(start, at + 1), reasons, tool or "poetry")


@reads(r"^[A-Z]\w+(?:Error|Exception)$")
def poetry_error(lines: Lines, at: int) -> Iterator[Block]:
    """A failed installation: the class of the error, a blank line, and its message."""
    above = find_back(lines, at, lambda line: line.text, 2)
    message = skip_blank(lines, at + 1)
    if above is None or message == len(lines) or not _POETRY_FAILED.match(lines[above].text):
        return
    builds = lines[message].text.startswith(("Backend ", "Command ["))
    block = _unsatisfied(lines[message], range(above, message + 1), (), "poetry")
    yield block._replace(role=Role.WRAPPER if builds else Role.FAILURE)


@reads(
    r"^(?:[\w.]+\.)?(?:PackagesNotFound\w*Error|ResolvePackageNotFound|\w*UnsatisfiableError):"
    r"|^(?:error +libmamba )?(?:Could not solve for environment specs"
    r"|Encountered problems while solving)"
)
def conda_solver(lines: Lines, at: int) -> Iterator[Block]:
    first = block_end(lines, at + 1, lambda line: line.text.startswith(_TREE), 4)
    if not text_at(lines, first).startswith(_TREE):
        first = at + 1
    end = block_end(lines, first, lambda line: not line.text.startswith(_TREE), 200)
    shown = filled(lines, at, end)[:14]
    block = _unsatisfied(lines[at], range(at, end), shown, "conda")
    yield block._replace(identity=[line.text for line in shown[1:4]])


@reads(r"^(?:[\w.]+\.)?Conda\w*Error: HTTP ")
def conda_http(lines: Lines, at: int) -> Iterator[Block]:
    advice = ("Elapsed:", "CF-RAY", "An HTTP error occurred", "HTTP errors are often", "If your")
    end = block_end(lines, at + 1, lambda line: line.text and not line.text.startswith(advice), 8)
    yield Block(Role.FAILURE, lines[at], range(at, end), [lines[at]], "network", "conda")


FORMATS = (
    pip_no_version,
    pip_conflict,
    pip_installed_anyway,
    pip_hashes,
    pip_build,
    uv_error,
    poetry_solver,
    poetry_error,
    conda_solver,
    conda_http,
)
