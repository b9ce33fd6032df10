"""JVM stack traces: a chain of throwables, each with a message of any length and its frames."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import (
    in_log_order,
    line_texts,
    non_blank_lines,
    parse_line_number,
    skip_blank,
    text_at,
)
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.java.build_messages import is_wrapper_message

_MAX_MESSAGE_LINES = 120
_SHOWN_DETAILS = 10
_SHOWN_USER_FRAMES = 3

_NAME = r"(?:[a-z][\w$]*\.)+[A-Z][\w$]*"
_THROWN = _NAME + r"(?:Exception|Error|Throwable|Failure|Failed|Fault|Timeout)[\w$]*(?::|$)"
THROWABLE = Pattern(_NAME + r"(?::|$| at \S+$)")
_NAME_WITHOUT_MESSAGE = Pattern(
    r'(?:Caused by: |Exception in thread ".*" )?[\w.$]+(?::|: null| at \S+)?$'
)
_PREAMBLE = Pattern(r'Caused by: |Exception in thread ".*?" ')
# For example `at java.base/java.util.ArrayList.get(ArrayList.java:427)`.
_FRAME = Pattern(
    r"(?:at )?(?:\S*/)?([\w$.]+)\.(.+?)\((?:([\w$ .-]+\.[a-z]+)(?::(-?\d{1,9}))?"
    r"|Native Method|Unknown Source(?::\d+)?|<generated>)\)(?: ~?\[.*\])?$"
)
_MAVEN_FRAME = Pattern(r"at [\w$.<>]+ \((?:\w+\.(?:java|kt|groovy|scala)(?::\d+)?|\w+ \w+)\)$")
_OMITTED = Pattern(r"\.\.\. ?(?:\d+ (?:more|common frames|frames)|\(|$)|\[\.\.\.\]$")
_SHORT_PLACE = Pattern(r" at ([\w$-]+\.[a-z]+):(\d{1,9})$")
_ASSERTION = Pattern(r"(?:Caused by: )?[\w.$]*(?:Assertion|Comparison|TestFailed)\w*: \S")
_LIBRARIES = (
    *("java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "android.", "androidx."),
    *("kotlin.", "kotlinx.", "scala.", "groovy.", "org.codehaus.", "clojure.", "sbt.", "xsbt."),
    *("junit.", "org.junit.", "org.opentest4j.", "org.testng.", "org.scalatest.", "munit."),
    *("spock.", "org.spockframework.", "io.kotest.", "org.specs2.", "org.robolectric."),
    *("org.assertj.", "org.hamcrest.", "org.mockito.", "io.mockk.", "org.awaitility."),
    *("org.gradle.", "worker.org.gradle.", "com.android.", "org.jetbrains.", "com.intellij."),
    *("org.apache.", "org.eclipse.", "org.springframework.", "org.hibernate.", "io.quarkus."),
    *("com.google.common.", "com.fasterxml.", "io.netty.", "reactor.", "net.bytebuddy."),
    *("org.testcontainers.", "okhttp3.", "com.zaxxer.", "org.postgresql.", "com.mysql.", "akka."),
)
_DOMAINS = ("com", "org", "net", "io", "dev", "de", "fr", "uk", "edu", "me", "ch", "nl", "ai")
_FOUNDATIONS = ("apache", "eclipse", "google", "github", "gitlab", "jetbrains", "springframework")


class Throwable(NamedTuple):
    header: Line
    details: list[Line]
    """The lines of the message after the first."""
    frames: list[Frame]

    @property
    def is_bare(self) -> bool:
        return not self.details and bool(_NAME_WITHOUT_MESSAGE.match(self.header.text))


class ThrowableChain(NamedTuple):
    throwables: list[Throwable]
    """The throwables, outermost first."""
    end: int


def is_frame(text: str) -> bool:
    if not text.endswith((")", "]")) or not text.startswith("at "):
        return False
    return bool(_FRAME.match(text) or _MAVEN_FRAME.match(text))


def read_frame(line: Line) -> Frame | None:
    text = line.text.replace(" (", "(") if _MAVEN_FRAME.match(line.text) else line.text
    if not (match := _FRAME.match(text)):
        return None
    class_name, method, file, digits = match.groups()
    path = source_path(class_name, file or "")
    line_number = parse_line_number(digits.lstrip("-")) if digits else None
    library = not file or class_name.startswith(_LIBRARIES)
    return Frame(path, line_number, f"{class_name}.{method}", (line,), library)


def source_path(class_name: str, file: str) -> str:
    return "/".join([*class_name.split(".")[:-1], file])


def read_chain(lines: Lines, index: int, ends: Callable[[Line], object]) -> ThrowableChain:
    """Read the throwable at `index` and its causes. No message goes past a line that `ends`."""
    throwables: list[Throwable] = []
    stop = min(len(lines), index + MAX_BLOCK_LINES)
    suppressed_indent: int | None = None
    while index < stop:
        header = lines[index]
        if header.text.startswith("Suppressed: ") and suppressed_indent is None:
            suppressed_indent = header.indent
        elif suppressed_indent is not None and header.indent < suppressed_indent:
            suppressed_indent = None
        if header.text == "Caused by:" and text_at(lines, index + 1):
            index += 1
        throwable, index = _read_throwable(lines, index, stop, ends)
        if suppressed_indent is None or not throwables:
            throwables.append(throwable)
        following = skip_blank(lines, index, 1)
        if not text_at(lines, following).startswith(("Caused by:", "Suppressed: ")):
            break
        index = following
    return ThrowableChain(throwables, index)


def _read_throwable(
    lines: Lines, index: int, stop: int, ends: Callable[[Line], object]
) -> tuple[Throwable, int]:
    def is_stack(text: str) -> bool:
        return is_frame(text) or text.startswith("Caused by:") or bool(_OMITTED.match(text))

    end = block_end(
        lines, index + 1, lambda line: is_stack(line.text) or ends(line), _MAX_MESSAGE_LINES
    )
    if _SHORT_PLACE.search(lines[index].text):
        end = index + 1
    elif not is_stack(text_at(lines, end)):
        end = block_end(lines, index + 1, lambda line: not line.text, min(end - index - 1, 8))
    throwable = Throwable(lines[index], non_blank_lines(lines, index + 1, end), [])
    while end < stop:
        text = lines[end].text
        if text.startswith("at ") and (frame := read_frame(lines[end])):
            throwable.frames.append(frame)
        elif not _OMITTED.match(text):
            break
        end += 1
    return throwable, end


def chain_block(chain: ThrowableChain, start: int, role: Role, *, test_class: str = "") -> Block:
    """Return a block whose headline is the chain's deepest cause that has a message."""
    outer = chain.throwables[0]
    if (
        _ASSERTION.match(outer.header.text)
        and "Exception" not in outer.header.text.partition(":")[2]
    ):
        root = outer
    else:
        with_message = [throwable for throwable in chain.throwables if not throwable.is_bare]
        root = (with_message or chain.throwables)[-1]
    project = _project_package(test_class, chain.throwables)
    stacks = [
        _with_only_project_as_user_code(throwable.frames, project)
        for throwable in (root, *reversed(chain.throwables))
    ]
    deepest = next(
        (stack for stack in stacks if not all(frame.library for frame in stack)), stacks[0]
    )
    frames = _top_frames(deepest)
    if short := _SHORT_PLACE.search(root.header.text):
        frames = [Frame(source_path(test_class, short[1]), int(short[2]))]

    details = root.details[:_SHOWN_DETAILS]
    headline = (
        details[0] if details and _NAME_WITHOUT_MESSAGE.match(root.header.text) else root.header
    )
    # The throwable that wraps the root most closely says what was being done.
    nearest = chain.throwables[: chain.throwables.index(root)][-1:]
    headers = [throwable.header for throwable in (outer, *nearest, root)]
    preamble = _PREAMBLE.match(headline.text)
    return Block(
        role,
        headline,
        range(start, chain.end),
        in_log_order(headers, details, *(frame.lines for frame in frames)),
        "exception",
        "java",
        frames=frames,
        message=headline.text[preamble.end() :] if preamble else None,
        identity=line_texts(details[:4]),
    )


def as_test(block: Block, banner: Lines, tool: str, test: str, run: Sequence[str] = ()) -> Block:
    shown = in_log_order(banner, block.shown)
    return block._replace(kind="test", tool=tool, test=test, shown=shown, reproduce=run)


def _project_package(test_class: str, throwables: list[Throwable]) -> str:
    """Return the package prefix that the test shares with the code under test.

    The list of libraries is not enough to tell user code, because frameworks have tests too.
    """
    if test_class and "." not in test_class:
        functions = (frame.function or "" for throwable in throwables for frame in throwable.frames)
        named = next((name for name in functions if f".{test_class}." in name), "")
        test_class = named.rpartition(".")[0]
    package = test_class.split(".")[:-1]
    depth = 1 if not package or package[0] not in _DOMAINS else 2
    if len(package) > 1 and package[1] in _FOUNDATIONS:
        depth += 1
    return "".join(f"{part}." for part in package[:depth])


def _with_only_project_as_user_code(frames: list[Frame], project: str) -> list[Frame]:
    """Mark the frames outside the project's package as library frames, if any are inside it."""

    def is_in_project(frame: Frame) -> bool:
        return frame.line is not None and (frame.function or "").startswith(project)

    if not project or not any(map(is_in_project, frames)):
        return frames
    return [frame._replace(library=not is_in_project(frame)) for frame in frames]


def _top_frames(frames: list[Frame]) -> list[Frame]:
    """Return the frames down to the first few in user code. The runner's, below, add nothing."""
    user_indexes = [index for index, frame in enumerate(frames) if not frame.library]
    if not user_indexes:
        return frames[:3]
    last_shown = user_indexes[:_SHOWN_USER_FRAMES][-1]
    return frames[: last_shown + 1]


def _starts_other_output(line: Line) -> bool:
    text = line.text
    return line.level == "info" or text.startswith("Exception in") or bool(THROWABLE.match(text))


@reads(rf'^Exception in thread "|^(?:Caused by: )?{_THROWN}')
def stack_trace(lines: Lines, index: int) -> Iterator[Block]:
    """Read a stack trace. Only an uncaught exception in the main thread ends the program."""
    fatal = lines[index].text.startswith('Exception in thread "main"')
    first_frame = block_end(
        lines, index + 1, lambda line: is_frame(line.text) or _starts_other_output(line), 12
    )
    if fatal or is_frame(text_at(lines, first_frame)):
        chain = read_chain(lines, index, _starts_other_output)
        block = chain_block(chain, index, Role.FAILURE if fatal else Role.ERROR)
        from_build = lines[index].text.startswith(("org.apache.maven.", "org.gradle.", "sbt."))
        if from_build and is_wrapper_message(lines[index].text):
            block = block._replace(role=Role.WRAPPER)
        yield block
