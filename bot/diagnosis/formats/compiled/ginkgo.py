"""Ginkgo's report of a failed spec, in versions 1 and 2."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.spans import filled, in_order, text_at, texts
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(r"(?:In \[.*\] at: )?(\S+\.go):(\d{1,9})(?: @ .*)?$")
_VERDICT = Pattern(r"\[(?:FAILED|PANICKED|TIMEDOUT|INTERRUPTED)\] (.*)")
_DUMPED = Pattern(r"[<{}]|\w+: .*[,{]$")
"""Gomega prints an error's fields as well as its message."""
_OPENERS = ("Unexpected error:", "Expected success, but got an error:", "Test Panicked")


def _ends(line: Line) -> bool:
    return line.text.startswith(("-" * 30, "• ", "Summarizing "))


def _message(body: list[Line]) -> tuple[int, int] | None:
    """Where the failure's message begins, and the line with its place."""
    verdicts = [at for at, line in enumerate(body) if _VERDICT.match(line.text)]
    start = next((at for at in verdicts if not body[at].text.startswith("[FAILED] in [")), None)
    if start is None:  # Version 1: pairs of a container and its place, and then the message.
        start = 0
        while start + 1 < len(body) and _PLACE.match(body[start + 1].text):
            start += 2
            if body[start - 2].text.endswith("]"):
                break
    if start >= len(body):
        return None
    return start, block_end(body, start + 1, lambda line: _PLACE.match(line.text))


@reads(r"^(?:•!? (?:Failure|Panic)\b.*|(?:• |\[\w+Suite\] )\[(?:FAILED|PANICKED|TIMEDOUT)\]) ?\[")
def failed_spec(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, _ends)
    body = filled(lines, at + 1, end)
    if (found := _message(body)) is None:
        return
    start, last = found
    if not _ends(lines[min(end, len(lines) - 1)]):
        end = lines.index(body[min(last, len(body) - 1)], at) + 1
    said = body[start:last][:10]
    place = _PLACE.match(text_at(body, last))
    named = block_end(body, 0, lambda x: x.text.endswith(">>") or _VERDICT.match(x.text), start)
    titles = [line for line in body[:named] if not _PLACE.match(line.text)][:6]
    verdict = _VERDICT.match(said[0].text)
    headline, message = said[0], verdict[1] if verdict else said[0].text
    if message in _OPENERS:
        plain = (line for line in said[1:] if not _DUMPED.match(line.text))
        headline = next(plain, headline)
    yield Block(
        Role.FAILURE,
        headline,
        range(at, end),
        in_order(titles, said, body[last : last + 1]),
        "test",
        "ginkgo",
        " ".join(texts(titles)).replace("[It] ", "").removesuffix(" [It]") or None,
        [Frame(place[1], int(place[2]))] if place else (),
        message if headline is said[0] else None,
        texts(said[1:5]),
    )


@reads(r"^Summarizing \d+ Failures?:$")
def summary(lines: Lines, at: int) -> Iterator[Block]:
    def ends(line: Line) -> bool:
        return bool(line.text) and not line.text.startswith("[") and not _PLACE.match(line.text)

    end = block_end(lines, at + 1, ends)
    shown = filled(lines, at, end)
    yield Block(Role.WRAPPER, shown[:2][-1], range(at, end), shown, "test", "ginkgo")


FORMATS = (failed_spec, summary)
