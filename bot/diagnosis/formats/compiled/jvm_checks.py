"""Checks that JVM builds run beside the compiler. Most print what they count as mere warnings."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.compiled.jvm_stacks import source_path
from bot.diagnosis.formats.spans import filled, number, text_at
from bot.diagnosis.patterns import Pattern

_SPOTBUGS = Pattern(
    r"(?:High|Medium|Low): (.*) \[([\w.$]+)[^\]]*\] .*?(?:[Aa]t|In) ([\w$]+\.\w+)"
    r"(?::\[lines? (\d{1,9}))?"
)
_PMD = Pattern(r"PMD Failure: ([\w.]+):(\d{1,9}) (Rule:.*)")
_COORDINATES = Pattern(r"[\w.-]+(?::[\w.-]+){3,}$")


def _violation(lines: Lines, at: int, tool: str, frame: Frame, message: str) -> Block:
    span = range(at, at + 1)
    return Block(Role.FAILURE, lines[at], span, (), "lint", tool, None, [frame], message)


@reads(r"^(?:High|Medium|Low): .*\] .*(?:[Aa]t|In) [\w$]+\.\w+")
def spotbugs(lines: Lines, at: int) -> Iterator[Block]:
    if found := _SPOTBUGS.match(lines[at].text):
        frame = Frame(source_path(found[2], found[3]), number(found[4]))
        yield _violation(lines, at, "spotbugs", frame, found[1])


@reads(r"^PMD Failure: ")
def pmd(lines: Lines, at: int) -> Iterator[Block]:
    if found := _PMD.match(lines[at].text):
        frame = Frame(found[1].replace(".", "/") + ".java", int(found[2]))
        yield _violation(lines, at, "pmd", frame, found[3])


@reads(r"^(?:Used undeclared|Unused declared|Non-test scoped test only) dependencies found:$")
def dependency_analysis(lines: Lines, at: int) -> Iterator[Block]:
    """It is logged as an error only where the build is set to fail on it."""
    end = block_end(lines, at + 1, lambda line: not _COORDINATES.match(line.text), 100)
    role = Role.FAILURE if lines[at].level == "error" else Role.WARNING
    yield Block(role, lines[at], range(at, end), lines[at:end][:10], "dependency", "maven")


@reads(r"^Files with unapproved licenses:$|^Missing header in: ")
def licence_headers(lines: Lines, at: int) -> Iterator[Block]:
    path = lines[at].text.partition(": ")[2]
    end = at + 1
    if not path:
        end = block_end(lines, end, lambda line: " " in line.text or "." not in line.text, 100)
        path = text_at(lines, at + 1) if end > at + 1 else ""
    frames = [Frame(path)] if path else []
    yield Block(
        Role.FAILURE, lines[at], range(at, end), lines[at:end][:10], "policy", frames=frames
    )


@reads(r"^# Problematic frame:$")
def jvm_crash(lines: Lines, at: int) -> Iterator[Block]:
    start = find_back(lines, at, lambda line: "A fatal error has been detected" in line.text, 12)
    if start is not None:
        end = block_end(lines, at, lambda line: not line.text.startswith("#"), 24)
        said = [line for line in filled(lines, start, at + 2) if line.text != "#"]
        shown = [line for line in said if not line.text.startswith(("# JRE", "# Java VM"))]
        message = said[1].text.lstrip("# ").partition(" at pc=")[0]
        yield Block(
            Role.FAILURE, said[1], range(start, end), shown, "exception", "java", message=message
        )


FORMATS = (spotbugs, pmd, dependency_analysis, licence_headers, jvm_crash)
