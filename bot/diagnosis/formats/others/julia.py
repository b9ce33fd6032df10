"""Julia: exceptions and the Test standard library."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, reads
from bot.diagnosis.formats.others.reading import frame_of, past, texts, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_STACK = Pattern(r"\[\d+\] |@ |in expression starting at |\.\.\. \(the last|--- the")
_FRAME = Pattern(
    r"(?:@ (?:(?P<module>[\w.]+) )?|\[\d+\] .* at )(?P<path>\S+\.jl):(?P<line>\d{1,9})"
)
_STOP = Pattern(r"Stacktrace:$|ERROR: |Test Summary:|.*(?:Test Failed|Error During Test) at ")
_TEST = Pattern(
    r"(?:(?P<test>.*): )?(?:Test Failed|Error During Test) at (?P<path>\S+):(?P<line>\d{1,9})"
)
_PREAMBLE = ("Got exception outside", "Test threw exception", "Expression: ", "Evaluated: ")
_FOLLOW_ON = ("Some tests did not pass", "errored during testing", "There was an error during test")


def _stack(lines: Lines, start: int, end: int) -> list[Frame]:
    """Since Julia 1.6 a frame takes two lines: the call, and `@ Module path:line`."""
    frames = []
    for at in range(start, end):
        if found := _FRAME.match(lines[at].text):
            shown = lines[at - lines[at].text.startswith("@") : at + 1]
            path = found["path"]
            library = path.startswith("./") or "/stdlib/" in path or ".julia/packages/" in path
            # Julia shortens the home folder, below which the runner keeps the workspace.
            path = path.replace("~/work/", "/home/runner/work/", 1)
            frames.append(frame_of(found, *shown)._replace(path=path, library=library))
    return frames


def _ends(lines: Lines, at: int) -> tuple[int, int]:
    """Where the message ends, and where the stack below it does."""
    stop = until(lines, at + 1, _STOP, 30)
    if text_at(lines, stop) == "Stacktrace:":
        return stop, past(lines, stop + 1, _STACK)
    return at + 1, at + 1


@reads(r"(?:Test Failed|Error During Test) at \S+\.jl:\d")
def failed_test(lines: Lines, at: int) -> Iterator[Block]:
    if not (test := _TEST.match(lines[at].text)):
        return
    stop, end = _ends(lines, at)
    if stop == at + 1:
        stop = end = min(
            len(lines), at + 1 + sum(text_at(lines, at + n).startswith(_PREAMBLE) for n in (1, 2))
        )
    said = [line for line in lines[at + 1 : stop] if line.text] or [lines[at]]
    raised = [line for line in said if not line.text.startswith(_PREAMBLE)]
    errored = "Error During" in lines[at].text and raised
    yield Block(
        Role.FAILURE,
        raised[0] if errored else said[0],
        range(at, end),
        kind="test",
        tool="julia",
        test=test["test"],
        frames=[*(_stack(lines, stop, end) if errored else ()), frame_of(test)],
        identity=() if errored else texts(said),
    )


@reads(
    r"^ERROR: (?:LoadError: |[A-Z]\w+(?:Error|Exception)\b|Package \S+ errored|Unsatisfiable req)"
)
def uncaught(lines: Lines, at: int) -> Iterator[Block]:
    stop, end = _ends(lines, at)
    if end > at + 1:
        follows = any(words in lines[at].text for words in _FOLLOW_ON)
        role = Role.WRAPPER if follows else Role.FAILURE
        frames = _stack(lines, stop, end)
        yield Block(role, lines[at], range(at, end), (), "exception", "julia", frames=frames)


FORMATS = (failed_test, uncaught)
