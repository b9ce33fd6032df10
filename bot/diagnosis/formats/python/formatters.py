"""Checks of layout: black, `ruff format` and isort, and pre-commit, which runs them."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.compiled.snippets import caret_end
from bot.diagnosis.formats.spans import command, filled, number, text_at
from bot.diagnosis.patterns import Pattern

_UNFORMATTED = (
    (Pattern(r"^would reformat (.+)"), ("black",)),
    (Pattern(r"^Would reformat: (.+)"), ("ruff", "format")),
    (Pattern(r"^ERROR: (.+?) Imports are incorrectly sorted"), ("isort",)),
)
_UNPARSED = Pattern(
    r"^error: (?:cannot format (.+?): (?:Cannot parse[^:]*: (\d{1,9}))?"
    r"|(?:cannot parse:|Failed to parse) (\S+\.pyi?):(\d{1,9}))"
)
_BLACK_DIFF = Pattern(r"^--- (\S+\.pyi?)(?::before)?\s+\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_HOOK = Pattern(r"^\S.*\.\.\.(?:\(no files to check\))?(?:Passed|Failed|Skipped)$")
_HOOK_ID = Pattern(r"^(?:- hook id|hookid): (\S+)")
_MODIFIED = ("- files were modified by this hook", "Files were modified by this hook")
_AFTER_HOOKS = ("pre-commit hook(s) made changes", "Process completed with", "All changes made")
_CHANGED_FILE = Pattern(r"^(?:Fixing|reformatted|Rewriting|Sorting) (?:file )?(\S+)$")


@reads(r"^(?:would reformat |Would reformat: |ERROR: .* Imports are incorrectly sorted)")
def unformatted(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    for pattern, words in _UNFORMATTED:
        if found := pattern.match(line.text):
            end = _diff_end(lines, at + 1) if _BLACK_DIFF.match(text_at(lines, at + 1)) else at + 1
            end = end if words == ("isort",) else at + 1  # Only isort prints its diff afterwards.
            yield _needs_formatting(line, range(at, end), lines[at:end], words, found[1])


@reads(r"^--- \S+\.pyi?\s+\d\d\d\d-\d\d-\d\d ")
def black_diff(lines: Lines, at: int) -> Iterator[Block]:
    end = _diff_end(lines, at)
    if text_at(lines, end).startswith("would reformat "):
        path = lines[end].text.removeprefix("would reformat ")
        shown = [*lines[at + 2 : end], lines[end]]
        yield _needs_formatting(lines[end], range(at, end + 1), shown, ("black",), path)


def _needs_formatting(
    line: Line, span: range, diff: Lines, words: tuple[str, ...], path: str
) -> Block:
    changes = [n for n in diff if n.text[:1] in ("+", "-") and n.text[:3] not in ("+++", "---")]
    shown = sorted([line, *changes[:12]], key=lambda one: one.number)
    relative = not path.startswith("/") and ":" not in path
    reproduce = command(*words, "--check", then=path if relative else ".")
    return Block(
        Role.FAILURE, line, span, shown, "lint", words[0], frames=[Frame(path)], reproduce=reproduce
    )


def _diff_end(lines: Lines, header: int) -> int:
    """A diff's lines of context have lost their leading space, so only its neighbours end it."""
    after = (
        "would reformat ",
        "ERROR: ",
        "--- ",
        "Oh no!",
        "All done!",
        "Skipped ",
        "Process comp",
    )
    end = block_end(lines, header + 1, lambda line: line.text.startswith(after))
    if text_at(lines, end).startswith("would reformat "):
        return end
    return 1 + max(at for at in range(header, end) if lines[at].text[:1] in ("+", "-"))


@reads(r"^error: (?:cannot format |cannot parse: |Failed to parse \S+\.pyi?:)")
def unparsed(lines: Lines, at: int) -> Iterator[Block]:
    if found := _UNPARSED.match(lines[at].text):
        end = caret_end(lines, at + 1, 2) or at + 1
        end += text_at(lines, end).startswith(("ParseError", "TokenError"))
        frames = [Frame(found[1] or found[3], number(found[2] or found[4]))]
        tool = "ruff" if "Failed to parse" in lines[at].text else "black"
        yield Block(Role.FAILURE, lines[at], range(at, end), (), "compile", tool, frames=frames)


@reads(r"\.\.\.(?:\(no files to check\))?(?:Passed|Failed|Skipped)$")
def pre_commit_hook(lines: Lines, at: int) -> Iterator[Block]:
    """A hook's verdict. What it printed is left to that tool's format, unless it changed files."""
    line = lines[at]
    if not line.text.endswith("Failed"):
        yield Block(Role.NOISE, line, range(at, at + 1))
        return
    hook = _HOOK_ID.match(text_at(lines, at + 1))
    if not hook:
        return
    head = block_end(lines, at + 2, lambda note: not note.text.startswith("- "), 4)
    end = block_end(
        lines, head, lambda n: n.text.startswith(_AFTER_HOOKS) or _HOOK.match(n.text), 12
    )
    output = filled(lines, head, end)
    changed = [found for note in output if (found := _CHANGED_FILE.match(note.text))]
    modified = bool(changed) or any(n.text.startswith(_MODIFIED) for n in lines[at : head + 2])
    yield Block(
        Role.FAILURE if modified or not output else Role.SUMMARY,
        line,
        range(at, head + 1 + len(changed) if len(changed) == len(output) > 0 else head),
        [*lines[at:head], *output],
        "lint",
        "pre-commit",
        frames=[Frame(found[1]) for found in changed[:1]],
        reproduce=command("pre-commit", "run", "--all-files", then=hook[1]),
    )


FORMATS = (unformatted, black_diff, unparsed, pre_commit_hook)
