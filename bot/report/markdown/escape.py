"""Put scrubbed text into a GitHub comment so that it stays text.

GitHub looks for mentions, references and emoji in the rendered HTML, where a backslash no longer
protects anything. Only code is exempt, so any word that GitHub could act on is set as code.
"""

import html
from collections.abc import Collection, Iterable, Iterator

from bot.diagnosis.patterns import Pattern
from bot.report.view import Phrase, TextPiece, join_phrase

MAX_URL_LENGTH = 700

_GITHUB_ACTS_ON = Pattern(
    r"(?i)[@#$`＠＃]"  # mentions, addresses, issues, mathematics, code
    r"|:[^)\].,;'\"]"  # URLs and emoji
    r"|www\.|(?:^|[^a-z])(?:gh-\d|cve-\d|ghsa-)"
    r"|\b[0-9a-f]{7,40}\b"  # commits
)
_ESCAPES = str.maketrans({char: f"\\{char}" for char in "\\*_[]<>&~|"})
# A start that would make the line a list item or a heading's underline, such as `- ` or `1. `.
_OPENS_BLOCK = Pattern(r"^([-+=])|^\d+([.)])(?: |$)")
_BACKTICKS = Pattern("`+")
# cmark-gfm gives up on code spans delimited by over 80 backticks, and on fences of over 255.
_TOO_MANY_BACKTICKS = Pattern("`{17,}")
_OUR_MARKER = Pattern(r"(?i)<!--(\s*whyred)")
# A Markdown link, `[label](https://…)`, or a bare address that may be in angle brackets.
_LINK = Pattern(r"\[([^\[\]]+)\]\((https?://[^\s()]+)\)|<?(https?://[^\s<>`]*[^\s<>`.,;:!?)])>?")
_WEB_ADDRESS = Pattern(r"^https?://[^/]")


class Markdown:
    """Writes inline GitHub-flavoured Markdown."""

    def text(self, text: str) -> str:
        """Escape a name or a sentence, so that none of it is read as markup."""
        return self._words([(text, False)])

    def hint(self, text: str, links: Collection[str] = ()) -> str:
        """Keep a hint's code spans and its links to these addresses, and no other Markdown."""
        spans = [*_code_spans(text)]
        markup, position = "", 0
        for match in _LINK.finditer(text) if links else ():
            url, start = match[2] or match[3], match.start()
            if url in links and not any(first <= start < last for first, last, _ in spans):
                label = self.hint(match[1]) if match[1] else self.code(url)
                before = self._spaced(text[position:start])
                # After a `!`, a link would be an image.
                if before.endswith("!"):
                    before += " "
                markup += before + self.link(label, url)
                position = match.end()
        return (markup + self._spaced(text[position:])).strip()

    def piece(self, piece: TextPiece) -> str:
        label = self.code(piece.text) if piece.code else self.text(piece.text)
        return self.link(label, piece.url)

    def phrase(self, phrase: Phrase) -> str:
        return join_phrase(phrase, self.piece)

    def code(self, text: str) -> str:
        text = _defused(" ".join(text.split("\t")).strip()) or "…"
        ticks = "`" * (_longest_backticks(text) + 1)
        pad = " " if "`" in text else ""
        return f"{ticks}{pad}{text}{pad}{ticks}"

    def link(self, label: str, url: str) -> str:
        """Link `label`, which is already markup. If the address is unusable, return it unlinked."""
        address = _address(url)
        return f"[{label}]({address})" if address else label

    def _spaced(self, text: str) -> str:
        """Render a part of a hint, and keep a space at either end to separate it from a link."""
        words = self._words(_split_code_spans(text))
        leading = " " if text[:1].isspace() else ""
        trailing = " " if words and text[-1:].isspace() else ""
        return leading + words + trailing

    def _escape(self, text: str) -> str:
        return text.translate(_ESCAPES)

    def _keep_inline(self, markup: str) -> str:
        """Escape the sign at the start of the markup, if it would open a block such as a list."""
        if match := _OPENS_BLOCK.match(markup):
            sign = match.start(1 if match[1] else 2)
            return f"{markup[:sign]}\\{markup[sign:]}"
        return markup

    def _words(self, pieces: Iterable[tuple[str, bool]]) -> str:
        return self._keep_inline(" ".join(map(self._word, _split_words(pieces))))

    def _word(self, pieces: list[tuple[str, bool]]) -> str:
        """Render one word. If GitHub could act on it, all but its outer punctuation is code."""
        if not any(_GITHUB_ACTS_ON.search(text) for text, is_code in pieces if not is_code):
            return "".join(
                self.code(text) if is_code else self._escape(text) for text, is_code in pieces
            )
        word = "".join(text for text, _ in pieces)
        start = len(word) - len(word.lstrip("("))
        end = len(word.rstrip(".,;)"))
        return word[:start] + self.code(word[start:end]) + word[end:]


class SummaryHtml(Markdown):
    """Writes HTML for use within `<summary>`, where GitHub does not read Markdown."""

    def code(self, text: str) -> str:
        return f"<code>{self._escape(text.strip()) or '…'}</code>"

    def link(self, label: str, url: str) -> str:
        address = _address(url)
        return f'<a href="{address}">{label}</a>' if address else label

    def _escape(self, text: str) -> str:
        return html.escape(text, quote=False)

    def _keep_inline(self, markup: str) -> str:
        return markup


class TableCellMarkdown(Markdown):
    """Writes Markdown for a table's cell, where a bar ends the cell even within code."""

    def code(self, text: str) -> str:
        return super().code(text).replace("|", "\\|")


MARKDOWN = Markdown()
CELL = TableCellMarkdown()
HTML = SummaryHtml()


def fenced(lines: Iterable[str], language: str = "text") -> str:
    """Return the lines as a code block, or nothing if they are all blank."""
    text = _defused("\n".join(lines))
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}" if text.strip() else ""


def verbatim(text: str, language: str) -> str:
    """Return a code block that holds exactly `text`, which must be whole lines from a patch."""
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}{fence}"


def folded(summary: str, body: str) -> str:
    """Return a `<details>` fold. `summary` is HTML and `body` is Markdown."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _defused(text: str) -> str:
    """Break up what is unsafe even in code: long runs of backticks, and whyred's own markers."""
    if "``" in text:
        text = _TOO_MANY_BACKTICKS.sub(lambda _: "`" * 16 + "…", text)
    return _OUR_MARKER.sub(lambda match: f"<!- -{match[1]}", text) if "<!--" in text else text


def _longest_backticks(text: str) -> int:
    return max((len(run[0]) for run in _BACKTICKS.finditer(text)), default=0) if "`" in text else 0


def _address(url: str) -> str:
    """Return the URL quoted for a link, or nothing if it is too long or is not a web address."""
    from urllib.parse import quote  # It loads slowly, and a saved log's report has few links.

    address = quote(url, safe="%/:#?=&@+,", errors="replace")
    return address if len(address) <= MAX_URL_LENGTH and _WEB_ADDRESS.match(address) else ""


def _code_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield each code span's start, end and content. It ends at an equal run of backticks."""
    runs = [(run.start(), run.end()) for run in _BACKTICKS.finditer(text)]
    position = 0
    for index, (start, end) in enumerate(runs):
        if start < position:
            continue
        closing = next((run for run in runs[index + 1 :] if run[1] - run[0] == end - start), None)
        if closing:
            yield start, closing[1], text[end : closing[0]]
            position = closing[1]


def _split_code_spans(text: str) -> Iterator[tuple[str, bool]]:
    """Split the text at its code spans, and yield each piece with whether it is code."""
    position = 0
    for start, end, code in _code_spans(text):
        yield text[position:start], False
        yield code, True
        position = end
    yield text[position:], False


def _split_words(pieces: Iterable[tuple[str, bool]]) -> list[list[tuple[str, bool]]]:
    """Regroup pieces at the white space outside code."""
    words: list[list[tuple[str, bool]]] = [[]]
    for text, is_code in pieces:
        if is_code:
            words[-1].append((text, True))
            continue
        for position, part in enumerate(text.split()):
            if position or text[0].isspace():
                words.append([])
            words[-1].append((part, False))
        if text[-1:].isspace():
            words.append([])
    return [word for word in words if word]
