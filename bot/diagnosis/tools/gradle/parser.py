"""Gradle: failed tests, their captured output, and the chain under `What went wrong`."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.choice import lines_to_quote, offering
from bot.diagnosis.parse.shapes.diagnostics import read_diagnostic
from bot.diagnosis.parse.spans import (
    command_ending_in,
    in_log_order,
    non_blank_lines,
    skip_blank,
    text_at,
)
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.java.build_messages import as_spotless_failure, is_wrapper_message, kind_of
from bot.diagnosis.tools.java.parser import THROWABLE, as_test, chain_block, read_chain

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
_INTERLEAVED_NOTICES = (
    "Deprecated Gradle features",
    "You can use '--warning-mode",
    "For more on this, ",
)
"""Gradle prints its report to standard error, so these standard output lines may land in it."""
_TASK_ENDS = ("> Task ", "BUILD ")
_RETRY_WITHIN = 1_000
_BARE_CAUSE = Pattern(r"(?:> )?(?:[\w.]+ \(no error message\)|Connection reset|Read timed out)$")


def _ends_test(line: Line) -> bool:
    text = line.text
    return text.startswith(("> Task ", "FAILURE: ")) or bool(
        " completed, " in text[:24] or _EVENT.match(text)
    )


@reads(r"\S ?FAILED(?: \([\dhms. ]+\))?$")
def failed_test(lines: Lines, index: int) -> Iterator[Block]:
    """Read `Class > method FAILED`, and the forms of TestNG and the test-logger plugin."""
    match = _FAILED.match(lines[index].text)
    if not match or match[1].startswith((">", ":")):
        return
    parts = match[1].removeprefix("Test ").split(" > ")
    throwable_index = skip_blank(lines, index + 1, 1)
    has_throwable = bool(THROWABLE.match(text_at(lines, throwable_index)))
    if not has_throwable and (len(parts) == 1 or not _CLASS.match(parts[0]) or "::" in match[1]):
        return
    if len(parts) == 1 and _CLASS.match(parts[0].rpartition(".")[0]):
        parts = list(parts[0].rpartition(".")[::2])
    class_name = parts[0] if len(parts) > 1 and _CLASS.match(parts[0]) else ""
    if has_throwable or (text_at(lines, index + 1) and not _ends_test(lines[index + 1])):
        chain = read_chain(lines, throwable_index, _ends_test)
        block = chain_block(chain, index, Role.FAILURE, test_class=class_name)
    else:
        block = Block(Role.FAILURE, lines[index], range(index, index + 1))
    # `--tests` cannot select by display name, and spells a nested class differently from the log.
    method = parts[-1].partition("(")[0].partition("[")[0]
    is_method = len(parts) == 2 and method.isidentifier() and method != "initializationError"
    test_filter = f"{class_name}.{method}" if class_name and is_method else class_name
    rerun = command_ending_in("./gradlew", "test", "--tests", then=test_filter)
    if is_method and _passed_on_retry(lines, index):
        block = block._replace(role=Role.FLAKY)
    yield as_test(block, [lines[index]], "gradle", " > ".join(parts), rerun)


def _passed_on_retry(lines: Lines, index: int) -> bool:
    """Whether the same task later reports the test as passed, and did not fail for it alone."""
    failed = lines[index].text
    passed = failed.removesuffix("FAILED") + "PASSED"
    ends = (*_TASK_ENDS, failed, passed)
    again = block_end(lines, index + 1, lambda line: line.text.startswith(ends), _RETRY_WITHIN)
    if text_at(lines, again) != passed:
        return False
    end = block_end(lines, again, lambda line: line.text.startswith(_TASK_ENDS), _RETRY_WITHIN)
    if not text_at(lines, end).endswith(" FAILED"):
        return True
    results = (line.text.rpartition(" ") for line in lines[index:end] if " > " in line.text)
    return "FAILED" in {test: result for test, _, result in results}.values()


@reads(
    r" > .* (?:STANDARD_OUT|STANDARD_ERROR|PASSED|SKIPPED|STARTED)$|^\S+ STANDARD_(?:OUT|ERROR)$"
)
def test_event(lines: Lines, index: int) -> Iterator[Block]:
    end = index + 1
    if "STANDARD_" in lines[index].text:
        end = block_end(lines, end, lambda line: line.text and line.indent <= lines[index].indent)
    yield Block(Role.NOISE, lines[index], range(index, end))


def _ends_section(line: Line) -> bool:
    return line.text.startswith(_SECTIONS)


def _first_branch(body: list[Line]) -> list[Line]:
    """Return the first chain of nested causes, which ends before the first sibling."""
    causes = [line for line in body if line.text.startswith("> ")]
    nested = len({line.indent for line in body}) > 1
    for depth in range(1, len(causes) if nested else 0):
        if causes[depth].indent <= causes[depth - 1].indent:
            return causes[:depth]
    return causes


@reads(r"^\* What went wrong:$")
def what_went_wrong(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(lines, index + 1, _ends_section, 400)
    if not _ends_section(lines[min(end, len(lines) - 1)]):
        end = block_end(lines, index + 1, lambda line: not line.text, end - index - 1)
    body = [
        line
        for line in non_blank_lines(lines, index + 1, end)
        if not line.text.startswith(_INTERLEAVED_NOTICES)
    ]
    if not body:
        return
    chain = [body[0], *_first_branch(body[1:])]
    cause = next((line for line in reversed(chain) if not _BARE_CAUSE.match(line.text)), chain[0])
    if _TASK.match(cause.text):
        cause = chain[-1]
    position = lines.index(cause, index, end)
    message = cause.text.removeprefix("> ")
    kind = kind_of(" ".join(line.text for line in chain))
    wrapper = next((line for line in chain if is_wrapper_message(line.text)), None)
    if wrapper or any(
        read_diagnostic(lines, i) for i in range(position + 1, min(end, position + 4))
    ):
        # The compiler's own output follows a wrapper message, and other formats read it.
        span = range(index, lines.index(wrapper or cause, index, end) + 1)
        yield Block(Role.WRAPPER, wrapper or cause, span, kind=kind, tool="gradle")
        return

    where = find_back(lines, index, lambda line: _WHERE.match(line.text), 3)
    script = None if where is None else _WHERE.match(lines[where].text)
    below = non_blank_lines(lines, position + 1, end)[:8]
    task = _TASK.match(body[0].text)
    block = Block(
        Role.FAILURE,
        cause,
        range(index if where is None else where, end),
        in_log_order([] if where is None else [lines[where]], chain, below),
        "config" if script and kind != "dependency" else kind,
        "gradle",
        frames=[Frame(script[1], int(script[2]))] if script else (),
        message=message,
        reproduce=("./gradlew", task[1]) if task else (),
    )
    if "format violations" in message:
        block = as_spotless_failure(block, below)
    elif message.endswith(":") and below:
        block = offering(block, [*lines_to_quote(below), cause])
    yield _with_stack(block, lines)


def _with_stack(block: Block, lines: Lines) -> Block:
    """Add the stack that `--stacktrace` prints for the chain, which shows the code that threw."""
    title = block_end(lines, block.span.stop, lambda line: line.text in _SECTIONS[1:3], 12)
    if text_at(lines, title) != "* Exception is:" or not text_at(lines, title + 1):
        return block
    stack = chain_block(read_chain(lines, title + 1, _ends_section), title, Role.FAILURE)
    thrown = [line for line in stack.shown if line.number >= stack.headline.number]
    return block._replace(
        span=range(block.span.start, stack.span.stop),
        shown=in_log_order(block.shown, thrown),
        frames=[*block.frames, *stack.frames],
    )


@reads(r"^\* (?:Try|Exception is):$")
def advice(lines: Lines, index: int) -> Iterator[Block]:
    """Mark advice as noise, and a stack that no failure claimed, which belongs to a wrapper."""
    end = block_end(lines, index + 1, lambda line: not line.text.startswith(_ADVICE), 8)
    if lines[index].text == "* Exception is:" and text_at(lines, index + 1):
        end = read_chain(lines, index + 1, _ends_section).end
    yield Block(Role.NOISE, lines[index], range(index, end))
