"""The literal words that any line which a pattern matches must hold."""

import re
from functools import cache
from itertools import product
from re import _constants as op
from re import _parser

SHORTEST_SIGN, SHORTEST_WORD, LONGEST_WORD = 4, 6, 20
MAX_ALTERNATIVES = 16
ORDINARY = (
    "https:// http:// checkout repository warning worktree passed ... ok clippy syntax info - "
    "configuration suggestion requires imports example: /templates/ is deprecated : package "
    "skipped ... ignored working directory console. name: test: : c:"
)
"""Words of the gate that jobs which pass are full of."""


def texts_of(items):
    """All that a piece of a parsed pattern can match, or None if that is too much."""
    texts = {""}
    for code, value in items:
        if code is op.LITERAL:
            more = {chr(value)}
        elif code is op.IN and all(part is op.LITERAL for part, _ in value):
            more = {chr(char) for _, char in value}
        elif code is op.SUBPATTERN:
            more = texts_of(value[3])
        elif code is op.BRANCH:
            branches = [texts_of(branch) for branch in value[1]]
            more = None if None in branches else set().union(*branches)
        elif code in (op.MAX_REPEAT, op.MIN_REPEAT) and value[:2] == (0, 1):
            more = (once := texts_of(value[2])) and once | {""}
        else:
            more = {""} if code is op.AT else None
        if not more or len(texts) * len(more) > MAX_ALTERNATIVES:
            return None
        texts = {start + end for start, end in product(texts, more)}
    return texts


def needed_texts(items):
    """Texts of which every match holds one: the longest that can be found, and then the fewest."""
    items = list(items)
    choices = [{""}]
    for start, (code, value) in enumerate(items):
        for stop in range(start + 1, len(items) + 1):
            if not (texts := texts_of(items[start:stop])):
                break
            choices.append(texts)
        if code is op.SUBPATTERN:
            choices.append(needed_texts(value[3]))
        elif code is op.BRANCH:
            before = next(filter(None, (texts_of(items[at:start]) for at in range(start))), {""})
            lead = [(op.LITERAL, ord(char)) for char in min(before)] if len(before) == 1 else []
            choices.append(set().union(*(needed_texts([*lead, *branch]) for branch in value[1])))
        elif code in (op.MAX_REPEAT, op.MIN_REPEAT) and value[0] > 0:
            choices.append(needed_texts(value[2]))

    def merit(texts):
        sizes = [min(len(text.encode()), LONGEST_WORD) for text in texts]
        return min(sizes), sum(sizes) / len(sizes), -len(texts)

    return max(choices, key=merit)


@cache
def texts_in_matches(pattern):
    """Python's parser reads it. With syntax that only RE2 has, it gives the empty text."""
    source = re.sub(r"\\x\{(\w+)\}", lambda found: re.escape(chr(int(found[1], 16))), pattern)
    source = re.sub(r"\(\?P<\w+>", "(?:", source)
    if re.search(r"\[:\^?[a-z]+:\]|\{,", source):
        return {""}
    try:
        return needed_texts(_parser.parse(source))
    except re.error:
        return {""}


def cues_of(patterns):
    """Case-folded words, of which any line that one of the patterns matches holds one."""
    texts = set().union(*map(texts_in_matches, patterns))
    return shortest({text.casefold()[:LONGEST_WORD] for text in texts})


def gate_words(pattern):
    """A shorter word would be found in ordinary lines. The reader knows the usual short ones."""
    words = {
        (text if len(text) < SHORTEST_WORD else text.strip())[:LONGEST_WORD]
        for text in texts_in_matches(pattern)
    }
    return {
        x for x in words if len(x.encode()) >= (SHORTEST_WORD if x.isalnum() else SHORTEST_SIGN)
    }


def shortest(words):
    """Without those that hold another."""
    return sorted(one for one in words if not any(x != one and x in one for x in words))


def word_sections(patterns):
    """The index's lists of words, from the patterns that can name a cause."""
    words = set().union(*map(gate_words, patterns))
    return {
        "gate": shortest(words),
        "sieve": shortest({word for word in words if word.lower().strip() not in ORDINARY}),
    }
