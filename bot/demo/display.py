"""Show on a terminal the comment and the check runs that the stand-in GitHub received."""

import html
from collections.abc import Iterator

from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from bot.demo.replay import ReplayResult
from bot.diagnosis.patterns import Pattern
from bot.report.markdown.escape import MARKDOWN
from bot.report.text import counted

_PIPE_WIDTH = 120
_SUMMARY = Pattern(r"^<details><summary>(.*)</summary>$")
_SUMMARY_PIECE = Pattern(r"<code>([^<]*)</code>|<[^>]*>|([^<]+)")
_SMALL_PRINT = Pattern(r"^<sub>(.*)</sub>$")


def print_replay_result(result: ReplayResult) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    console.rule("The comment on the pull request", align="left", style="dim")
    if result.comment is None:
        console.print("There is none: no job failed.")
    else:
        text = "\n".join(_without_html(result.comment))
        console.print(Markdown(text, code_theme="ansi_dark"))
    console.print()
    count = counted(len(result.annotations), "annotation")
    console.rule(f"The check run, with {count}", align="left", style="dim")
    for title in result.check_titles:
        console.print(Text(title), soft_wrap=True)
    for annotation in result.annotations:
        place = f"{annotation['path']}:{annotation['start_line']}"
        console.print(
            Text.assemble("\n", (place, "cyan"), "  ", (annotation.get("title", ""), "bold"))
        )
        console.print(Text(annotation["message"]), soft_wrap=True)


def _without_html(comment: str) -> Iterator[str]:
    """Yield the comment's lines, with its folded parts opened and its small print as plain text.

    rich drops HTML, so their text would otherwise be lost.
    """
    fence = ""
    for line in comment.split("\n"):
        if fence:
            if line == fence:
                fence = ""
            yield line
        elif line.startswith("```") and line.lstrip("`") in ("text", "diff"):
            fence = line.removesuffix(line.lstrip("`"))
            yield line
        elif summary := _SUMMARY.match(line):
            yield " ".join(["▾", *map(str.strip, _summary_pieces(summary[1]))])
        elif small_print := _SMALL_PRINT.match(line):
            yield small_print[1]
        elif line != "</details>" and not line.startswith("<!--"):
            yield line


def _summary_pieces(summary: str) -> Iterator[str]:
    """Yield the code and the text in a `<summary>` element as Markdown, without other tags."""
    for piece in _SUMMARY_PIECE.finditer(summary):
        if piece[1]:
            yield MARKDOWN.code(html.unescape(piece[1]))
        elif piece[2]:
            yield MARKDOWN.text(html.unescape(piece[2]))
