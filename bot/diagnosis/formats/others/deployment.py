"""Ansible's failed tasks, ansible-lint, and Helm's templates."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import first, frame_of, noise, past, places_in, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_ORIGIN = Pattern(r"^Origin: (?P<path>\S+?):(?P<line>\d{1,9})")
_RESULT_STOP = Pattern(r"$|\.\.\.ignoring|(?:fatal|failed|ok|changed|skipping): \[|(?:TASK|PLAY) ")
_MESSAGE = Pattern(r'"msg": "((?:[^"\\]|\\[^n])+)')
_MESSAGE_LINE = Pattern(r'"?msg"?: ')


@reads(r"^(?:fatal|failed): \[\S.*\].* => ?")
def failed_task(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _RESULT_STOP)
    above = find_back(
        lines, at, lambda line: line.text.startswith(("TASK [", "fatal: ", "failed: ")), 60
    )
    start = above if above is not None and lines[above].text.startswith("TASK") else at
    if text_at(lines, end) == "...ignoring":
        yield noise(lines, start, end + 1)._replace(headline=lines[at])
        return
    headline = first(lines[at:end], _MESSAGE_LINE) or lines[at]
    message = _MESSAGE.search(headline.text)
    yield Block(
        Role.FAILURE,
        headline,
        range(start, end),
        [*lines[start:at][:1], *lines[at:end]],
        tool="ansible",
        frames=places_in(lines[start:at], _ORIGIN),
        message=message[1] if message else None,
    )


@reads(r"^FAILED - RETRYING: ")
def retrying(lines: Lines, at: int) -> Iterator[Block]:
    yield noise(lines, at, at + 1)


_LINTED = Pattern(r"(?P<path>\S+\.ya?ml):(?P<line>\d{1,9})(?::\d+)?(?: Task/Handler: .*)?$")
_LINT_RULE = Pattern(r"[a-z][a-z-]+(?:\[[\w-]+\])?: \S")


@reads(r"^\S+\.ya?ml:\d+(?::\d+)?(?:$| Task/Handler: )")
def ansible_lint(lines: Lines, at: int) -> Iterator[Block]:
    rule = text_at(lines, at - 1)
    if (place := _LINTED.match(lines[at].text)) and _LINT_RULE.match(rule):
        role = Role.WARNING if rule.endswith("(warning)") else Role.FAILURE
        span = range(at - 1, at + 1)
        yield Block(role, lines[at - 1], span, (), "lint", "ansible-lint", frames=[frame_of(place)])


_TEMPLATE = Pattern(r"(?P<path>[^\s(]+/templates/[^\s:]+):(?P<line>\d{1,9})")
_EXECUTING = Pattern(r'executing "|error calling |\S+/templates/\S+:\d')


@reads(r"^(?:Error|templates/\S*): .*\S/templates/\S+:\d")
def helm_template(lines: Lines, at: int) -> Iterator[Block]:
    """Helm 4 spreads the chain over lines, and ends with the reason."""
    last = past(lines, at + 1, _EXECUTING, 30)
    last = last if last > at + 1 and text_at(lines, last) else at
    frames = places_in(lines[at : last + 1], _TEMPLATE)[::-1]
    yield Block(Role.FAILURE, lines[last], range(at, last + 1), (), "config", "helm", frames=frames)


FORMATS = (failed_task, retrying, ansible_lint, helm_template)
