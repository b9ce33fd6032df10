"""Complete a headline with its wrapped lines, its compared values or the reason below it."""

from itertools import takewhile
from typing import NamedTuple

from bot.diagnosis.describe.chains import outer_exception
from bot.diagnosis.describe.comparisons import changed_rows, differing_rows
from bot.diagnosis.describe.reports import Quote, report_from, without_gutter
from bot.diagnosis.parse.reasons import gives_reason, reason_score
from bot.diagnosis.parse.shapes.choice import is_value, prose_lines
from bot.diagnosis.parse.shapes.frames import is_frame, place_in
from bot.diagnosis.parse.spans import in_log_order, is_caller_output, is_chatter
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.read.lines import Line, Lines

_MAX_LINES = 6
_EARLY_REASON_WITHIN = 3
_REASON_WITHIN = 80
_MIN_WRAPPED_CHARS = 55
"""A line shorter than this was not wrapped because of its width."""
_SHORT_HEADLINE_WORDS = 8
_COMPARISON = Pattern(r"(?i)assert|expect|equal|mismatch|differ|match")
_ENDS_MID_SENTENCE = Pattern(
    r"(?:,| (?:a|an|and|are|but|by|for|from|in|is|of|on|or|that|the|to|was|with))$"
)
_NEXT_FAILURE = Pattern(r"\S+:\d+: \w*Failure$")
_DIFF_ROW = Pattern(r"[-+] ?[^-+\s]")
_ELISION = Pattern(r"\[\d+ chars\]|\w\.\.\.\w|, \.\.\.[\]})]|…")
_GENERIC_FAILURE = Pattern(r"(?i)\b(?:fail(?:ed|ure|s)?|errors?|exception|panicked|unable)\b|:$")
_MESSAGE_FIELD = Pattern(
    r"""["']?(?:message|details?|error_description|reason)["']?(?::| =) ["']."""
)
_MEASURE = Pattern(r"(?i)[a-z ]*(?:mismatch|difference)[a-z ]*: \d")
_ANNOUNCES_REASON = Pattern(r"(?i)(?:error|exception|reason|cause)(?: is| was)?(?: below)?:$")
_OPENS_WITH_ICON = Pattern(r"[ℹ\x{2600}-\x{27BF}\x{1F300}-\x{1FAFF}]")
_ADVICE_PREFIXES = ("Please ", "hint: ")
_PANIC_MESSAGE = Pattern(r"= (?:help|note): (message: .+)")


class MessageParts(NamedTuple):
    """The parts of a message that stand on other lines than its headline."""

    heading: list[Quote]
    """The line above that says what is wrong, if the headline is only a value."""
    continuation: list[Quote]
    """The lines that continue the headline, or the values that it compares."""
    reason: list[Quote]
    """The reason from further down, if the headline only says that something failed."""
    outer_exception: list[Quote]
    """The exception that was raised from the headline's exception."""
    required_lines: list[Line]
    """The lines of all these parts, and the changed rows of a diff. Every excerpt includes them."""


def message_parts_of(failure: Candidate) -> MessageParts:
    block, headline = failure.block, failure.block.headline
    nearby = failure.lines if failure.parsed else failure.context
    span = failure.stream[block.span.start : block.span.stop]
    report = report_from(headline, span) if headline in span else [headline]
    compares = "assertion" in wording_of(headline.text) or bool(_COMPARISON.search(headline.text))

    changes: list[Quote] = []
    if (compares or block.test) and len(report) > 2:
        changes = changed_rows(report)

    continuation: list[Quote] = []
    if block.test and len(report) > 4 and not changes:
        continuation = differing_rows(report)
    if not continuation:
        continuation = _continuation(headline, nearby)
    if changes and _hides_difference(headline, continuation):
        continuation = changes

    reason: list[Quote] = []
    if compares:
        if not continuation:
            reason = _measured_differences(report)
    elif not any(_is_reason_or_assertion(text) for _, text in continuation[:_EARLY_REASON_WITHIN]):
        reason = _reason_below(failure, report)
    # If the two parts share a line, the continuation ends where the reason begins.
    if not dict(continuation).keys().isdisjoint(dict(reason)):
        reason_start = reason[0][0].number
        continuation = [(line, text) for line, text in continuation if line.number < reason_start]

    outer = outer_exception(headline, failure.lines, span)
    outer = [(line, text) for line, text in outer if line not in dict([*continuation, *reason])]
    heading = _heading_above(headline, span)
    lines = in_log_order([line for line, _ in (*heading, *continuation, *reason, *outer, *changes)])
    return MessageParts(heading, continuation, reason, outer, lines)


def _is_reason_or_assertion(text: str) -> bool:
    return gives_reason(text) or text.startswith("assert")


def _hides_difference(headline: Line, continuation: list[Quote]) -> bool:
    """Return whether a message only introduces a diff, or has values that its tool truncated."""
    if any(is_value(text) or _DIFF_ROW.match(text) for _, text in continuation):
        return False
    introduces_diff = headline.text.startswith("@@ ") or headline.text.endswith(":")
    return introduces_diff or bool(_ELISION.search(headline.text))


def _measured_differences(report: Lines) -> list[Quote]:
    """Return the rows that say by how much two arrays differ, which their assertion leaves out."""
    rows = ((line, without_gutter(line.text)) for line in report[1:_MAX_LINES])
    return [(line, text) for line, text in rows if ": " in text and _MEASURE.match(text)][:2]


def _heading_above(headline: Line, span: Lines) -> list[Quote]:
    """Return the line above the headline, if that states the problem and the headline does not."""
    opening = [line for line in span[:3] if line.text][:2]
    if len(opening) < 2 or opening[1] is not headline or not opening[0].text.endswith(":"):
        return []
    heading = opening[0]
    if not gives_reason(heading.text) and "cannot" not in wording_of(heading.text):
        return []
    if not ALARMING.isdisjoint(wording_of(headline.text)) or gives_reason(headline.text):
        return []
    return [(heading, heading.text)]


def _continuation(headline: Line, lines: Lines) -> list[Quote]:
    """Return the lines right below a headline that continue its message."""
    # The lines of one JSON event share a number.
    after = lines[lines.index(headline) + 1 :] if headline in lines else ()
    later = [line for line in after if line.number == headline.number]
    later += (line for line in lines if line.number > headline.number)
    del later[3 * _MAX_LINES :]
    prose = prose_lines(list(takewhile(lambda line: not _NEXT_FAILURE.match(line.text), later)))
    below = [
        (line, text) for line in prose if (text := " ".join(without_gutter(line.text).split()))
    ]
    text = headline.text
    values = [
        (line, words)
        for line, words in below[:_MAX_LINES]
        if _is_compared_value(words) and not _is_in_headline(words, text)
    ]
    lacks_values = text.count(" ") < _SHORT_HEADLINE_WORDS or text.endswith(":")
    if values and lacks_values and _COMPARISON.search(text):
        if not _DIFF_ROW.match(values[0][1]):
            return values
        changes = [
            (line, words)
            for line, words in below
            if _DIFF_ROW.match(words) and not is_value(words) and words[1:].strip() not in text
        ]
        return changes[:_MAX_LINES]
    if text.endswith(":"):
        return _text_after_colon(headline, below)
    return _wrapped_remainder(headline, below)


def _is_compared_value(text: str) -> bool:
    """Return whether a row gives a value, or the page element that was expected to have it."""
    return (is_value(text) or text.startswith("Locator: ")) and not text.endswith(":")


def _text_after_colon(headline: Line, below: list[Quote]) -> list[Quote]:
    """Return the rows after a headline's colon, down to a diff's hunk or an outer heading."""

    def belongs(quote: Quote) -> bool:
        line, text = quote
        is_outer_heading = text[-1] == ":" and line.indent < headline.indent
        if is_outer_heading or text == ">" or text.startswith(("@@ ", *_ADVICE_PREFIXES)):
            return False
        return not (is_caller_output(text) or "only failed" in wording_of(text) or is_chatter(text))

    last_number = headline.number + _MAX_LINES + 1
    nearby = ((line, text) for line, text in below if line.number <= last_number)
    rows = list(takewhile(belongs, nearby))
    changes = [(line, text) for line, text in rows if _DIFF_ROW.match(text)]
    return changes if changes and "wrong" in wording_of(headline.text) else rows


def _wrapped_remainder(headline: Line, below: list[Quote]) -> list[Quote]:
    """Return the rest of a sentence that was wrapped because of its width."""
    rest, previous = [], headline
    for line, words in below[:_MAX_LINES]:
        if line.number != previous.number + 1 or not _may_be_wrapped(previous.text):
            break
        if _starts_something_new(words, previous.text) or headline.text in line.text:
            break
        rest.append((line, words))
        if words.endswith(":"):
            return [*rest, *_text_after_colon(line, below[len(rest) :])]
        previous = line
    return rest


def _may_be_wrapped(text: str) -> bool:
    if text.endswith(" but was"):
        return True
    return len(text) >= _MIN_WRAPPED_CHARS and not text.endswith((".", "]", ")"))


def _starts_something_new(text: str, previous_text: str) -> bool:
    """Return whether a line begins a new sentence, a labelled field, a list item or a value."""
    looks_like_start = text[0].isupper() or text.partition(" ")[0].endswith(":")
    if looks_like_start and not _ENDS_MID_SENTENCE.search(previous_text):
        return True
    if ": " in text[:16] or text.startswith("assert ") or text[0] in "+-*=>}":
        return True
    if _OPENS_WITH_ICON.match(text):
        return True
    place = place_in(text)
    if place and not place.text_before:
        return True
    return is_value(text)


def _reason_below(failure: Candidate, report: Lines) -> list[Quote]:
    """Return the line that gives the reason, if the headline only says that something failed."""
    block, headline = failure.block, failure.block.headline
    text = without_gutter(block.message or headline.text)
    if text.endswith(("{", "[")) or (text.endswith(":") and "<" in text):
        return _field_below(failure)
    # An exception's class name, or the label `error:`, is not part of what the message says.
    label, _, rest = text.partition(": ")
    without_label = rest if rest and " " not in label else text
    if not _GENERIC_FAILURE.search(without_label) or gives_reason(text):
        return []
    for line in report[:_REASON_WITHIN]:
        if line.text[0] == "=" and (match := _PANIC_MESSAGE.match(line.text)):
            return [(line, match[1])]
    prose = [] if failure.merged_from else _message_prose(headline, report, failure.lines)
    rows = [(line, without_gutter(line.text)) for line in prose if not is_chatter(line.text)]
    # Rulers and repeats of the headline give no reason.
    rows = [
        (line, words)
        for line, words in rows
        if words.strip("-=") and words not in text and text not in words
    ]
    scores = [0 if words[-1] == ":" else reason_score(words) for _, words in rows]
    for index, (_, words) in enumerate(rows[:-1]):
        if words[-1] == ":" and _ANNOUNCES_REASON.search(words):
            scores[index + 1] += 1
    if not any(scores):
        return []
    best = scores.index(max(scores))
    # A name that stands alone on the line above is the subject of the reason.
    if best > 0:
        text_above = rows[best - 1][1]
        if " " not in text_above and text_above[-1].isalnum():
            return [rows[best - 1], rows[best]]
    return [rows[best]]


def _field_below(failure: Candidate) -> list[Quote]:
    """Return the message field of an object that the headline opens, such as a server's reply."""
    headline, start = failure.block.headline, failure.block.span.start
    fields = report_from(headline, failure.stream[start : start + _REASON_WITHIN])[1:]
    inside = takewhile(lambda line: line.indent > headline.indent, fields)
    return [(line, line.text.rstrip(",")) for line in inside if _MESSAGE_FIELD.match(line.text)][:1]


def _message_prose(headline: Line, report: Lines, shown: Lines) -> list[Line]:
    """Return the prose of a message, which ends with its gutter or where its stack begins."""
    if headline.text.startswith("E "):
        rest = list(takewhile(lambda line: line.text.partition(" ")[0] == "E", report[1:]))
    else:
        rest = list(takewhile(lambda line: not _ends_message(line), report[1:]))
    if len(rest) == len(report) - 1:
        rest += [line for line in shown if line.number > report[-1].number]
    rest = rest[:_REASON_WITHIN]
    return in_log_order(
        prose_lines(rest), [line for line in rest if "exception" in wording_of(line.text)]
    )


def _ends_message(line: Line) -> bool:
    chain_openings = ("Caused by", "Traceback ", "The above exc", "During hand")
    return line.text.startswith(chain_openings) or is_frame(line)


def _is_in_headline(value: str, headline: str) -> bool:
    bare_value = value.partition(": ")[2].strip("'\",")
    return len(bare_value) > 3 and bare_value in headline
