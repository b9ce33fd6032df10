"""Gradle: failed tests, their captured output, and the chain under `What went wrong`."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.choice import lines_to_quote, offering
from bot.diagnosis.parse.shapes.diagnostics import read_diagnostic
from bot.diagnosis.parse.spans import command, filled, in_order, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.java.build_messages import kind_of, relays, spotless_files
from bot.diagnosis.tools.java.parser import THROWABLE, as_test, explain, read_chain

_FAILED = Pattern(
    r"(?:Gradle (?:suite|Test \w+ \S+) > (?:Gradle test > )?)*(.+?) ?FAILED(?: \(.*\))?$"
)
_EVENT = Pattern(r".* (?:FAILED|PASSED|SKIPPED|STARTED|STANDARD_OUT|STANDARD_ERROR)(?: \(.*\))?$")
_CLASS = Pattern(r"(?:[a-z_]\w*\.)*[A-Z][\w$]*$")
_WHERE = Pattern(
    r"(?:Build file|Settings file|Script|Initialization script) '(.+)' line: (\d{1,9})"
)
_TASK = Pattern(r"Execution failed for task '(:[\w:.-]+)'")
_SECTIONS = ("* Try:", "* Exception is:", "* What went wrong:", "* Get more help", "BUILD FAILED")
_ADVICE = ("> Run ", "Run ", "> Get more", "* Get more", "> For more", "> Check your", "> Review")
_STDOUT = ("Deprecated Gradle features", "You can use '--warning-mode", "For more on this, ")
"""The report goes to standard error, so these may land inside it."""
_TASK_ENDS = ("> Task ", "BUILD ")
_RETRY_WITHIN = 1_000
_BARE_CAUSE = Pattern(r"(?:> )?(?:[\w.]+ \(no error message\)|Connection reset|Read timed out)$")


def _ends_test(line: Line) -> bool:
    text = line.text
    return text.startswith(("> Task ", "FAILURE: ")) or bool(
        " completed, " in text[:24] or _EVENT.match(text)
    )


@reads(r"\S ?FAILED(?: \([\dhms. ]+\))?$")
def failed_test(lines: Lines, at: int) -> Iterator[Block]:
    """`Class > method FAILED`, and the forms of TestNG and the test-logger plugin."""
    found = _FAILED.match(lines[at].text)
    if not found or found[1].startswith((">", ":")):
        return
    parts = found[1].removeprefix("Test ").split(" > ")
    thrown = skip_blank(lines, at + 1, 1)
    is_thrown = bool(THROWABLE.match(text_at(lines, thrown)))
    if not is_thrown and (len(parts) == 1 or not _CLASS.match(parts[0]) or "::" in found[1]):
        return
    if len(parts) == 1 and _CLASS.match(parts[0].rpartition(".")[0]):
        parts = list(parts[0].rpartition(".")[::2])
    class_name = parts[0] if len(parts) > 1 and _CLASS.match(parts[0]) else ""
    if is_thrown or (text_at(lines, at + 1) and not _ends_test(lines[at + 1])):
        chain = read_chain(lines, thrown, _ends_test)
        block = explain(chain, at, Role.FAILURE, test_class=class_name)
    else:
        block = Block(Role.FAILURE, lines[at], range(at, at + 1))
    # A display name selects nothing, and a nested class is not named as a filter needs it.
    method = parts[-1].partition("(")[0].partition("[")[0]
    is_method = len(parts) == 2 and method.isidentifier() and method != "initializationError"
    chosen = f"{class_name}.{method}" if class_name and is_method else class_name
    run = command("./gradlew", "test", "--tests", then=chosen)
    if is_method and _passed_on_retry(lines, at):
        block = block._replace(role=Role.FLAKY)
    yield as_test(block, [lines[at]], "gradle", " > ".join(parts), run)


def _passed_on_retry(lines: Lines, at: int) -> bool:
    """The same task reports the test as passed, and did not fail for this test alone."""
    failed = lines[at].text
    passed = failed.removesuffix("FAILED") + "PASSED"
    ends = (*_TASK_ENDS, failed, passed)
    again = block_end(lines, at + 1, lambda line: line.text.startswith(ends), _RETRY_WITHIN)
    if text_at(lines, again) != passed:
        return False
    end = block_end(lines, again, lambda line: line.text.startswith(_TASK_ENDS), _RETRY_WITHIN)
    if not text_at(lines, end).endswith(" FAILED"):
        return True
    results = (line.text.rpartition(" ") for line in lines[at:end] if " > " in line.text)
    return "FAILED" in {test: result for test, _, result in results}.values()


@reads(
    r" > .* (?:STANDARD_OUT|STANDARD_ERROR|PASSED|SKIPPED|STARTED)$|^\S+ STANDARD_(?:OUT|ERROR)$"
)
def test_event(lines: Lines, at: int) -> Iterator[Block]:
    end = at + 1
    if "STANDARD_" in lines[at].text:
        end = block_end(lines, end, lambda line: line.text and line.indent <= lines[at].indent)
    yield Block(Role.NOISE, lines[at], range(at, end))


def _ends_section(line: Line) -> bool:
    return line.text.startswith(_SECTIONS)


def _first_branch(body: list[Line]) -> list[Line]:
    """The causes, each indented under the last, until the next one is a sibling."""
    causes = [line for line in body if line.text.startswith("> ")]
    nested = len({line.indent for line in body}) > 1
    for depth in range(1, len(causes) if nested else 0):
        if causes[depth].indent <= causes[depth - 1].indent:
            return causes[:depth]
    return causes


@reads(r"^\* What went wrong:$")
def what_went_wrong(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, _ends_section, 400)
    if not _ends_section(lines[min(end, len(lines) - 1)]):
        end = block_end(lines, at + 1, lambda line: not line.text, end - at - 1)
    if not (body := [x for x in filled(lines, at + 1, end) if not x.text.startswith(_STDOUT)]):
        return
    chain = [body[0], *_first_branch(body[1:])]
    cause = next((x for x in reversed(chain) if not _BARE_CAUSE.match(x.text)), chain[0])
    if _TASK.match(cause.text):
        cause = chain[-1]
    position = lines.index(cause, at, end)
    message = cause.text.removeprefix("> ")
    kind = kind_of(" ".join(line.text for line in chain))
    relay = next((line for line in chain if relays(line.text)), None)
    if relay or any(read_diagnostic(lines, p) for p in range(position + 1, min(end, position + 4))):
        # What follows a relay is the compiler's own output, which other formats read.
        span = range(at, lines.index(relay or cause, at, end) + 1)
        yield Block(Role.WRAPPER, relay or cause, span, kind=kind, tool="gradle")
        return

    where = find_back(lines, at, lambda line: _WHERE.match(line.text), 3)
    script = None if where is None else _WHERE.match(lines[where].text)
    below = filled(lines, position + 1, end)[:8]
    task = _TASK.match(body[0].text)
    block = Block(
        Role.FAILURE,
        cause,
        range(at if where is None else where, end),
        in_order([] if where is None else [lines[where]], chain, below),
        "config" if script and kind != "dependency" else kind,
        "gradle",
        frames=[Frame(script[1], int(script[2]))] if script else (),
        message=message,
        reproduce=("./gradlew", task[1]) if task else (),
    )
    if "format violations" in message:
        block = spotless_files(block, below)
    elif message.endswith(":") and below:
        block = offering(block, [*lines_to_quote(below), cause])
    yield _with_stack(block, lines)


def _with_stack(block: Block, lines: Lines) -> Block:
    """With `--stacktrace` the chain comes again, and shows which code threw."""
    title = block_end(lines, block.span.stop, lambda x: x.text in _SECTIONS[1:3], 12)
    if text_at(lines, title) != "* Exception is:" or not text_at(lines, title + 1):
        return block
    stack = explain(read_chain(lines, title + 1, _ends_section), title, Role.FAILURE)
    thrown = [line for line in stack.shown if line.number >= stack.headline.number]
    return block._replace(
        span=range(block.span.start, stack.span.stop),
        shown=in_order(block.shown, thrown),
        frames=[*block.frames, *stack.frames],
    )


@reads(r"^\* (?:Try|Exception is):$")
def advice(lines: Lines, at: int) -> Iterator[Block]:
    """A stack that no failure has taken belongs to a relay, and says nothing new."""
    end = block_end(lines, at + 1, lambda line: not line.text.startswith(_ADVICE), 8)
    if lines[at].text == "* Exception is:" and text_at(lines, at + 1):
        end = read_chain(lines, at + 1, _ends_section).end
    yield Block(Role.NOISE, lines[at], range(at, end))
