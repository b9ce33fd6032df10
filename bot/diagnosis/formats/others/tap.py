"""The Test Anything Protocol, as Test::More, prove, bats, tape and others speak it."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.others.reading import (
    argument,
    first,
    noise,
    past,
    places_in,
    until,
    without,
)
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_RESULT = Pattern(
    r"(?:not ok(?: \d+)?(?: -)?|✗) ?(?P<test>.*?)(?: +# (?P<directive>.*)| in \d+ms)?$"
)
_YAML_STOP = Pattern(r"\.\.\.$|(?:not )?ok \d")
_NEXT_TEST = ("# Subtest", "# Looks like you", "# tests ", "# pass ", "# fail", "# Failed test")
_PLACE = Pattern(
    r"(?:\bat:? (?:.* \()?|in (?:test )?file |file: )(?P<path>[^\s(),]+\.\w+)"
    r"(?::|,? line )(?P<line>\d{1,9})"
)
_MESSAGE = Pattern(r"(?:message|error): +([^|>\s].*)|(?:# +)?(`.*' failed.*)")
_FOLDED_MESSAGE = Pattern(r"(?:message|error): +[|>]")
_YAML_ASIDE = Pattern(r"---$|\.\.\.$|stack: |at \S|duration_ms:")
_PERL_FAILED = Pattern(r"# +(Failed (?:\(TODO\) )?test(?: '(.*?)'?| (?:at|in) .*| \(.*)?)$")
_COMPARED = Pattern(r"#? *(?:\$?got|\$?expected|actual|wanted|found)\b")


def _comments_end(lines: Lines, start: int) -> int:
    def ends(line: Line) -> bool:
        words = " ".join(line.text[:40].split())
        return not words.startswith("#") or words.startswith(_NEXT_TEST)

    return block_end(lines, start, ends, 300)


def _compared(lines: Lines) -> list[str]:
    return [line.text for line in lines[:12] if _COMPARED.match(line.text)]


@reads(r"^not ok(?: |$)")
def failed_point(lines: Lines, at: int) -> Iterator[Block]:
    if not (result := _RESULT.match(lines[at].text)):
        return
    yaml = text_at(lines, at + 1) == "---"
    end = until(lines, at + 2, _YAML_STOP, 300) if yaml else _comments_end(lines, at + 1)
    if (result["directive"] or "").upper().startswith(("TODO", "SKIP")):
        yield noise(lines, at, end)
        return
    detail = lines[at + 1 : end]
    headline, message = lines[at], None
    if stated := first(detail, _MESSAGE):
        found = _MESSAGE.match(stated.text)
        headline, message = stated, (found[1] or found[2]) if found else None
    elif (folded := first(detail[:-1], _FOLDED_MESSAGE)) is not None:
        headline = detail[detail.index(folded) + 1]
    # Test::More follows the point with "Failed test", which is read as a block of its own.
    explained = not detail and _PERL_FAILED.match(text_at(lines, end) or text_at(lines, end + 1))
    bats = any("in test file" in line.text for line in detail[:6])
    frames = places_in(detail, _PLACE)
    yield Block(
        Role.SUMMARY if explained else Role.FAILURE,
        headline,
        range(at, end),
        without(lines[at:end], _YAML_ASIDE),
        kind="test",
        tool="bats" if bats else "tap",
        test=result["test"] or None,
        frames=frames,
        message=message,
        identity=_compared(detail),
        reproduce=("bats", argument(frames[-1].path)) if bats and frames else (),
    )


@reads(r"^ok \d+ ")
def passed_point(lines: Lines, at: int) -> Iterator[Block]:
    yield noise(lines, at, block_end(lines, at + 1, lambda line: not line.text.startswith("ok ")))


@reads(r"# +Failed (?:\(TODO\) )?test\b")
def test_more(lines: Lines, at: int) -> Iterator[Block]:
    """The diagnostic goes to standard error, so prove shows it without the test point."""
    if not (failed := _PERL_FAILED.search(lines[at].text)):
        return
    end = _comments_end(lines, at + 1)
    if "(TODO)" in failed[1][:14]:
        yield noise(lines, at, end)
        return
    frames = places_in(lines[at:end], _PLACE)
    script = frames[0].path if frames and frames[0].path.endswith(".t") else None
    yield Block(
        Role.FAILURE,
        lines[at],
        range(at, end),
        kind="test",
        tool="test-more",
        test=failed[2],
        frames=frames,
        message=failed[1],
        identity=_compared(lines[at:end]),
        reproduce=("prove", "-lv", argument(script)) if script else (),
    )


_SCRIPT_RESULT = Pattern(
    r"Failed tests?: |Non-zero (?:exit|wait) status|Parse errors: |TODO passed|\d[\d, -]*$"
)


@reads(r"^\S+ +\(Wstat: \d")
def prove_summary(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _SCRIPT_RESULT, 30)
    if text_at(lines, at + 1).startswith("TODO passed") and "Wstat: 0 " in lines[at].text:
        yield noise(lines, at, end)
        return
    script = lines[at].text.partition(" ")[0]
    command = ("prove", "-lv", argument(script))
    yield Block(
        Role.SUMMARY, lines[at], range(at, end), (), "test", "prove", script, reproduce=command
    )


_BATS_STOP = Pattern(r"$|[✓✗-] |\d+ tests?, ")
_BATS_COMMAND = Pattern(r"`.*' failed")


@reads(r"^✗ ")
def bats_pretty(lines: Lines, at: int) -> Iterator[Block]:
    if text_at(lines, at + 1).startswith(("(in test file ", "(from function ")):
        end = until(lines, at + 1, _BATS_STOP)
        body = lines[at:end]
        headline = first(body, _BATS_COMMAND) or lines[at]
        frames = places_in(body, _PLACE)
        test = lines[at].text[2:]
        yield Block(Role.FAILURE, headline, range(at, end), (), "test", "bats", test, frames)


FORMATS = (failed_point, passed_point, test_more, prove_summary, bats_pretty)
