"""GNU ld, gold, lld, mold and Apple's linker. MSVC's speaks as MSBuild's other tools do."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, block_end, reads
from bot.diagnosis.formats.spans import filled, text_at
from bot.diagnosis.patterns import Pattern

_SYMBOL = Pattern(r"(?:more )?(?:undefined references? to|multiple definition of) [`'‘].*")
_SOURCE = Pattern(r"(?:^|[ (])((?:[A-Za-z]:)?[^\s:(]+\.(?:[ch]\w*|rs|mm?|f\d*)):(\d{1,9})[:)]")
_IN_FUNCTION = Pattern(r".*: [Ii]n function [`'‘].*:$")
_SAID = Pattern(r"(?:= note: )?\S*?((?:ld(?:64)?\.lld|rust-lld|lld-link|wasm-ld|mold|ld): .*)")


def _block(lines: Lines, headline: int, span: range, tool: str, message: str | None) -> Block:
    shown = filled(lines, span.start, span.stop)[:8]
    places = [found for line in shown if (found := _SOURCE.search(line.text))]
    frames = [Frame(found[1], int(found[2])) for found in places[:1]]
    return Block(Role.FAILURE, lines[headline], span, shown, "compile", tool, None, frames, message)


@reads(r": (?:more )?(?:undefined references? to|multiple definition of) [`'‘]")
def gnu(lines: Lines, at: int) -> Iterator[Block]:
    if found := _SYMBOL.search(lines[at].text):
        start = at - 1 if _IN_FUNCTION.match(text_at(lines, at - 1)) else at
        yield _block(lines, at, range(start, at + 1), "ld", found[0].partition("; ")[0])


@reads(
    r"(?:lld|lld-link|wasm-ld|mold): error: "
    r"|\bld(?:\.\w+)?: (?:cannot find|(?:library|framework) .*not found)"
)
def lld(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda line: not line.text.startswith(">>>"), 100)
    said = _SAID.match(lines[at].text)
    tool = "lld" if "lld" in lines[at].text else "ld"
    yield _block(lines, at, range(at, end), tool, said[1] if said else None)


@reads(r"Undefined symbols(?: for architecture \w+)?:$|^duplicate symbol .* in:$")
def apple(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(
        lines, at + 1, lambda x: not x.text or x.text.startswith(("ld: ", "duplicate ")), 400
    )
    if not text_at(lines, end).startswith(("ld: ", "duplicate ")):
        end = min(end, at + 3)
    named = "referenced from:" in text_at(lines, at + 1)
    end += text_at(lines, end).startswith("ld: ")
    block = _block(lines, at, range(at, end), "ld", None)
    yield block._replace(identity=[lines[at + 1].text] if named else ())


FORMATS = (gnu, lld, apple)
