"""Make a patch from a file's bytes and the lines that are to change."""

from collections.abc import Mapping, Sequence
from difflib import unified_diff

from bot.diagnosis.repository.snapshot import Snapshot

_BYTE_ORDER_MARK = "\ufeff"


def patch_for(snapshot: Snapshot, path: str, edits: Mapping[int, Sequence[str]]) -> str | None:
    """Return a patch that replaces lines of a file, or None if no exact patch can be made.

    `edits` maps a line's number to the lines that replace it, without their line ends. The file
    keeps its line ends and its byte order mark. The patch's lines must be UTF-8.
    """
    content = snapshot.content(path)
    # git quotes a path with unusual characters in its own way, so such a file gets no patch.
    if not content or not snapshot.text(path) or not path.isprintable() or set(path) & set('"\\'):
        return None
    *terminated_lines, unterminated_line = content.decode(errors="surrogateescape").split("\n")
    old = [f"{line}\n" for line in terminated_lines]
    if unterminated_line:
        old.append(f"{unterminated_line}\n")
    new: list[str] = []
    for number, line in enumerate(old, 1):
        end = "\r\n" if line.endswith("\r\n") else "\n"
        new += [text + end for text in edits[number]] if number in edits else [line]
    if new and 1 in edits and old[0].startswith(_BYTE_ORDER_MARK):
        new[0] = _BYTE_ORDER_MARK + new[0]
    if unterminated_line:
        for side in filter(None, (old, new)):
            side[-1] += "\\ No newline at end of file\n"
    patch = "".join(unified_diff(old, new, f"a/{path}", f"b/{path}"))
    # Where the file is not UTF-8, the lines that were edited were read in another encoding.
    is_exact = "\0" not in patch and patch.encode(errors="replace").decode() == patch
    return patch if patch and is_exact else None
