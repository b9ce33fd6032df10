"""Show on a terminal what arrived at the stand-in."""

import html
from collections.abc import Iterator

from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from bot.demo.replay import Arrived
from bot.diagnosis.patterns import Pattern
from bot.report.markdown.escape import MARKDOWN
from bot.report.text import counted

_PIPE_WIDTH = 120
_SUMMARY = Pattern(r"^<details><summary>(.*)</summary>$")
_SUMMARY_PIECE = Pattern(r"<code>([^<]*)</code>|<[^>]*>|([^<]+)")
_SMALL_PRINT = Pattern(r"^<sub>(.*)</sub>$")


def show(arrived: Arrived) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    console.rule("The comment on the pull request", align="left", style="dim")
    if arrived.comment is None:
        console.print("There is none: no job failed.")
    else:
        text = "\n".join(_without_html(arrived.comment))
        console.print(Markdown(text, code_theme="ansi_dark"))
    console.print()
    count = counted(len(arrived.annotations), "annotation")
    console.rule(f"The check run, with {count}", align="left", style="dim")
    for title in arrived.check_titles:
        console.print(Text(title), soft_wrap=True)
    for note in arrived.annotations:
        place = f"{note['path']}:{note['start_line']}"
        console.print(Text.assemble("\n", (place, "cyan"), "  ", (note.get("title", ""), "bold")))
        console.print(Text(note["message"]), soft_wrap=True)


def _without_html(comment: str) -> Iterator[str]:
    """rich drops HTML, so the folded parts are opened and the small print is set as text."""
    fence = ""
    for line in comment.split("\n"):
        if fence:
            fence = "" if line == fence else fence
            yield line
        elif line.startswith("```") and line.lstrip("`") in ("text", "diff"):
            fence = line.removesuffix(line.lstrip("`"))
            yield line
        elif summary := _SUMMARY.match(line):
            yield " ".join(["▾", *map(str.strip, _summary_pieces(summary[1]))])
        elif small := _SMALL_PRINT.match(line):
            yield small[1]
        elif line != "</details>" and not line.startswith("<!--"):
            yield line


def _summary_pieces(summary: str) -> Iterator[str]:
    for piece in _SUMMARY_PIECE.finditer(summary):
        if piece[1]:
            yield MARKDOWN.code(html.unescape(piece[1]))
        elif piece[2]:
            yield MARKDOWN.text(html.unescape(piece[2]))
