"""The files that a message says are missing, and the commands that might have made them."""

from posixpath import dirname

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.tree import Tree

MAX_MESSAGE_CHARS = 2_000

_SAYS_MISSING = Pattern(
    r"(?i)no such file|ENOENT|not found|(?:can't|cannot|could not|couldn't|unable to) (?:find|open)"
    r"|does(?: not|n't) (?:exist|contain)|failed to read|No \S+ (?:were )?found|no POM|no makefile"
    r"|No rule to make target|did not match any file"
)
_PATH = Pattern(r"[\w.-]+(?:/[\w.-]+)*")
_BUILDS = Pattern(r"(?i)\b(?:build|assemble\w*|package|compile|generate|tsc|download-artifact)\b")
_OUTPUT = Pattern(r"(?:^|/)(?:dist|build|out|target|public)/")


def possibly_missing_paths(message: str) -> list[str]:
    """Return the words that could be paths, if the message says that something is missing."""
    words = _PATH.finditer(message[:MAX_MESSAGE_CHARS]) if _SAYS_MISSING.search(message) else ()
    return [word[0].rstrip(".") for word in words]


class MissingFiles:
    """The paths that a message may report as missing, and that the repository does not have."""

    def __init__(self, message: str, tree: Tree) -> None:
        paths = [word for word in possibly_missing_paths(message) if "/" in word or "." in word]
        paths = [path for path in paths if not tree.has(path)]
        self._names = {*paths, *map(dirname, paths)}
        self._has_output = any(map(_OUTPUT.search, paths))

    def may_come_from(self, command: str) -> bool:
        """Whether the command names a missing path or its folder, or may build missing output."""
        is_named = not self._names.isdisjoint(command.split())
        return is_named or (self._has_output and bool(_BUILDS.search(command)))
