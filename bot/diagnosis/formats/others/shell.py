"""Shell scripts: the errors of bash, dash and zsh, ShellCheck, and Windows' cmd."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import diagnostic, frame_of, noise, past, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_SAID = Pattern(
    r"(?P<path>(?:[A-Z]:)?[^\s:]+): (?:(?:eval|-c): )?(?:line )?(?P<line>\d{1,9}): +(?P<message>.+)"
)
_FATAL = Pattern(
    r"(?i)syntax error|unexpected EOF|.*"
    r"(?:unbound variable|parameter (?:null or )?not set|bad substitution)"
)
_HARMLESS = Pattern(r"warning: |\d+ Terminated|kill: |.*write error: Broken pipe")
_SCRIPT = Pattern(r".*(?:\.(?:\w*sh|bats)|[/\\]\.?[^./\\]+)$|(?:ba)?sh$|environment$")
_NOT_THE_USERS = ("/_temp/", "\\_temp\\", "/.travis/", "/bin/sh", "/bin/bash", "/bin/dash")


@reads(r"^\S+: (?:eval: |-c: )?line \d+: |^\S*sh: \d+: ")
def script_error(lines: Lines, at: int) -> Iterator[Block]:
    """A failed command ends the script only under `set -e`; bad syntax always does."""
    if not (found := _SAID.match(lines[at].text)):
        return
    path, message = found["path"], found["message"]
    if not _SCRIPT.match(path):
        return
    quoted = text_at(lines, at + 1).startswith(lines[at].text[: -len(message)] + "`")
    inline = path in ("sh", "bash", "environment") or any(part in path for part in _NOT_THE_USERS)
    fatal = _FATAL.match(message)
    yield Block(
        Role.FAILURE if fatal else Role.WARNING if _HARMLESS.match(message) else Role.ERROR,
        lines[at],
        range(at, at + 1 + quoted),
        tool="shell",
        frames=() if inline else [frame_of(found)],
        message=message,
    )


_CHECKED = Pattern(r"In (?P<path>.+) line (?P<line>\d{1,9}):$")
_REMARK = Pattern(r"\^-*\^? (SC\d+.*)")
_SUGGESTION_STOP = Pattern(r"$|In .+ line \d+:$")


@reads(r"^In .+ line \d+:$")
def shellcheck(lines: Lines, at: int) -> Iterator[Block]:
    """Any remark fails ShellCheck, whatever its severity."""
    place = _CHECKED.match(lines[at].text)
    end = last = past(lines, at + 2, _REMARK, 50)
    if not place or last <= at + 2:
        return
    if text_at(lines, last + 1).startswith("Did you mean:"):
        end = until(lines, last + 2, _SUGGESTION_STOP, 10)
    for n in range(at + 2, last):
        yield Block(
            Role.FAILURE,
            lines[n],
            range(at if n == at + 2 else n, end if n == last - 1 else n + 1),
            lines[at:end],
            kind="lint",
            tool="shellcheck",
            frames=[frame_of(place)],
            message=lines[n].text.partition(" ")[2],
            reproduce=("shellcheck", "--", place["path"]),
        )


@reads(r"^https://www\.shellcheck\.net/wiki/")
def shellcheck_links(lines: Lines, at: int) -> Iterator[Block]:
    yield noise(lines, at, at + 1)


shellcheck_gcc = diagnostic(
    r" \[SC\d+\]$",
    r"(?P<path>[^:]+):(?P<line>\d{1,9}):\d+: \w+: (?P<message>.+)",
    "shellcheck",
)
cmd_unknown_command = diagnostic(
    r"^'.*' is not recognized as an internal",
    r"'",
    "cmd",
    "config",
    Role.ERROR,
    detail=r"operable program or batch file",
)

FORMATS = (script_error, shellcheck, shellcheck_links, shellcheck_gcc, cmd_unknown_command)
