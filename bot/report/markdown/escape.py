"""Put scrubbed text into a GitHub comment so that it stays text.

GitHub looks for mentions, references and emoji in the rendered HTML, where a backslash no longer
protects anything. Only code is exempt, so any word that GitHub could act on is set as code.
"""

import html
from collections.abc import Collection, Iterable, Iterator

from bot.diagnosis.patterns import Pattern
from bot.report.view import Phrase, Piece, joined

MAX_URL_LENGTH = 700

_LIVE = Pattern(
    r"(?i)[@#$`＠＃]"  # mentions, addresses, issues, mathematics, code
    r"|:[^)\].,;'\"]"  # URLs and emoji
    r"|www\.|(?:^|[^a-z])(?:gh-\d|cve-\d|ghsa-)"
    r"|\b[0-9a-f]{7,40}\b"  # commits
)
_SYNTAX = str.maketrans({char: f"\\{char}" for char in "\\*_[]<>&~|"})
_OPENS_BLOCK = Pattern(r"^([-+=])|^\d+([.)])(?: |$)")
_BACKTICKS = Pattern("`+")
# cmark-gfm gives up on code spans delimited by over 80 backticks, and on fences of over 255.
_TOO_MANY_BACKTICKS = Pattern("`{17,}")
_OUR_MARKER = Pattern(r"(?i)<!--(\s*whyred)")
_LINK = Pattern(r"\[([^\[\]]+)\]\((https?://[^\s()]+)\)|<?(https?://[^\s<>`]*[^\s<>`.,;:!?)])>?")
_WEB_ADDRESS = Pattern(r"^https?://[^/]")


class Markdown:
    """Inline GitHub-flavoured Markdown."""

    def text(self, text: str) -> str:
        """A name or a sentence, in which nothing is markup."""
        return self._words([(text, False)])

    def hint(self, text: str, links: Collection[str] = ()) -> str:
        """Keep a hint's code spans and its links to these addresses, and no other Markdown."""
        spans = [*_code_spans(text)]
        markup, done = "", 0
        for found in _LINK.finditer(text) if links else ():
            url, start = found[2] or found[3], found.start()
            if url in links and not any(first <= start < last for first, last, _ in spans):
                label = self.hint(found[1]) if found[1] else self.code(url)
                before = self._spaced(text[done:start])
                # After a `!`, a link would be an image.
                markup += before + " " * before.endswith("!") + self.link(label, url)
                done = found.end()
        return (markup + self._spaced(text[done:])).strip()

    def piece(self, piece: Piece) -> str:
        label = self.code(piece.text) if piece.code else self.text(piece.text)
        return self.link(label, piece.url)

    def phrase(self, phrase: Phrase) -> str:
        return joined(phrase, self.piece)

    def code(self, text: str) -> str:
        text = _defused(" ".join(text.split("\t")).strip()) or "…"
        ticks = "`" * (_longest_backticks(text) + 1)
        pad = " " if "`" in text else ""
        return f"{ticks}{pad}{text}{pad}{ticks}"

    def link(self, label: str, url: str) -> str:
        """`label` is markup already. Without a usable address it stands alone."""
        address = _address(url)
        return f"[{label}]({address})" if address else label

    def _spaced(self, text: str) -> str:
        """A part of a hint, with the space that parts it from a link at either end."""
        words = self._words(_split_code_spans(text))
        return " " * text[:1].isspace() + words + " " * bool(words and text[-1:].isspace())

    def _escape(self, text: str) -> str:
        return text.translate(_SYNTAX)

    def _keep_inline(self, markup: str) -> str:
        if found := _OPENS_BLOCK.match(markup):
            sign = found.start(1 if found[1] else 2)
            return f"{markup[:sign]}\\{markup[sign:]}"
        return markup

    def _words(self, pieces: Iterable[tuple[str, bool]]) -> str:
        return self._keep_inline(" ".join(map(self._word, _split_words(pieces))))

    def _word(self, pieces: list[tuple[str, bool]]) -> str:
        if not any(_LIVE.search(text) for text, is_code in pieces if not is_code):
            return "".join(self.code(t) if is_code else self._escape(t) for t, is_code in pieces)
        word = "".join(text for text, _ in pieces)
        start = len(word) - len(word.lstrip("("))
        end = len(word.rstrip(".,;)"))
        return word[:start] + self.code(word[start:end]) + word[end:]


class Html(Markdown):
    """The same within `<summary>`, where Markdown is not read."""

    def code(self, text: str) -> str:
        return f"<code>{self._escape(text.strip()) or '…'}</code>"

    def link(self, label: str, url: str) -> str:
        address = _address(url)
        return f'<a href="{address}">{label}</a>' if address else label

    def _escape(self, text: str) -> str:
        return html.escape(text, quote=False)

    def _keep_inline(self, markup: str) -> str:
        return markup


class Cell(Markdown):
    """The same within a table, where a bar ends the cell even in code."""

    def code(self, text: str) -> str:
        return super().code(text).replace("|", "\\|")


MARKDOWN = Markdown()
CELL = Cell()
HTML = Html()


def fenced(lines: Iterable[str], language: str = "text") -> str:
    text = _defused("\n".join(lines))
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}" if text.strip() else ""


def verbatim(text: str, language: str) -> str:
    """A block that gives back exactly `text`, which is whole lines from a patch."""
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}{fence}"


def folded(summary: str, body: str) -> str:
    """`summary` is HTML and `body` is Markdown."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _defused(text: str) -> str:
    if "``" in text:
        text = _TOO_MANY_BACKTICKS.sub(lambda _: "`" * 16 + "…", text)
    return _OUR_MARKER.sub(lambda found: f"<!- -{found[1]}", text) if "<!--" in text else text


def _longest_backticks(text: str) -> int:
    return max((len(run[0]) for run in _BACKTICKS.finditer(text)), default=0) if "`" in text else 0


def _address(url: str) -> str:
    from urllib.parse import quote  # It loads slowly, and a saved log's report has few links.

    address = quote(url, safe="%/:#?=&@+,", errors="replace")
    return address if len(address) <= MAX_URL_LENGTH and _WEB_ADDRESS.match(address) else ""


def _code_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and content of each. A span ends at a run of backticks of equal length."""
    runs = [(run.start(), run.end()) for run in _BACKTICKS.finditer(text)]
    done = 0
    for index, (start, end) in enumerate(runs):
        if start < done:
            continue
        closing = next((run for run in runs[index + 1 :] if run[1] - run[0] == end - start), None)
        if closing:
            yield start, closing[1], text[end : closing[0]]
            done = closing[1]


def _split_code_spans(text: str) -> Iterator[tuple[str, bool]]:
    """Pieces of `text`, each with whether it is code."""
    done = 0
    for start, end, code in _code_spans(text):
        yield text[done:start], False
        yield code, True
        done = end
    yield text[done:], False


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
