"""Tell whether two lines give the same message.

A tool that passes an error on puts its own words before it, so the lines need not be equal.
"""

_SHORTEST_MESSAGE_CHARS = 20
_SAME_END_CHARS = 60
_SAME_OPENING_WORDS = 4
_READ_CHARS = 1_000


def adds_nothing_to(text: str, message: str) -> bool:
    """Return whether a line only repeats the message or a part of it, with or without a label."""
    text, message = _without_label(text), _without_label(message)
    if min(len(text), len(message)) < _SHORTEST_MESSAGE_CHARS:
        return False
    _, shared, after = message.partition(text)
    # `No module named cart` is not a part of `No module named cart_rules`.
    return (bool(shared) and after[:1] in " '\")") or text.endswith(message)


def restates(text: str, message: str) -> bool:
    """Return whether a line is about the same error as the message, whatever it adds."""
    return (
        message in text
        or text[-_SAME_END_CHARS:] == message[-_SAME_END_CHARS:]
        or adds_nothing_to(text, message)
    )


def opens_alike(text: str, other: str) -> bool:
    """Return whether two lines begin with the same words, as in a list of broken links."""
    words, other_words = (line.split(maxsplit=_SAME_OPENING_WORDS) for line in (text, other))
    return len(words) > _SAME_OPENING_WORDS and words[:-1] == other_words[:-1]


def _without_label(text: str) -> str:
    """Return the text without a leading one-word label, such as `Error: `, or a final full stop."""
    text = text[:_READ_CHARS]
    label, _, rest = text.partition(": ")
    if rest and " " not in label:
        text = rest
    return text.rstrip(". ")
