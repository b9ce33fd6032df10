"""Stack frames and quoted source, as JavaScript engines and test runners print them."""

from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.odd_paths import as_printed
from bot.diagnosis.parse.spans import number
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line

SOURCE_FILE = r"\.(?:[cm]?[jt]sx?|vue|svelte|astro|coffee)"

_PLACE = r"(.+?):(\d{1,9})(?::\d+)?"
_V8 = Pattern(rf"^at (?:async )?(?:(.+?) \((?:eval at [^(]*\()?{_PLACE}\).*|{_PLACE}(?: \{{|,)?)$")
_VITEST = Pattern(r"^[❯›] (?:(.+) )?(\S+?):(\d{1,9}):\d+$")
_GECKO = Pattern(r"^([^\s@]*)@(\S+?):(\d{1,9})(?::\d+)?$")
_NO_PLACE = Pattern(r"^at (?:.* \((?:<anonymous>|native|index \d+|unknown.*)\)|<\w+>)(?: \{)?$")
_ADDRESS = Pattern(
    r"^(?:file://(?:/([A-Za-z]:))?|webpack(?:-internal)?://[^/]*/(?:\(\w+\)/)?(?:\./)?"
    r"|https?://[^/]+/(?:base/|_karma_webpack_/(?:webpack:/)?|absolute|@fs)?)"
)
_JESTS_DETOUR = Pattern(r"\)(?:\.\./)+")
_SOURCE_ROW = Pattern(r"^(?:> ?)?\d* *[|│](?: |$|\t)|^\d+\|")
_RUNTIME = ("node:", "internal/", "ext:", "native", "<", "bun:", "Unknown script", "[", "evalmach")
# Before version 16, Node named its own modules like files: `events.js`, `timers.js`.
_OLD_CORE = frozenset(
    {"events", "timers", "module", "fs", "net", "vm", "child_process", "bootstrap_node", "node"}
    | {"_stream_readable", "_stream_writable", "_http_client", "_tls_wrap", "dns", "domain", "util"}
)
_OMITTED = ("... ", "From previous event:", "----", "at <")


def frame_in(line: Line) -> Frame | None:
    text = line.text
    if text.startswith("at ") and ".rs:" not in text and (found := _V8.match(text)):
        return _frame(found[2] or found[4], found[3] or found[5], found[1], line)
    if text.startswith(("❯ ", "› ")) and (found := _VITEST.match(text)):
        return _frame(found[2], found[3], found[1], line)
    if "@" in text and " " not in text and (found := _GECKO.match(text)):
        return _frame(found[2], found[3], found[1] or None, line)
    if text.startswith("at ") and _NO_PLACE.match(text):
        return Frame("<anonymous>", lines=[line], library=True)
    return None


def _frame(printed: str, row: str, function: str | None, line: Line) -> Frame:
    path = as_printed(printed.partition(" <- ")[0])
    if ")../" in path:
        # Jest takes a folder's `)` for the end of the place, and makes the rest relative.
        path = _JESTS_DETOUR.sub(")/", path)
    if "://" in path:
        from urllib.parse import unquote  # It loads slowly, and few logs need it.

        path = _ADDRESS.sub(lambda found: found[1] or "", path).partition("?")[0]
        path = unquote(path)
    is_bare = "/" not in printed and "\\" not in printed and printed.partition(".")[0] in _OLD_CORE
    remote = printed.startswith(("https://", "jsr:", "npm:")) and "//localhost" not in printed
    generated = "__cypress/" in path or ("." not in path and "/" not in path)
    return Frame(
        path,
        number(row),
        function,
        [line],
        is_bare or remote or generated or path.startswith(_RUNTIME),
    )


def is_frame(line: Line) -> bool:
    return frame_in(line) is not None


def is_omission(text: str) -> bool:
    """A remark between frames, such as `... 4 lines matching cause stack trace ...`."""
    return text.startswith(_OMITTED) and not text.startswith("-----")


def is_source_row(text: str) -> bool:
    """A row of the source that is quoted around an error: `> 12 | total += 1`, or its caret."""
    return ("|" in text or "│" in text) and bool(_SOURCE_ROW.match(text))


def is_caret_row(text: str) -> bool:
    return "^" in text and not text.strip("|│^~ \t")
