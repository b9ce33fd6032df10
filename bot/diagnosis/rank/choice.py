"""Choose the line to quote within a block, by the score that also chooses among the blocks."""

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.parse.shapes.choice import lines_to_quote, may_give_reason, with_headline
from bot.diagnosis.parse.shapes.snippets import is_ruler
from bot.diagnosis.parse.spans import is_chatter
from bot.diagnosis.parse.words import VAGUE, only_announces, wording_of
from bot.diagnosis.rank.features import line_features
from bot.diagnosis.rank.score import score
from bot.diagnosis.read.lines import Line, Lines

CLEAR_LEAD = 1.0


def best_line(choices: Lines) -> Line:
    """Return the first line that scores within `CLEAR_LEAD` of the best.

    A report usually gives its reason first, so a later line has to be clearly better.
    """
    scores = [score(line_features(line)) for line in choices]
    threshold = max(scores) - CLEAR_LEAD
    return next(
        line for line, line_score in zip(choices, scores, strict=True) if line_score > threshold
    )


def with_best_line(block: Block, stream: Lines) -> Block:
    """Return the block with the best of its possible headlines as its headline."""
    # A parser that took over a shape's block may have set the headline itself.
    offers_choices = bool(block.choices) and block.choices[0] is block.headline
    choices = block.choices if offers_choices else _choices_for_vague_headline(block, stream)
    if choices or block.choices:
        block = block._replace(choices=choices)
    if not choices:
        return block
    best = best_line(choices)
    if offers_choices or best is not block.headline:
        return with_headline(block, best)
    return block


def _choices_for_vague_headline(block: Block, stream: Lines) -> Lines:
    """Return the headline and the details below it, if it says only that something failed."""
    if block.role not in (Role.FAILURE, Role.ERROR) or len(block.span) == 1:
        return ()
    text = block.headline.text
    only_states_failure = not block.test and only_announces(text) and not text.endswith(":")
    if not (only_states_failure or is_ruler(text) or VAGUE.intersection(wording_of(text))):
        return ()
    report = block.shown or stream[block.span.start : block.span.stop]
    details = lines_to_quote([line for line in report if line.number > block.headline.number])
    details = [line for line in details if may_give_reason(line) and not is_chatter(line.text)]
    return [block.headline, *details] if details else ()
