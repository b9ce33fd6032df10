"""Why Yarn or pnpm could not install."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.spans import filled, text_at
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern

_PNPM = Pattern(r"^\[?(ERR_PNPM_\w+)")
_PNPM_DETAILS = ("Failure reason", "specifiers in the lockfile", "* ", "- ", "This error happened")
_PNPM_ADVICE = (
    "Note that in CI",
    "The latest release",
    "Your Node version",
    "Expected version",
    "Got:",
)
_BERRY = Pattern(r"^➤ (YN\d{4}): [│·┌└]? ?(.*)")
# The other codes are progress and warnings, whatever their words.
_BERRY_ERRORS = frozenset(
    f"YN{code:04}"
    for code in (1, 9, 10, 11, 12, 15, 16, 18, 20, 24, 27, 28, 30, 33, 35, 41, 46, 71, 80, 82)
)
_YARN_RELAYS = ("error Command failed", "error Found incompatible module")
_NETWORK = Pattern(r"ETIMEDOUT|ESOCKETTIMEDOUT|ECONNRE|ENOTFOUND|EAI_AGAIN|FETCH_5|\b50[234] ")


def _kind(text: str) -> Kind:
    return "network" if _NETWORK.search(text) else "dependency"


@reads(r"^\[?ERR_PNPM_")
def pnpm_error(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    found = _PNPM.match(line.text)
    if not found:
        return
    if found[1].endswith(("FIRST_FAIL", "RECURSIVE_FAIL")) and "not found" not in line.text:
        end = at + 1 + text_at(lines, at + 1).startswith("Exit status")
        yield Block(Role.WRAPPER, line, range(at, end), tool="pnpm")
        return

    def leaves(later: Line) -> bool:
        return bool(later.text) and not later.text.startswith((*_PNPM_DETAILS, *_PNPM_ADVICE))

    end = block_end(lines, at + 1, leaves, 30)
    shown = [row for row in filled(lines, at, end) if not row.text.startswith("Note that in CI")]
    yield Block(Role.FAILURE, line, range(at, end), shown[:10], _kind(line.text), "pnpm")


@reads(r"^➤ YN\d\d\d\d: ")
def yarn_berry(lines: Lines, at: int) -> Iterator[Block]:
    found = _BERRY.match(lines[at].text)
    if not found:
        return
    code = found[1]
    if code == "YN0000":  # It also labels the output of scripts, which other formats read.
        if "Failed with errors" in lines[at].text:
            yield Block(Role.WRAPPER, lines[at], range(at, at + 1), tool="yarn")
        return
    if code not in _BERRY_ERRORS:
        yield Block(Role.NOISE, lines[at], range(at, at + 1), tool="yarn")
        return
    last = _lockfile_verdict(lines, at) if code == "YN0028" else at
    headline = lines[last]
    changes = [line for line in lines[at:last] if line.text.endswith('":')][:8]
    end = block_end(lines, last + 1, lambda line: not line.text.startswith("at "))
    said = _BERRY.match(headline.text)
    block = Block(Role.FAILURE, headline, range(at, end), [*changes, headline], tool="yarn")
    yield block._replace(kind=_kind(headline.text), message=(said[2] or None) if said else None)


def _lockfile_verdict(lines: Lines, at: int) -> int:
    """The lockfile's differences come first, with their context under the code for plain text."""
    end = block_end(lines, at, lambda line: not line.text.startswith(("➤ YN0028", "➤ YN0000")))
    return max(row for row in range(at, end) if lines[row].text.startswith("➤ YN0028"))


@reads(r"^info Visit \S+/docs/cli/(?:install|add) ")
def yarn_classic(lines: Lines, at: int) -> Iterator[Block]:
    """Yarn 1 closes a failed installation with this line, under its error."""

    def is_cause(line: Line) -> bool:
        return line.text.startswith("error ") and not line.text.startswith(_YARN_RELAYS)

    cause = find_back(lines, at, is_cause, 5)
    if cause is not None and not lines[cause].text.endswith("Command failed."):
        line = lines[cause]
        yield Block(Role.FAILURE, line, range(cause, at + 1), [line], _kind(line.text), "yarn")


FORMATS = (pnpm_error, yarn_berry, yarn_classic)
