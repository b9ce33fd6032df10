"""Swift and Xcode: XCTest, Swift Testing, xcodebuild and its beautifiers, and CocoaPods."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.spans import command, filled, skip_blank, text_at, texts
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern

_METHOD = r"(?:-\[(?:\w+\.)?(\w+) (\w+)\]|(?:\w+\.)?(\w+)\.(\w+)(?:\(\))?)"
_XCTEST = Pattern(rf"(.+?):(\d{{1,9}}): error: {_METHOD} : (.*)")
_CASE = Pattern(rf"Test [Cc]ase '{_METHOD}' (\w+)")
_ISSUE = Pattern(
    r"\S+ +Test (.+?) recorded an issue(?: with .*?)?(?: at (\S+):(\d{1,9}):\d+)?: (.*)"
)
_PRETTY = Pattern(r"(?:[✗✖x] +)?(test\w+), (.+)")
_PLACE = Pattern(r"(/.+\.(?:swift|mm?)):(\d{1,9})$")
_TRAP = Pattern(r"(.+\.swift):(\d{1,9}): ((?:Fatal error|Precondition failed|Assertion failed).*)")
_POD_ADVICE = Pattern(
    r"\[!\] (?:Automatically assigning|Your project does not"
    r"|The `.*` target overr|.* deprecated|CocoaPods did not set|Smart quotes|`<PBX)"
)
_POD_FAILURE = Pattern(
    r"\[!\] (?:CocoaPods could not|Unable to|Invalid `|No `?[Pp]od|Error installing"
    r"|The (?:spec|platform|following Swift)|.* did not pass validation|CDN: |Couldn't|Failed to)"
)
_BUILD_FAILURES = Pattern(r"\(\d+ failures?\)$")


def _test(block: Block, suite: str, method: str) -> Block:
    run = command("swift", "test", "--filter", then=f"{suite}/{method}")
    return block._replace(kind="test", tool="xctest", test=f"{suite}.{method}", reproduce=run)


@reads(r":\d+: error: (?:-\[[\w.]+ \w+\]|[\w.]+) : ")
def xctest_failure(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _XCTEST.match(lines[at].text)):
        return
    end = block_end(
        lines, at + 1, lambda x: x.text.startswith("Test ") or ": error: " in x.text, 12
    )
    if not text_at(lines, end).startswith("Test "):
        end = at + 1
    frames = [] if found[1] == "<unknown>" else [Frame(found[1], int(found[2]))]
    block = Block(Role.FAILURE, lines[at], range(at, end), frames=frames, message=found[7] or None)
    block = _test(block, found[3] or found[5], found[4] or found[6])
    # The bracketed name is Darwin's, where the package may as well be built by xcodebuild.
    yield block._replace(reproduce=()) if found[3] else block


@reads(r"^Test [Cc]ase '.*' (?:passed|failed|started)")
def xctest_case(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _CASE.match(lines[at].text)):
        return
    block = Block(Role.NOISE, lines[at], range(at, at + 1))
    if found[5] == "failed":
        block = _test(block, found[1] or found[3], found[2] or found[4])
        yield block._replace(role=Role.SUMMARY, reproduce=())
    elif found[5] == "passed":
        above = find_back(lines, at, lambda line: line.text.startswith("Test "), 200)
        started = above is not None and " started" in lines[above].text
        yield block._replace(span=range(above or 0, at + 1)) if started else block
    else:
        yield block


@reads(r" Test .* recorded an issue")
def swift_testing(lines: Lines, at: int) -> Iterator[Block]:
    if found := _ISSUE.match(lines[at].text):
        end = block_end(lines, at + 1, lambda line: not line.text.startswith(("↳", "±")), 8)
        frames = [Frame(found[2], int(found[3]))] if found[2] else []
        span, test = range(at, end), found[1].strip('"')
        yield Block(
            Role.FAILURE, lines[at], span, (), "test", "swift-testing", test, frames, found[4]
        )


@reads(r"^(?:[✗✖x] +)?test\w+, \S")
def beautified_failure(lines: Lines, at: int) -> Iterator[Block]:
    """xcpretty prints a failure as it happens, and again at the end with its place and source."""
    if not (found := _PRETTY.match(lines[at].text)):
        return
    below = skip_blank(lines, at + 1, 2)
    place = _PLACE.match(text_at(lines, below))
    block = Block(
        Role.FAILURE, lines[at], range(at, at + 1), (), "test", "xctest", found[1], (), found[2]
    )
    if place:
        end = below + 1
        if text_at(lines, fence := skip_blank(lines, end, 2)) == "```":
            closing = block_end(lines, fence + 1, lambda line: line.text == "```", 12)
            end = closing + 1 if text_at(lines, closing) == "```" else end
        shown = [line for line in filled(lines, at, end) if line.text != "```"]
        frames = [Frame(place[1], int(place[2]))]
        yield block._replace(span=range(at, end), shown=shown, frames=frames)
    elif not lines[at].text.startswith("test"):
        # xcbeautify, which marks with ✖, does not print it again.
        yield block._replace(role=Role.FAILURE if lines[at].text[0] == "✖" else Role.SUMMARY)


@reads(r"\.swift:\d+: (?:Fatal error|Precondition failed|Assertion failed)")
def trap(lines: Lines, at: int) -> Iterator[Block]:
    if found := _TRAP.match(lines[at].text):
        frames = [Frame(found[1], int(found[2]), library=found[1].startswith(("Swift/", "_Conc")))]
        span = range(at, at + 1)
        yield Block(Role.FAILURE, lines[at], span, (), "exception", "swift", None, frames, found[3])


@reads(r"^xcodebuild: error: ")
def xcodebuild(lines: Lines, at: int) -> Iterator[Block]:
    end = at + 1
    if lines[at].text.endswith(":"):
        end = block_end(lines, skip_blank(lines, at + 1, 2), lambda line: not line.text, 6)
    shown = filled(lines, at, end)
    if "destination" in lines[at].text:  # Every simulator of the machine is listed, with "error:".

        def is_listing(line: Line) -> bool:
            return not line.text or line.text.startswith("{ ") or "destination" in line.text[:24]

        end = skip_blank(lines, end, 2)
        end += text_at(lines, end).startswith(("The requested device", "Unsupported device"))
        end = block_end(lines, end, lambda x: not is_listing(x) or x.text.startswith("xcodebuild"))
    kind: Kind = "dependency" if "package dependencies" in lines[at].text else "config"
    yield Block(
        Role.FAILURE,
        lines[at],
        range(at, end),
        shown,
        kind,
        "xcodebuild",
        identity=texts(shown[1:2]),
    )


@reads(r"^(?:The following build commands failed|Testing failed|Failing tests):$")
def xcodebuild_summary(lines: Lines, at: int) -> Iterator[Block]:
    def ends(line: Line) -> bool:
        return (
            not line.text or line.text.startswith("** ") or bool(_BUILD_FAILURES.match(line.text))
        )

    end = block_end(lines, skip_blank(lines, at + 1, 1), ends, 200)
    shown = filled(lines, at, end)[:10]
    role = Role.WRAPPER if "build commands" in lines[at].text else Role.SUMMARY
    kind: Kind = "compile" if role is Role.WRAPPER else "test"
    headline = next((line for line in shown if not line.text.endswith(":")), lines[at])
    yield Block(role, headline, range(at, end), shown, kind, "xcodebuild")


@reads(r"^(?:❌|\[x\]) +(?:(?:fatal )?error|ld): ")
def beautified_error(lines: Lines, at: int) -> Iterator[Block]:
    message = lines[at].text.partition(" ")[2].strip()
    span = range(at, at + 1)
    yield Block(Role.FAILURE, lines[at], span, (), "compile", "xcodebuild", message=message)


@reads(r"^\[!\] ")
def cocoapods(lines: Lines, at: int) -> Iterator[Block]:
    """It marks its advice as it marks its errors."""
    line = lines[at]
    if _POD_ADVICE.match(line.text):
        yield Block(Role.WARNING, line, range(at, at + 1), kind="dependency", tool="cocoapods")
    elif _POD_FAILURE.match(line.text):
        end = block_end(
            lines, at + 1, lambda x: x.text.startswith("[!]") or (x.text and not x.indent), 12
        )
        role = Role.WRAPPER if "did not pass validation" in line.text else Role.FAILURE
        yield Block(role, line, range(at, end), kind="dependency", tool="cocoapods")


FORMATS = (
    xctest_failure,
    xctest_case,
    swift_testing,
    beautified_failure,
    beautified_error,
    trap,
    xcodebuild,
    xcodebuild_summary,
    cocoapods,
)
