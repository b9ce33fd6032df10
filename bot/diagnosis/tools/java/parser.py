"""JVM stack traces: a chain of throwables, each with a message of any length and its frames."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import (
    filled,
    in_order,
    number,
    skip_blank,
    text_at,
    texts,
)
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.java.build_messages import relays

_MAX_MESSAGE_LINES = 120
_SHOWN_DETAILS = 10
_SHOWN_OWN_FRAMES = 3

_NAME = r"(?:[a-z][\w$]*\.)+[A-Z][\w$]*"
_THROWN = _NAME + r"(?:Exception|Error|Throwable|Failure|Failed|Fault|Timeout)[\w$]*(?::|$)"
THROWABLE = Pattern(_NAME + r"(?::|$| at \S+$)")
_BARE = Pattern(r'(?:Caused by: |Exception in thread ".*" )?[\w.$]+(?::|: null| at \S+)?$')
_PREAMBLE = Pattern(r'Caused by: |Exception in thread ".*?" ')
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
    """The rest of a message of several lines."""
    frames: list[Frame]

    @property
    def is_bare(self) -> bool:
        return not self.details and bool(_BARE.match(self.header.text))


class Chain(NamedTuple):
    throwables: list[Throwable]
    """The outermost first."""
    end: int


def is_frame(text: str) -> bool:
    if not text.endswith((")", "]")) or not text.startswith("at "):
        return False
    return bool(_FRAME.match(text) or _MAVEN_FRAME.match(text))


def read_frame(line: Line) -> Frame | None:
    text = line.text.replace(" (", "(") if _MAVEN_FRAME.match(line.text) else line.text
    if not (found := _FRAME.match(text)):
        return None
    owner, method, file, at = found.groups()
    path = source_path(owner, file or "")
    library = not file or owner.startswith(_LIBRARIES)
    return Frame(path, number(at and at.lstrip("-")), f"{owner}.{method}", (line,), library)


def source_path(class_name: str, file: str) -> str:
    return "/".join([*class_name.split(".")[:-1], file])


def read_chain(lines: Lines, at: int, ends: Callable[[Line], object]) -> Chain:
    """Read the throwable at `at` and its causes. No message goes past a line that `ends`."""
    throwables: list[Throwable] = []
    stop = min(len(lines), at + MAX_BLOCK_LINES)
    suppressed_at: int | None = None
    while at < stop:
        header = lines[at]
        if header.text.startswith("Suppressed: ") and suppressed_at is None:
            suppressed_at = header.indent
        elif suppressed_at is not None and header.indent < suppressed_at:
            suppressed_at = None
        if header.text == "Caused by:" and text_at(lines, at + 1):
            at += 1
        throwable, at = _read_throwable(lines, at, stop, ends)
        if suppressed_at is None or not throwables:
            throwables.append(throwable)
        following = skip_blank(lines, at, 1)
        if not text_at(lines, following).startswith(("Caused by:", "Suppressed: ")):
            break
        at = following
    return Chain(throwables, at)


def _read_throwable(
    lines: Lines, at: int, stop: int, ends: Callable[[Line], object]
) -> tuple[Throwable, int]:
    def is_stack(text: str) -> bool:
        return is_frame(text) or text.startswith("Caused by:") or bool(_OMITTED.match(text))

    end = block_end(lines, at + 1, lambda x: is_stack(x.text) or ends(x), _MAX_MESSAGE_LINES)
    if _SHORT_PLACE.search(lines[at].text):
        end = at + 1
    elif not is_stack(text_at(lines, end)):
        end = block_end(lines, at + 1, lambda line: not line.text, min(end - at - 1, 8))
    throwable = Throwable(lines[at], filled(lines, at + 1, end), [])
    while end < stop:
        text = lines[end].text
        if text.startswith("at ") and (frame := read_frame(lines[end])):
            throwable.frames.append(frame)
        elif not _OMITTED.match(text):
            break
        end += 1
    return throwable, end


def explain(chain: Chain, start: int, role: Role, *, test_class: str = "") -> Block:
    """A block whose headline is the chain's deepest cause that says something."""
    outer = chain.throwables[0]
    if (
        _ASSERTION.match(outer.header.text)
        and "Exception" not in outer.header.text.partition(":")[2]
    ):
        root = outer
    else:
        telling = [throwable for throwable in chain.throwables if not throwable.is_bare]
        root = (telling or chain.throwables)[-1]
    project = _project_of(test_class, chain.throwables)
    stacks = [_owned(each.frames, project) for each in (root, *reversed(chain.throwables))]
    deepest = next((stack for stack in stacks if not all(f.library for f in stack)), stacks[0])
    frames = _top(deepest)
    if short := _SHORT_PLACE.search(root.header.text):
        frames = [Frame(source_path(test_class, short[1]), int(short[2]))]

    details = root.details[:_SHOWN_DETAILS]
    headline = details[0] if details and _BARE.match(root.header.text) else root.header
    # The throwable that wraps the root most closely says what was being done.
    nearest = chain.throwables[: chain.throwables.index(root)][-1:]
    headers = [throwable.header for throwable in (outer, *nearest, root)]
    preamble = _PREAMBLE.match(headline.text)
    return Block(
        role,
        headline,
        range(start, chain.end),
        in_order(headers, details, *(frame.lines for frame in frames)),
        "exception",
        "java",
        frames=frames,
        message=headline.text[preamble.end() :] if preamble else None,
        identity=texts(details[:4]),
    )


def as_test(block: Block, banner: Lines, tool: str, test: str, run: Sequence[str] = ()) -> Block:
    shown = in_order(banner, block.shown)
    return block._replace(kind="test", tool=tool, test=test, shown=shown, reproduce=run)


def _project_of(test_class: str, throwables: list[Throwable]) -> str:
    """The package that the test shares with the code under test. Frameworks have tests too."""
    if test_class and "." not in test_class:
        functions = (frame.function or "" for each in throwables for frame in each.frames)
        named = next((name for name in functions if f".{test_class}." in name), "")
        test_class = named.rpartition(".")[0]
    package = test_class.split(".")[:-1]
    depth = 1 if not package or package[0] not in _DOMAINS else 2
    depth += len(package) > 1 and package[1] in _FOUNDATIONS
    return "".join(f"{part}." for part in package[:depth])


def _owned(frames: list[Frame], project: str) -> list[Frame]:
    def is_own(frame: Frame) -> bool:
        return frame.line is not None and (frame.function or "").startswith(project)

    if not project or not any(map(is_own, frames)):
        return frames
    return [frame._replace(library=not is_own(frame)) for frame in frames]


def _top(frames: list[Frame]) -> list[Frame]:
    """The frames down to the first few of the user's. The runner's, below them, say nothing."""
    own = [at for at, frame in enumerate(frames) if not frame.library][:_SHOWN_OWN_FRAMES]
    return frames[: own[-1] + 1] if own else frames[:3]


def _starts_another(line: Line) -> bool:
    text = line.text
    return line.level == "info" or text.startswith("Exception in") or bool(THROWABLE.match(text))


@reads(rf'^Exception in thread "|^(?:Caused by: )?{_THROWN}')
def stack_trace(lines: Lines, at: int) -> Iterator[Block]:
    """Only the main thread's uncaught exception ends the program."""
    fatal = lines[at].text.startswith('Exception in thread "main"')
    reach = block_end(lines, at + 1, lambda x: is_frame(x.text) or _starts_another(x), 12)
    if fatal or is_frame(text_at(lines, reach)):
        chain = read_chain(lines, at, _starts_another)
        block = explain(chain, at, Role.FAILURE if fatal else Role.ERROR)
        from_build = lines[at].text.startswith(("org.apache.maven.", "org.gradle.", "sbt."))
        yield block._replace(role=Role.WRAPPER) if from_build and relays(lines[at].text) else block
