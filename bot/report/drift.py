"""Carry a line number from the merge commit that was tested to the pull request's head."""

from bot.diagnosis.patterns import Pattern

_HUNK = Pattern(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


def line_in_head(patch: str | None, line: int) -> int | None:
    """`patch` is one file's unified diff from the head to the tested commit.

    It is empty for an unchanged file, and None when GitHub found it too large to give. The answer
    is None then, and also for a line that the head does not have.
    """
    if patch is None:
        return None
    old = new = 1
    in_hunk = False
    for row in patch.encode(errors="replace").decode().removesuffix("\n").split("\n"):
        if hunk := _HUNK.match(row) if row.startswith("@@") else None:
            # An empty side is numbered by the line before it.
            starts = int(hunk[1]) + (hunk[2] == "0"), int(hunk[3]) + (hunk[4] == "0")
            if line < starts[1]:
                break
            old, new = starts
            in_hunk = True
        elif not in_hunk or row.startswith("\\"):
            continue
        elif row.startswith("-"):
            old += 1
        elif new == line:
            return None if row.startswith("+") else old
        else:
            old += not row.startswith("+")
            new += 1
    return line + old - new
