"""Find a place in a line, however a tool writes it, and recognise the frames of a stack trace."""

from functools import lru_cache
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.patterns import Match, Pattern
from bot.diagnosis.read.lines import Line
from bot.diagnosis.signs import sign_pattern, signs

NAMED_FILES = ("Makefile", "Dockerfile", "Gemfile", "Rakefile", "BUILD", "Jenkinsfile")
FILE = (
    r"(?P<path>(?:[A-Za-z]:|file://(?:/[A-Za-z]:)?|node:|package:|dart:|ext:)?[\pL\pM\w./\\@+~$-]*"
    rf"(?:[\pL\pM\w]\.[A-Za-z]\w{{0,9}}|{'|'.join(NAMED_FILES)}))"
)
SOURCE_FILE = Pattern(
    r"(?i)(?:file|\.(?:[cm]?[jt]sx?|[ch](?:pp|xx|c|h)?|py[ixw]?|go|rs|rb|erb|rake|java|kts?|scala"
    r"|groovy|gradle|[cf]s|vb|swift|mm?|php|p[lm]|t|r|jl|lua|dart|exs?|[eh]rl|hs|mli?|clj[cs]?|el"
    r"|vim|zig|nim|cr|d|s?v|vhdl?|f\d*|cu|s|asm|sol|gd|(?:ba|z)?sh|bats|ps[dm]?1|bat|cmd|mk|cmake"
    r"|bzl|nix|tf|hcl|sql|proto|graphql|vue|svelte|astro|s?[ac]ss|less|html?|x[am]*l|json[c5]?"
    r"|ya?ml|toml|ini|cfg|conf|properties|mdx?|rst|adoc|tex|txt|po|csv|in|am|ac|test|spec"
    r"|feature))$"
)
"""Matches the known endings of source files. A place without a column or the word "line" needs one,
since `db.prod:5432` and `app.web:3` look like places too."""
NAMES_A_PLACE = (
    r"""(?:\.[A-Za-z]\w*|file)['"`]?(?::\[?|\(|:line | @ | \d+:|[,:]? \(?[a-zL ]*ines?:? )\d"""
)

_PLACE = Pattern(
    rf"""(?:^|[\s('"`\[=<,:]){FILE}['"`]?"""
    r"(?P<joint>:\[?|\(|:line | @ |#L|[,:]? \(?(?:at |on )?[Ll]ines?:? | )(?P<line>\d{1,9})\b"
    r"(?P<column>[:,]\d+|,? col(?:umn)? \d+|, characters \d+| char:\d+)?(?:-[\d:.]*\d)?"
)
_BEFORE_CALL_PLACE = Pattern(
    r"(?:==\d+== +)?(?:[#>│|]+ *)?(?:at|by|from|\d+: from|in call from|in function|[❯@]|#\d+"
    r"|\[\d+\])"
    r"(?: |$)|File \"?$|.* called at $|[\w.$/<>!?*+-]+ ?\($|\(\w+[^)]*\) $|# $|[\w$.<>/]*@$"
)
_AFTER_CALL_PLACE = Pattern(
    r"[\])]*(?:[:.]?$|[:, ] ?in |: (?:anonymous fn/\d+ in )?\S+/\d+$"
    r"|: \S+\(|\): | \(| \+0x|  +\S+$| <- )"
)
_IN_FUNCTION = Pattern(
    r":in [`']|: in \S|: 0x[\da-f]+ in | \+0x[\da-f]+$|: [\w.\"]+[\w?!]/\d+$|: \(\w+\)$"
)
_FRAME_WITHOUT_PLACE = Pattern(
    r"at (?:async |new )?\S+(?: \[as \S+\])?(?: ?\(.*\))?(?: \{)?$|at \S+\(.*\)|at <\w+>$"
    r"|#\d+ +(?:0x|\{|\S+ \()"
    r"|\.\.\. ?\d+ (?:more|levels|common|lines)|\[C\]: |\[\d+\] \S|\d+: +(?:0x|[\w<]+::|[\w_]+$)"
    r"|\[Previous line repeated |File .<|--- End of |<asynchronous suspension>"
    r"|from \S+:\d+:in |in expression starting at |:[a-z]\w*\.\w+\(.*\)$"
)
_FUNCTION = Pattern(r"(?:\bin (?:function )?[`'<]?|^at (?:async )?|^)([\w$.:/<>#?!-]*[\w?!])")
_FIREFOX_FUNCTION = Pattern(r"[\w$.]*@")
"""Matches the function in Firefox's `rate@src/tax.js:9:3`. The `@` of a package's scope does not
match, as it comes after a folder."""
_JVM_EXTENSIONS = (".java", ".kt", ".scala", ".groovy")


class PlaceInText(NamedTuple):
    """A place, and the text on either side of it."""

    frame: Frame
    text_before: str
    text_after: str
    has_column: bool


@lru_cache(maxsize=1024)
def place_in(text: str) -> PlaceInText | None:
    """Return the first place with a line number that the text names."""
    for match in _PLACE.finditer(text[:1000]):
        path, before, after = match["path"], text[: match.start(1)], text[match.end() :]
        if not _is_real_place(match, before):
            continue
        call = before.rstrip(" (").rpartition(" ")[2].rpartition("/")[2]
        if before.endswith("(") and "/" not in path and path.endswith(_JVM_EXTENSIONS):
            # `com.acme.Cart.total(Cart.java:3)` is in `com/acme/Cart.java`.
            path = "/".join([*call.split(".")[:-2], path])
        is_library = _is_runtime(path, call, before)
        if not before and path.endswith(".js") and (function := _FIREFOX_FUNCTION.match(path)):
            before, path = function[0], path[function.end() :]
        if before.endswith(("//localhost:", "//127.0.0.1:")):
            # The file was served to a browser, so the path begins with the port.
            path = path.partition("/")[2]
        # The runner keeps the workspace below its home folder, which some tools shorten to `~`.
        path = path.replace("~/work/", "/home/runner/work/", 1)
        frame = Frame(path, int(match["line"]) or None, library=is_library)
        return PlaceInText(frame, before, after, bool(match["column"]))
    return None


def _is_real_place(match: Match, before: str) -> bool:
    """Return whether a match of `_PLACE` is a file and a line, and not a host and a port, say."""
    path, separator, column = match["path"], match["joint"], match["column"]
    if path.startswith("//"):
        return False
    if before.startswith("-->"):
        return True
    if separator == " ":
        return bool(column and SOURCE_FILE.search(path))
    return bool(column or "ine" in separator or SOURCE_FILE.search(path))


def _is_runtime(path: str, call: str, before: str) -> bool:
    """Return whether a frame is in a language's own library."""
    runtime_calls = signs("runtime_call")
    return (
        call.startswith(runtime_calls)
        or before.startswith(runtime_calls)
        or bool(sign_pattern("runtime_path").search(path))
    )


def frame_in(line: Line) -> Frame | None:
    """Return the frame, if the line is one call of a stack trace and names a place."""
    if not (place := place_in(line.text)):
        return None
    frame, before, after, _ = place
    is_call = _BEFORE_CALL_PLACE.match(before) and _AFTER_CALL_PLACE.match(after.lstrip('"'))
    # Go prints the function on a line of its own, and no offset after an inlined call's place.
    is_inlined = line.indent and not (before or after) and frame.path.endswith(".go")
    if not (is_call or is_inlined):
        function_follows = not before and _IN_FUNCTION.match(after) and "': " not in after
        if not function_follows:
            return None
    function = _FUNCTION.search(after)
    if not function and "(" in before:
        function = _FUNCTION.match(before)
    return frame._replace(function=function[1] if function else None, lines=(line,))


def is_frame(line: Line) -> bool:
    """Return whether a line is a stack frame. A runtime's own frames often have no place."""
    return bool(line.text) and bool(_FRAME_WITHOUT_PLACE.match(line.text) or frame_in(line))
