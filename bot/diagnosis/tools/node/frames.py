"""Stack frames and quoted source, as JavaScript engines and test runners print them."""

from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.odd_paths import with_odd_paths_restored
from bot.diagnosis.parse.spans import parse_line_number
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line

SOURCE_FILE = r"\.(?:[cm]?[jt]sx?|vue|svelte|astro|coffee)"

_PLACE = r"(.+?):(\d{1,9})(?::\d+)?"
# For example `at total (cart.js:12:5)` or `at cart.js:12:5`.
_V8 = Pattern(rf"^at (?:async )?(?:(.+?) \((?:eval at [^(]*\()?{_PLACE}\).*|{_PLACE}(?: \{{|,)?)$")
_VITEST = Pattern(r"^[❯›] (?:(.+) )?(\S+?):(\d{1,9}):\d+$")
_GECKO = Pattern(r"^([^\s@]*)@(\S+?):(\d{1,9})(?::\d+)?$")
_NO_PLACE = Pattern(r"^at (?:.* \((?:<anonymous>|native|index \d+|unknown.*)\)|<\w+>)(?: \{)?$")
_URL_PREFIX = Pattern(
    r"^(?:file://(?:/([A-Za-z]:))?|webpack(?:-internal)?://[^/]*/(?:\(\w+\)/)?(?:\./)?"
    r"|https?://[^/]+/(?:base/|_karma_webpack_/(?:webpack:/)?|absolute|@fs)?)"
)
_JEST_RELATIVE_SUFFIX = Pattern(r"\)(?:\.\./)+")
_SOURCE_ROW = Pattern(r"^(?:> ?)?\d* *[|│](?: |$|\t)|^\d+\|")
_RUNTIME_PREFIXES = (
    "node:",
    "internal/",
    "ext:",
    "native",
    "<",
    "bun:",
    "Unknown script",
    "[",
    "evalmach",
)
# Before version 16, Node named its own modules like files: `events.js`, `timers.js`.
_OLD_CORE_MODULES = frozenset(
    {"events", "timers", "module", "fs", "net", "vm", "child_process", "bootstrap_node", "node"}
    | {"_stream_readable", "_stream_writable", "_http_client", "_tls_wrap", "dns", "domain", "util"}
)
_OMITTED = ("... ", "From previous event:", "----", "at <")


def frame_in(line: Line) -> Frame | None:
    text = line.text
    if text.startswith("at ") and ".rs:" not in text and (match := _V8.match(text)):
        return _frame(match[2] or match[4], match[3] or match[5], match[1], line)
    if text.startswith(("❯ ", "› ")) and (match := _VITEST.match(text)):
        return _frame(match[2], match[3], match[1], line)
    if "@" in text and " " not in text and (match := _GECKO.match(text)):
        return _frame(match[2], match[3], match[1] or None, line)
    if text.startswith("at ") and _NO_PLACE.match(text):
        return Frame("<anonymous>", lines=[line], library=True)
    return None


def _frame(printed_path: str, line_number: str, function: str | None, line: Line) -> Frame:
    path = with_odd_paths_restored(printed_path.partition(" <- ")[0])
    if ")../" in path:
        # Jest mistakes a `)` in a folder name for the end of the path, and makes the rest relative.
        path = _JEST_RELATIVE_SUFFIX.sub(")/", path)
    if "://" in path:
        from urllib.parse import unquote  # It loads slowly, and few logs need it.

        path = _URL_PREFIX.sub(lambda match: match[1] or "", path).partition("?")[0]
        path = unquote(path)
    is_old_core_module = (
        "/" not in printed_path
        and "\\" not in printed_path
        and printed_path.partition(".")[0] in _OLD_CORE_MODULES
    )
    is_remote = (
        printed_path.startswith(("https://", "jsr:", "npm:")) and "//localhost" not in printed_path
    )
    is_generated = "__cypress/" in path or ("." not in path and "/" not in path)
    return Frame(
        path,
        parse_line_number(line_number),
        function,
        [line],
        is_old_core_module or is_remote or is_generated or path.startswith(_RUNTIME_PREFIXES),
    )


def is_frame(line: Line) -> bool:
    return frame_in(line) is not None


def is_omission(text: str) -> bool:
    """Whether text is a remark between frames, like `... 4 lines matching cause stack trace`."""
    return text.startswith(_OMITTED) and not text.startswith("-----")


def is_source_row(text: str) -> bool:
    """Whether text is source quoted around an error, like `> 12 | total += 1`, or its caret."""
    return ("|" in text or "│" in text) and bool(_SOURCE_ROW.match(text))


def is_caret_row(text: str) -> bool:
    return "^" in text and not text.strip("|│^~ \t")
