"""Quote the advice that a tool printed with its error, treating it as untrusted text."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile

from bot.diagnosis.describe.harmless import is_harmless_advice
from bot.diagnosis.describe.message import message_parts_of
from bot.diagnosis.describe.reports import without_gutter
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.rank.consequences import is_specific
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.redaction import MASK, Redactor
from bot.diagnosis.signs import find_sign, sign_pattern

MAX_ADVICE_CHARS = 220
LINES_IN_REPORT, LINES_BELOW = 40, 10
"""How far advice may stand from the headline within its report, and below that report."""
_CONTINUED_LINES = 5
_NUMBERED_CODE_ROW = Pattern(r"^\d+ +([+~|]) +(\S.*)")
"""Matches a row of a compiler's snippet, such as `12 + let x = 1;`, and captures sign and code."""
_SNIPPET = Pattern(r"^(?:\d+ +)?[|+~-](?: |$)")
_SENTENCE_END = Pattern(r"[.?!] +[A-Z]")
_LIST_MARK = Pattern(r"^(?:[-*•$>]|\d[.)]) +")
_WRAPPED_FROM_CHARS = 50


class ToolAdvice:
    """Finds the advice that tools printed for the failures of one step."""

    def __init__(self, gathered: GatheredStep, redactor: Redactor) -> None:
        self._gathered, self._redactor = gathered, redactor

    def hint_for(self, failure: Candidate) -> str | None:
        """Return a hint that quotes the tool's advice about a failure, or None.

        A failed test gets none, because its report quotes values and output that may say anything.
        """
        if failure.block.test or failure.is_wrapper:
            return None
        lines = self._lines_to_search(failure)
        for index, line in enumerate(lines):
            text = _without_prefix(line)
            # git starts every line of a paragraph with `hint:`. Only the first starts the advice.
            if index > 0 and text.startswith("hint:") and lines[index - 1].text.startswith("hint:"):
                continue
            if not (match := find_sign("advice", text)):
                continue
            below = lines[index + 1 :]
            advice = _complete_sentence(match["advice"].strip(), below)
            quotes = [_without_idle_sentences(advice), *_suggested_code(below)]
            if not self._may_quote(quotes, lines[index:]):
                continue
            if line in message_parts_of(failure).required_lines:
                continue  # The finding's message already quotes this line.
            spans = " → ".join("`" + quote.replace("`", "'") + "`" for quote in quotes)
            rule_tool = failure.rule.tool if failure.rule else None
            tool = failure.block.tool or rule_tool or "The log"
            return f"{tool} suggests: {spans}"
        return None

    def _lines_to_search(self, failure: Candidate) -> list[Line]:
        """Return the rest of the failure's report and the lines below, up to the next report."""
        block, stream = failure.block, failure.stream
        report = stream[block.span.start : block.span.stop]
        rest = (line for line in report if line.number > failure.number)
        frame_lines = {line for frame in block.frames if frame.function for line in frame.lines}
        lines = [line for line in islice(rest, LINES_IN_REPORT) if line not in frame_lines]
        # A compiler or a linter keeps its advice within each of its reports.
        if len(lines) == LINES_IN_REPORT or (block.frames and block.kind in ("compile", "lint")):
            return lines
        starts = self._report_starts
        last = report[-1].number if report else failure.number
        next_index = bisect_right(starts, last)
        end = starts[next_index] if next_index < len(starts) else None
        below = stream[block.span.stop : block.span.stop + LINES_BELOW]
        return [*lines, *takewhile(lambda line: end is None or line.number < end, below)]

    @cached_property
    def _report_starts(self) -> list[int]:
        """The numbers of the lines at which errors and warnings begin."""
        return sorted(
            candidate.stream[candidate.block.span.start].number
            for candidate in self._gathered.candidates
            if (is_specific(candidate) or candidate.is_warning)
            and candidate.block.span
            and not find_sign("advice", _without_prefix(candidate.block.headline))
        )

    def _may_quote(self, quotes: list[str], source: Lines) -> bool:
        """Return whether the quotes are short, useful, harmless and free of secrets.

        A part of a line is quoted only if the whole line has nothing to redact.
        """
        texts = (line.text for line in source)
        joined = " ".join(quotes)
        return (
            len(quotes[0].split()) > 1
            and len(joined) <= MAX_ADVICE_CHARS
            and joined.isprintable()
            and not quotes[0].endswith((":", ","))
            and not sign_pattern("idle_advice").search(quotes[0])
            and is_harmless_advice(joined)
            and MASK not in joined
            and all(self._redactor.redact(text) == text for text in (joined, *texts))
        )


def _without_prefix(line: Line) -> str:
    text = without_gutter(line.text).rstrip("│┃ ")
    prefix = sign_pattern("advice_prefix").match(text)
    return text[prefix.end() :] if prefix else text


def _complete_sentence(start: str, below: Lines) -> str:
    """Return `start` with the rest of its wrapped sentence, or the first item that it announces."""
    sentence = start
    for line in below[:_CONTINUED_LINES]:
        text = _without_prefix(line).removeprefix("hint:").strip()
        if _SNIPPET.match(text) and not _LIST_MARK.match(text):
            break
        if not sentence or sentence.endswith((":", "this?", "these?", "you mean?", " is", " are")):
            if text:
                return f"{sentence} {' '.join(_LIST_MARK.sub('', text).split())}".strip()
        elif (
            text[:1].islower() and len(sentence) > _WRAPPED_FROM_CHARS and sentence[-1] not in ".?!"
        ):
            if text.partition(" ")[0].endswith(":"):
                break
            sentence = f"{sentence} {text}"
        else:
            break
    return sentence


def _without_idle_sentences(advice: str) -> str:
    """Cut the advice at the first later sentence that only sends the reader elsewhere."""
    starts = [0, *(end.end() - 1 for end in _SENTENCE_END.finditer(advice))]
    sentences = [advice[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    useful = takewhile(lambda text: not sign_pattern("idle_advice").search(text), sentences[1:])
    return "".join([sentences[0], *useful]).strip()


def _suggested_code(below: Lines) -> Iterator[str]:
    """Yield the corrected code that a compiler shows under its advice, if that is a single line."""
    snippet = [line.text for line in takewhile(lambda line: _SNIPPET.match(line.text), below)]
    rows = [match for text in snippet if (match := _NUMBERED_CODE_ROW.match(text))]
    marks_change = any(text.startswith("|") and text.rstrip()[-1] in "+~" for text in snippet)
    changed = [row for row in rows if row[1] != "|" or marks_change]
    if len(changed) == 1:
        yield changed[0][2]
