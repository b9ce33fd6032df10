"""JavaScript actions that fail in GitHub's API: Octokit's dump of the request, GraphQL's errors."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.others.reading import capture, past
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern

_DUMP = Pattern(
    r"at \S|[\w'-]+: |[\]}],?$|[{\[] ?|\[(?:Object|Symbol)|Unhandled error: |Error: Unhandled"
)
_TELLING = Pattern(r"(?:status|method|url|'x-accepted-github-permissions'): ")
_STATUS = Pattern(r"status: '?(\d{3})")
_KINDS: dict[str | None, Kind] = {"401": "permission", "403": "permission", "429": "network"}


@reads(r"^(?:RequestError \[HttpError\]|Unhandled error: HttpError): ")
def http_error(lines: Lines, at: int) -> Iterator[Block]:
    """The runner's line about the error lands anywhere in the dump, as they use two streams."""
    end = block_end(lines, at + 1, _is_foreign, 200)
    dump = lines[at:end]
    telling = {line.text: line for line in dump[::-1] if _TELLING.match(line.text)}
    unhandled = any("Unhandled error: " in line.text for line in dump)
    yield Block(
        Role.FAILURE if unhandled else Role.ERROR,
        lines[at],
        range(at, end),
        [lines[at], *sorted(telling.values(), key=lambda line: line.number)],
        kind=_KINDS.get(capture(dump, _STATUS), "other"),
        tool="octokit",
    )


def _is_foreign(line: Line) -> bool:
    return not _DUMP.match(line.text) or (line.marked and "Unhandled error: " not in line.text)


_LISTED = Pattern(r"- ")


@reads(r"Request failed due to following response errors:$")
def graphql_errors(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _LISTED, 20)
    if end > at + 1:
        yield Block(
            Role.FAILURE if lines[at].marked else Role.ERROR,
            lines[at + 1],
            range(at, end),
            tool="octokit",
            message=lines[at + 1].text[2:],
        )


FORMATS = (http_error, graphql_errors)
