"""Print nothing that the Actions runner would obey, since a workflow may run this command.

The runner reads both of a step's streams. It takes `##[name]` anywhere in a line, and `::name::`
after any white space at a line's start (`ActionCommand.cs` in github.com/actions/runner).
"""

import io
import re
from collections.abc import Callable
from typing import Any, TextIO, cast

# This matches the start of `  ::error::`. It skips colour codes, because a pipe to the runner may
# strip them.
_LINE_COMMAND = re.compile(r"(?:^|(?<=[\r\n]))((?:[^\S\r\n]|\x1b\[[\d;]*+m)*+)::(?=[^\r\n]*::)")


def inert_text(text: str) -> str:
    """Return the text with the runner's commands rewritten, so that it does not obey them.

    `##[error]` becomes `# [error]`, and `::error::` becomes `: error::`. The length of the text
    does not change, so a report stays within its size limit.
    """
    text = text.replace("##[", "# [")
    return _LINE_COMMAND.sub(r"\1: ", text) if "::" in text else text


def inert_json(text: str) -> str:
    """Hide the runner's commands in JSON text, without changing the values that it encodes.

    `##[` can only occur within a string, where an escape hides it, and no line begins with a colon.
    """
    return text.replace("##[", r"#\u0023[")


def inert_stream(stream: TextIO, make_inert: Callable[[str], str] = inert_text) -> TextIO:
    """Wrap `stream` so that everything written to it passes through `make_inert`.

    Write whole lines to it. A character that the stream's encoding lacks is written as `?`.
    """
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    return cast(TextIO, _FilteredStream(stream, make_inert))


class _FilteredStream:
    def __init__(self, stream: TextIO, rewrite: Callable[[str], str]) -> None:
        self._stream, self._rewrite = stream, rewrite

    def write(self, text: str) -> int:
        self._stream.write(self._rewrite(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
