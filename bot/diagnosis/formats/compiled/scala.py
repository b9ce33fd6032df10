"""Scala 3's diagnostics, and the test frameworks under sbt. Scala 2's are `file:line:col:`."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.compiled.build_messages import kind_of, relays
from bot.diagnosis.formats.compiled.jvm_stacks import (
    THROWABLE,
    as_test,
    explain,
    is_frame,
    read_chain,
)
from bot.diagnosis.formats.compiled.snippets import is_caret
from bot.diagnosis.formats.spans import filled, text_at
from bot.diagnosis.patterns import Pattern

_DOTTY = Pattern(r"-- (?:\[E\d+\] )?[\w ]*?(Error|Warning): (.+?):(\d{1,9}):\d+")
_GUTTER = Pattern(r"\d* *\|")
_SCALATEST = Pattern(r"(?:- )?(.*?) ?\*\*\* (?:FAILED|ABORTED) \*\*\*")
_PLACE = Pattern(r" ?\(([\w$-]+\.(?:scala|java)):(\d{1,9})\)$")
_INLINE = Pattern(
    r"==> X (\S.*?) +\d+\.\d+s (\S.*)|Test (\S+) failed: (.*?)(?:, took [\d.]+ sec)?$"
)
_MUNIT_PLACE = Pattern(r"\w+(?:Exception|Error): (\S+\.scala):(\d{1,9})(?: (.+))?$")
_TASK = Pattern(r"\([\w /:*.-]+\) (\S.*)")


@reads(r"^-- .*(?:Error|Warning): .*\.(?:scala|sc):\d")
def dotty(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _DOTTY.match(lines[at].text)):
        return
    end = block_end(lines, at + 1, lambda line: not _GUTTER.match(line.text), 200)
    said = [(line, line.text[1:].strip()) for line in lines[at + 1 : end] if line.text[0] == "|"]
    said = [(line, text) for line, text in said if text and not is_caret(text)]
    headline, message = said[0] if said else (lines[at], None)
    yield Block(
        Role.FAILURE if found[1] == "Error" else Role.WARNING,
        headline,
        range(at, end),
        lines[at : min(end, at + 10)],
        "compile",
        "scalac",
        frames=[Frame(found[2], int(found[3]))],
        message=message,
        identity=[text for _, text in said[1:3]],
    )


def _ends_test(line: Line) -> bool:
    return (
        line.text.startswith(("- ", "+ ", "==> ", "Test ", "Run completed")) or "*** " in line.text
    )


@reads(r"\*\*\* (?:FAILED|ABORTED) \*\*\*")
def scalatest(lines: Lines, at: int) -> Iterator[Block]:
    found = _SCALATEST.match(lines[at].text)
    if not found or not text_at(lines, at + 1) or _ends_test(lines[at + 1]):
        return
    if THROWABLE.match(lines[at + 1].text):
        block = explain(read_chain(lines, at + 1, _ends_test), at, Role.FAILURE)
    else:
        last = block_end(lines, at + 1, lambda x: _PLACE.search(x.text) or _ends_test(x), 20)
        place = _PLACE.search(text_at(lines, last))
        end = last + 1 if place else at + 2
        shown = filled(lines, at + 1, end)
        if THROWABLE.match(text_at(lines, end)) and is_frame(text_at(lines, end + 1)):
            end = read_chain(lines, end, _ends_test).end
        frames = [Frame(place[1], int(place[2]))] if place else []
        message = _PLACE.sub("", shown[0].text) or None
        block = Block(Role.FAILURE, shown[0], range(at, end), shown, frames=frames, message=message)
    yield as_test(block, [lines[at]], "scalatest", found[1])


@reads(r"^==> X |^Test \S+ failed: ")
def munit_or_junit_interface(lines: Lines, at: int) -> Iterator[Block]:
    """Both put the throwable on the test's own line."""
    if not (found := _INLINE.match(lines[at].text)):
        return
    test, message = found[1] or found[3], found[2] or found[4]
    chain = read_chain(lines, at, _ends_test)
    block = explain(chain, at, Role.FAILURE, test_class=test.rpartition(".")[0])
    if block.headline is lines[at]:
        block = block._replace(message=message)
    if place := _MUNIT_PLACE.search(message):
        block = block._replace(frames=[Frame(place[1], int(place[2])), *block.frames])
    yield as_test(block, [lines[at]], "munit" if found[1] else "junit", test)


@reads(r"^\((?:[\w.-]+ ?[/:] ?)*\*?:?\w+\) \S")
def sbt_task(lines: Lines, at: int) -> Iterator[Block]:
    found = _TASK.match(lines[at].text)
    if found and lines[at].level == "error":
        end = block_end(lines, at + 1, lambda x: x.level != "error" or x.indent == 0, 8)
        role = Role.WRAPPER if relays(found[1]) or " " not in found[1] else Role.ERROR
        kind = kind_of(found[1])
        yield Block(role, lines[at], range(at, end), kind=kind, tool="sbt", message=found[1])


@reads(r"^filter with: ProblemFilters\.")
def binary_incompatibility(lines: Lines, at: int) -> Iterator[Block]:
    above = find_back(lines, at, lambda line: line.text.startswith("* "), 2)
    if above is not None:
        span, problem = range(above, at + 1), lines[above]
        yield Block(Role.FAILURE, problem, span, (), "policy", "mima", message=problem.text[2:])


FORMATS = (dotty, scalatest, munit_or_junit_interface, sbt_task, binary_incompatibility)
