"""Linters and type checkers: mypy, pyright, ty, ruff, flake8, pylint, pydocstyle, bandit."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.compiled.snippets import caret_end
from bot.diagnosis.formats.spans import command, filled, number, text_at
from bot.diagnosis.patterns import Pattern

_FILE = r"(?:[A-Za-z]:)?[^\s:]+\.(?:py[iwx]?|ipynb)(?::cell \d+)?"
_MYPY = Pattern(rf"^({_FILE})(?::(\d{{1,9}}))?(?::\d+)*: (error|note): (.*)")
_PYRIGHT = Pattern(rf"^({_FILE}):(\d{{1,9}}):\d+ - (error|warning|information): (.*)")
_CODED = Pattern(
    rf"^({_FILE}):(\d{{1,9}}):(?:\d+:)? ((?:[A-Z]+\d{{3,4}}:?|\[[A-Z]\d{{4}}\S*\]?"
    r"|SyntaxError:|invalid-syntax:) .*)"
)
_PYLINT = Pattern(r"^\[?[CRWEFI]\d{4}[:(]")
_ARROW = Pattern(r"^--> ((?:[A-Za-z]:)?[^:]+?)(?::cell \d+)?:(\d{1,9}):\d+$")
_SNIPPET = Pattern(r"^(?:\d* *[|+-](?: |$)|\.\.\.$|= |help: |info: |note: |::: |--> )")
_BANDIT_PLACE = Pattern(r"^Location: (.+?):(\d{1,9})")
_DOCSTRING_PLACE = Pattern(rf"^({_FILE}):(\d{{1,9}}) (?:in|at) .*:$")
_COMMANDS = {tool: (tool, "check") for tool in ("ruff", "ty", "pyrefly")}
_NEAR = 100
_RUFF_ONLY = ("[*]", "`", "SyntaxError", "invalid-syntax")


def _violation(line: Line, span: range, tool: str, frame: Frame, message: str) -> Block:
    is_relative = not frame.path.startswith("/") and ":" not in frame.path
    words = _COMMANDS.get(tool, (tool,))
    reproduce = command(*words, then=frame.path) if is_relative and tool != "deptry" else ()
    return Block(
        Role.FAILURE, line, span, (), "lint", tool, None, [frame], message, reproduce=reproduce
    )


@reads(r"^\S+\.pyi?(?::\d+)*: (?:error|note): ")
def mypy(lines: Lines, at: int) -> Iterator[Block]:
    found = _MYPY.match(lines[at].text)
    if not found:
        return
    end = caret_end(lines, at + 1, 4) or at + 1
    end = block_end(lines, end, lambda line: ": note: " not in line.text, 40)
    if found[3] == "note":
        yield Block(Role.NOISE, lines[at], range(at, end), tool="mypy")
        return
    frame = Frame(found[1], number(found[2]))
    block = _violation(lines[at], range(at, end), "mypy", frame, found[4])
    yield block._replace(shown=lines[at:end][:8])


@reads(r"^\S+\.(?:pyi?|ipynb):\d+:\d+ - (?:error|warning|information): ")
def pyright(lines: Lines, at: int) -> Iterator[Block]:
    found = _PYRIGHT.match(lines[at].text)
    if not found:
        return
    indent = lines[at].indent
    end = block_end(lines, at + 1, lambda n: n.indent <= indent or _PYRIGHT.match(n.text), 20)
    block = _violation(
        lines[at], range(at, end), "pyright", Frame(found[1], int(found[2])), found[4]
    )
    yield block._replace(role=Role.FAILURE if found[3] == "error" else Role.WARNING)


@reads(r"^\S+\.(?:py[iwx]?|ipynb)(?::cell \d+)?:\d+:(?:\d+:)? (?:\[?[A-Z]+\d\d\d|Synt|invalid-s)")
def coded_violation(lines: Lines, at: int) -> Iterator[Block]:
    """`path:line:column: CODE message`, which flake8, pylint and ruff share."""
    found = _CODED.match(lines[at].text)
    if not found:
        return
    message: str = found[3]
    if text_at(lines, at + 1) == "|":
        tool, end = "ruff", _snippet_end(lines, at + 1)
    else:
        words = message.partition(" ")[2]
        is_ruff = words[:1].isupper() or any(sign in message for sign in _RUFF_ONLY)
        tool = "pylint" if _PYLINT.match(message) else "ruff" if is_ruff else "flake8"
        end = caret_end(lines, at + 1, 2) or at + 1
    tool = "deptry" if message.startswith("DEP0") else tool
    block = _violation(lines[at], range(at, end), tool, Frame(found[1], int(found[2])), message)
    role = _pylint_role(lines, at, message.lstrip("[")[0]) if tool == "pylint" else Role.FAILURE
    yield block._replace(role=role, shown=lines[at:end][:12])


def _pylint_role(lines: Lines, at: int, category: str) -> Role:
    """Conventions and warnings fail the run too, but its errors are to be read first."""
    if category == "I":
        return Role.NOISE
    near = (line.text for line in lines[at : at + _NEAR])
    yields = category in "CRW" and any(": E0" in x or ": E1" in x or ": F0" in x for x in near)
    return Role.SUMMARY if yields else Role.FAILURE


@reads(r"^(?:[A-Z]+\d\d\d+ |invalid-syntax: |unformatted: |(?:error|warning)\[[a-z-]+\]: |ERROR )")
def annotated_source(lines: Lines, at: int) -> Iterator[Block]:
    """A message above `--> path:line:column` and the source: ruff, ty and pyrefly."""
    found = _ARROW.match(text_at(lines, at + 1))
    if not found or not found[1].endswith((".py", ".pyi", ".ipynb", "pyproject.toml")):
        return
    text = lines[at].text
    end = _snippet_end(lines, at + 2)
    fix = block_end(lines, at + 2, lambda line: line.text.startswith("help: "), end - at - 2)
    tool = "pyrefly" if text[:6] == "ERROR " else "ty" if text[:5] in ("error", "warni") else "ruff"
    block = _violation(lines[at], range(at, end), tool, Frame(found[1], int(found[2])), text)
    yield block._replace(
        role=Role.WARNING if text.startswith("warning") else Role.FAILURE,
        shown=lines[at : min(fix + 1, end, at + 14)],
        reproduce=command("ruff", "format", "--check", then=found[1])
        if text.startswith("unformatted")
        else block.reproduce,
    )


def _snippet_end(lines: Lines, start: int) -> int:
    return block_end(lines, start, lambda line: not _SNIPPET.match(line.text))


@reads(r"^D\d\d\d: ")
def pydocstyle(lines: Lines, at: int) -> Iterator[Block]:
    if found := _DOCSTRING_PLACE.match(text_at(lines, at - 1)):
        frame = Frame(found[1], int(found[2]))
        yield _violation(lines[at], range(at - 1, at + 1), "pydocstyle", frame, lines[at].text)


@reads(r"^>> Issue: \[B\d+")
def bandit(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda line: line.text.startswith(("-----", ">> Issue")), 30)
    body = [line for line in filled(lines, at, end) if not line.text.startswith(("CWE", "More"))]
    places = (_BANDIT_PLACE.match(line.text) for line in body)
    if found := next(filter(None, places), None):
        frame = Frame(found[1], int(found[2]))
        message = lines[at].text.removeprefix(">> Issue: ")
        yield _violation(lines[at], range(at, end), "bandit", frame, message)._replace(shown=body)


FORMATS = (mypy, pyright, coded_violation, annotated_source, pydocstyle, bandit)
