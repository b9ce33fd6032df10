"""The Kotlin compiler, as Gradle and Maven relay it, and the Groovy compiler."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, block_end, reads
from bot.diagnosis.formats.compiled.snippets import caret_end
from bot.diagnosis.patterns import Pattern

_KOTLIN = Pattern(
    r"(?:([ew]): )?(?:\[ksp\] )?(?:file://)?(.+?\.(?:kts?|java))"
    r"(?::(\d{1,9})(?::\d+)?:?|: \((\d{1,9}), \d+\):?) (.*)"
)
_GROOVY = Pattern(r"(?:(?:build|settings) file ')?(.+\.(?:groovy|gradle))'?: (\d{1,9}): (.*)")


@reads(r"^[ew]: .*\.(?:kts?|java):|^file:///.*\.kts?:\d|\.kts?: \(\d+, \d+\)")
def kotlinc(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    if not (found := _KOTLIN.match(line.text)):
        return
    path = found[2].replace("%20", " ") if "file://" in line.text else found[2]
    path = path[1:] if path[2:3] == ":" else path  # file:///D:/a/…
    end = at + 1
    if found[5].rstrip().endswith(":"):  # The candidates of an overloaded call follow.
        end = block_end(lines, end, lambda x: not x.text or x.text.startswith(("e: ", "w: ")), 6)
    yield Block(
        Role.WARNING if found[1] == "w" or line.level == "warning" else Role.FAILURE,
        line,
        range(at, end),
        kind="compile",
        tool="kotlinc",
        frames=[Frame(path, int(found[3] or found[4]))],
        message=found[5],
    )


@reads(r"\.(?:groovy|gradle)'?: \d+: ")
def groovyc(lines: Lines, at: int) -> Iterator[Block]:
    if found := _GROOVY.match(lines[at].text):
        span = range(at, caret_end(lines, at + 1, 4) or at + 1)
        frames = [Frame(found[1], int(found[2]))]
        yield Block(Role.FAILURE, lines[at], span, (), "compile", "groovyc", None, frames, found[3])


FORMATS = (kotlinc, groovyc)
