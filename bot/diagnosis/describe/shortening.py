"""Shorten a message or a log line. Paths are shortened first, and the reason is kept the longest.

All shortening goes through this module. The text must already be redacted, because no redaction
pattern recognises half of a secret.
"""

from collections.abc import Callable
from functools import partial
from itertools import islice, pairwise, zip_longest

from bot.diagnosis.patterns import Match, Pattern

_CHARS_READ_PER_END = 2_000
"""Of a very long line, only this many characters at each end are read."""
_LONG_WORD_CHARS = 48
_DIGEST_SHOWN = 10
_FILLER_SHOWN = 4
_EQUAL_SHOWN = 16
_MIN_WIDTH_FOR_TWO_PARTS = 60

_WORD = Pattern(r"""[^\s"'`‘’()<>\[\]{},;=]{24,}""")
_DIGEST = Pattern(r"[0-9a-f]{32,}")
_FILLER = Pattern(r"  {3,}|\.{9,}|-{9,}|={9,}|_{9,}|─{9,}|\^{9,}|~{9,}")
_VALUE_LABEL = Pattern(
    r"""(?i)\b(?:expected|received|actual|got|want|left|right|but was) *[:=] *[<"'`]*"""
)
_LOG_PREFIX = Pattern(
    r"^(?:\[[^\]]*\]:? +|\d{4}-\d\d-\d\d[ T][\d:.,]+Z? +|(?:ERROR|FATAL|WARN(?:ING)?):? +){3,}"
)
"""Matches three or more log prefixes. One or two may be a rule's code or a test's name."""
_ADDRESS = Pattern(r"[a-z+]+://[^/]+")
_PACKAGE_FOLDERS = ("node_modules", "site-packages")
_VERSIONED = Pattern(r"[A-Za-z][\w.-]*[-@]v?\d+\.\d+\.\d")
_QUALIFIED_NAME = Pattern(r"(?:[a-z]\w*\.){2,}([A-Z][\w.#$]*:?)$")
_LIST = Pattern(r"((?:[^\s,]+(?: [^\s,]+)?, ){2})(?:[^\s,]+(?: [^\s,]+){0,3}, ){3,}")
"""Matches a list of at least five items, and captures the first two."""
_SENTENCE_END = Pattern(r"[^\s.][.!?] +[A-Z(`]")
_ADVICE = Pattern(
    r"[.!] +\(?(?:See|Please|Learn|Read|Visit|Refer|Try|Consider|For (?:more|further|details|help)"
    r"|If (?:you|this)|You (?:can|may))\b"
)
_ROOT_CAUSE_WORDS = (
    r"because|due to|caused by|reason:|root cause|nested exception|not found|no such|no space"
    r"|denied|refused|forbidden|unauthorized|timed out|exceeded|but (?:was|got|wanted|found)"
    r"|(?:status(?:_?code)?|code|http)\W{1,3}[45]\d\d"
    r"|[45]\d\d (?:bad|internal|service|too many|gateway)"
)
_ROOT_CAUSE = Pattern(rf"(?i)\b(?:{_ROOT_CAUSE_WORDS})\b")
"""Matches a reason that may be the cause of a reason earlier in the message."""
_REASON = Pattern(
    rf"(?i)\b(?:{_ROOT_CAUSE_WORDS}|cannot|can't|could not|unable to|(?:does|is|are|was|were) not"
    r"|(?:un)?expected|incompatible|invalid|missing|unknown|undefined|undeclared|unsupported)\b"
)
_ALARM = Pattern(r"(?i)error|fail|fatal")


def shortened(text: str, width: int) -> str:
    """Return the text in at most `width` characters.

    Each step loses more than the one before, so it is taken only if the text is still too long.
    """
    if len(text) <= width or width < _MIN_WIDTH_FOR_TWO_PARTS // 2:
        return cut(text, width)
    if len(text) > 2 * _CHARS_READ_PER_END:
        text = _readable_part(text)
    with_package = partial(_without_folders, kept=2, with_package=True)
    steps: tuple[Callable[[str], str], ...] = (
        _without_common_prefix,
        _with_shorter_filler,
        _without_log_prefix,
        partial(_with_shorter_words, width=width, shorten=with_package),
        partial(_with_shorter_words, width=width, shorten=partial(_without_folders, kept=2)),
        partial(_with_shorter_words, width=width, shorten=partial(_without_folders, kept=1)),
        partial(_with_shorter_words, width=width, shorten=_without_middle),
        partial(_with_shorter_parts, width=width),
        _without_advice,
        _with_shorter_lists,
    )
    for step in steps:
        if len(text := step(text)) <= width:
            return text
    return _opening_and_reason(text, width)


def cut(text: str, width: int) -> str:
    """Return the text's start in at most `width` characters, cut at a space if one is near."""
    if len(text) <= width:
        return text
    space = text.rfind(" ", width * 4 // 5, width)
    end = space if space > 0 else width - 1
    return text[:end].rstrip() + "…"


def around_difference(left: str, right: str, width: int) -> tuple[str, str] | None:
    """Return both texts from just before their first difference.

    Return None unless they share a long prefix.
    """
    pairs = enumerate(zip_longest(left, right))
    common_length = next(
        (index for index, (left_char, right_char) in pairs if left_char != right_char), 0
    )
    if common_length <= 2 * _EQUAL_SHOWN:
        return None
    start = common_length - _EQUAL_SHOWN
    return f"…{cut(left[start:], width - 1)}", f"…{cut(right[start:], width - 1)}"


def _readable_part(text: str) -> str:
    """Return both ends of a very long line, and the first reason between them."""
    middle = text[_CHARS_READ_PER_END:-_CHARS_READ_PER_END][: 10 * _CHARS_READ_PER_END]
    parts = [text[:_CHARS_READ_PER_END], text[-_CHARS_READ_PER_END:]]
    if reason := _REASON.search(middle):
        parts.insert(1, middle[max(reason.start() - 100, 0) : reason.end() + 300])
    return "…".join(part.strip() for part in parts)


def _without_log_prefix(text: str) -> str:
    return _LOG_PREFIX.sub("… ", text)


def _without_common_prefix(text: str) -> str:
    """Where the text compares two long values, keep only the parts around their difference."""
    for first, second in pairwise(islice(_VALUE_LABEL.finditer(text), 4)):
        values = text[first.end() : second.start()].rstrip(), text[second.end() :]
        if parts := around_difference(*values, 3 * _EQUAL_SHOWN):
            return f"{text[: first.end()]}{parts[0]} {second[0]}{parts[1]}"
    return text


def _with_shorter_filler(text: str) -> str:
    """Shorten long runs of spaces, dots, dashes and similar characters."""

    def shorten(run: Match) -> str:
        length = 2 if run[0][0] == " " else _FILLER_SHOWN
        return str(run[0][:length])

    return _FILLER.sub(shorten, text)


def _with_shorter_words(text: str, width: int, shorten: Callable[[str], str]) -> str:
    """Apply `shorten` to long words until the text fits, the biggest saving first.

    Words that would then look the same are left alone, because the message may compare them.
    """
    short_form_of = {match[0]: shorten(match[0]) for match in _WORD.finditer(text)}
    short_forms = list(short_form_of.values())
    for word in sorted(short_form_of, key=lambda word: len(short_form_of[word]) - len(word)):
        short_form = short_form_of[word]
        if len(text) > width and len(short_form) < len(word) and short_forms.count(short_form) == 1:
            text = text.replace(word, short_form)
    return text


def _without_folders(word: str, kept: int, *, with_package: bool = False) -> str:
    """Return the last `kept` parts of a path. A URL also keeps its host."""
    word = _DIGEST.sub(lambda digest: digest[0][:_DIGEST_SHOWN] + "…", word)
    slash = "\\" if word.count("\\") > word.count("/") else "/"
    host = address[0] + "/" if (address := _ADDRESS.match(word)) else ""
    parts = word[len(host) :].split(slash)
    # What follows the last slash does not count as a part if it is empty or only a full stop.
    if len(parts[-1]) < 2:
        kept += 1
    # A path without a host is left whole if it would lose only one part.
    max_whole_parts = kept if host else kept + 1
    if len(parts) <= max_whole_parts:
        return word
    package = _package_among(parts[:-kept]) if with_package else []
    return host + slash.join(["…", *package, *parts[-kept:]])


def _package_among(folders: list[str]) -> list[str]:
    """Return the folders that name the installed package which a path lies in.

    The package tells the reader more than the file's name does.
    """
    below_packages = (i + 1 for i, folder in enumerate(folders) if folder in _PACKAGE_FOLDERS)
    versioned = (i for i, folder in enumerate(folders) if _VERSIONED.match(folder))
    start = max([*below_packages, *versioned], default=len(folders))
    is_scoped = start < len(folders) and folders[start].startswith("@")
    end = start + 2 if is_scoped else start + 1
    package = folders[start:end]
    if end < len(folders):
        package.append("…")
    return package


def _without_middle(word: str) -> str:
    half = _LONG_WORD_CHARS // 2
    # Some writing systems put no spaces between words, so a non-ASCII word may be a sentence.
    if len(word) <= _LONG_WORD_CHARS or not word.replace("…", "").isascii():
        return word
    if name := _QUALIFIED_NAME.match(word):
        return f"…{name[1]}"
    return f"{word[:half].rstrip('…')}…{word[-half:].lstrip('…')}"


def _with_shorter_parts(text: str, width: int) -> str:
    """Shorten both halves of a message that was joined from two parts, or that was cut before."""
    for separator in (" → ", " … "):
        first, has_separator, last = text.partition(separator)
        if has_separator and width >= _MIN_WIDTH_FOR_TWO_PARTS and not first.endswith(","):
            room = width - len(separator)
            first = shortened(first, max(room // 2, room - len(last)))
            return first.removesuffix(" …") + separator + shortened(last, room - len(first))
    return text


def _without_advice(text: str) -> str:
    """Drop closing advice such as "See the docs", if the text before it gives a reason."""
    advice = _ADVICE.search(text)
    if not advice or not _REASON.search(text[: advice.start()]):
        return text
    return f"{text[: advice.start() + 1]} …"


def _with_shorter_lists(text: str) -> str:
    return _LIST.sub(lambda items: items[0] if _REASON.search(items[0]) else f"{items[1]}… ", text)


def _opening_and_reason(text: str, width: int) -> str:
    """Return the text's opening if that holds the reason.

    Otherwise return a shorter opening, followed by the reason or by the end of the text.
    """
    ends = [match.start() + 2 for match in _SENTENCE_END.finditer(text[: width - 1])]
    sentences = text[: ends[-1]] if ends and ends[-1] >= width // 3 else ""
    opening = sentences or cut(text, width)
    opening_has_reason = _REASON.search(opening)
    if opening_has_reason:
        reasons = [] if sentences else list(_ROOT_CAUSE.finditer(text))
    else:
        reasons = list(_REASON.finditer(text)) or list(_ALARM.finditer(text))[:1]
    # In a chain of reasons the last is the root cause, and the words before it name its subject.
    reason_start = reasons[-1].start() if reasons else 0
    # An opening that is cut mid-sentence would also cut off a reason that begins near its end.
    last_safe_start = len(opening) if sentences else len(opening) - width // 3
    if reason_start > last_safe_start:
        return _opening_and_later_part(text, width, width * 2 // 5, reason_start)
    if sentences:
        return f"{sentences} …"
    if opening_has_reason:
        return opening
    return _opening_and_later_part(text, width, width * 3 // 5, len(text))


def _opening_and_later_part(text: str, width: int, opening_chars: int, position: int) -> str:
    """Return the text's first `opening_chars` characters, and the words around `position`."""
    head = cut(text, opening_chars).removesuffix("…")
    room = width - len(head) - len(" … ")
    start = len(text) - room if len(text) - room <= position else position - room // 3
    if start <= len(head) + len(" … "):
        return cut(text, width)
    space = text.find(" ", start - 1, min(start + room // 4, position))
    if space > 0:
        start = space + 1
    return f"{head} … {cut(text[start:].lstrip('… /'), room)}"
