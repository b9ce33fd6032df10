"""git: conflicts, refused pushes, errors that come with an explanation, and commitlint."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import first, past, places_in, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_CONFLICTED = Pattern(r"(?:Merge conflict in |\(\w+/delete\): )(?P<path>\S+)")
_MERGING = Pattern(
    r"CONFLICT \(|Auto-merging |Automatic merge failed|error: (?:could not apply|Failed to merge)"
    r"|hint:|Could not apply |Recorded preimage|Patch failed at"
)


@reads(r"^CONFLICT \(")
def conflict(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _MERGING)
    shown = [line for line in lines[at:end] if not line.text.startswith(("hint:", "Auto-merging"))]
    frames = places_in(shown, _CONFLICTED)
    yield Block(Role.FAILURE, lines[at], range(at, end), shown, tool="git", frames=frames)


_PUSHING = Pattern(r"! \[|error: failed to push|hint:|Done$")
_REMOTE_REASON = Pattern(r"remote: (?:error|fatal|GitLab|ERROR)")


@reads(r"^! \[(?:remote )?rejected\] ")
def refused_push(lines: Lines, at: int) -> Iterator[Block]:
    """The server's own reason comes above the list of references, where it gave one."""
    before = find_back(lines, at, lambda line: not line.text.startswith(("remote:", "To ")), 60)
    start = max(at - 60, 0) if before is None else before + 1
    end = past(lines, at + 1, _PUSHING, 50)
    reason = first(lines[start:at], _REMOTE_REASON)
    shown = [line for line in lines[start:end] if line.text != "remote:"]
    pushed = any(line.text.startswith("error: failed to push") for line in shown)
    yield Block(
        Role.FAILURE if pushed else Role.ERROR,
        reason or lines[at],
        range(start, end),
        shown,
        kind="permission" if "[remote " in lines[at].text else "other",
        tool="git",
    )


_ACCESS_ADVICE = Pattern(r"$|Please make sure you have|and the repository exists")
_ACCESS_REASON = Pattern(
    r"remote: \S|ERROR: |fatal: |ssh: |Host key verif|.*Permission denied|kex_exchange|Connection "
)


@reads(
    r"^fatal: (?:Could not read from remote|unable to access|Authentication failed"
    r"|repository '.*' not)"
)
def unreachable_remote(lines: Lines, at: int) -> Iterator[Block]:
    """These say that the remote could not be used. The line above often says why."""
    above = text_at(lines, at - 1)
    explained = bool(_ACCESS_REASON.match(above)) and above != lines[at].text
    if above.startswith("fatal: ") and "Could not read from" not in lines[at].text:
        explained = False
    end = past(lines, at + 1, _ACCESS_ADVICE, 3)
    start = at - explained
    yield Block(Role.ERROR, lines[start], range(start, end), lines[start : at + 1], tool="git")


_IDENTITY_STOP = Pattern(r"fatal: |(?:Author|Committer) identity unknown")


@reads(r"^(?:Author|Committer) identity unknown$")
def unknown_identity(lines: Lines, at: int) -> Iterator[Block]:
    last = until(lines, at + 1, _IDENTITY_STOP, 15)
    if text_at(lines, last).startswith("fatal: "):
        yield Block(Role.FAILURE, lines[at], range(at, last + 1), kind="config", tool="git")


_OVERWRITE_STOP = Pattern(r"Please (?:commit|move)|Aborting|error: ")
_OVERWRITE_ADVICE = Pattern(r"Please (?:commit|move)|Aborting")


@reads(r"^error: .* files would be (?:overwritten|removed) by")
def would_overwrite(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, until(lines, at + 1, _OVERWRITE_STOP, 100), _OVERWRITE_ADVICE, 2)
    yield Block(Role.FAILURE, lines[at], range(at, end), tool="git")


_LINTED = Pattern(r"✖ +(.+ \[[\w-]+\])$")
_LINTED_STOP = Pattern(r"(?:✖|⚠|✔) +found \d+ problems|⧗")


@reads(r"^⧗ +(?:input:|--- input)")
def commitlint(lines: Lines, at: int) -> Iterator[Block]:
    """The commit's message is echoed first, and may say anything."""
    end = until(lines, at + 1, _LINTED_STOP, 100)
    end += " found " in text_at(lines, end)
    if problem := first(lines[at:end], _LINTED):
        message = problem.text[1:].strip()
        yield Block(
            Role.FAILURE, problem, range(at, end), (), "policy", "commitlint", message=message
        )


FORMATS = (
    conflict,
    refused_push,
    unreachable_remote,
    unknown_identity,
    would_overwrite,
    commitlint,
)
