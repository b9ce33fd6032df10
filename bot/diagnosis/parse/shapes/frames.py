"""A place in a line, in any tool's spelling, and the lines that are one frame of a stack."""

from functools import lru_cache
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line
from bot.diagnosis.signs import sign_pattern, signs

NAMED_FILES = ("Makefile", "Dockerfile", "Gemfile", "Rakefile", "BUILD", "Jenkinsfile")
FILE = (
    r"(?P<path>(?:[A-Za-z]:|file://(?:/[A-Za-z]:)?|node:|package:|dart:|ext:)?[\pL\pM\w./\\@+~$-]*"
    rf"(?:[\pL\pM\w]\.[A-Za-z]\w{{0,9}}|{'|'.join(NAMED_FILES)}))"
)
SOURCES = Pattern(
    r"(?i)(?:file|\.(?:[cm]?[jt]sx?|[ch](?:pp|xx|c|h)?|py[ixw]?|go|rs|rb|erb|rake|java|kts?|scala"
    r"|groovy|gradle|[cf]s|vb|swift|mm?|php|p[lm]|t|r|jl|lua|dart|exs?|[eh]rl|hs|mli?|clj[cs]?|el"
    r"|vim|zig|nim|cr|d|s?v|vhdl?|f\d*|cu|s|asm|sol|gd|(?:ba|z)?sh|bats|ps[dm]?1|bat|cmd|mk|cmake"
    r"|bzl|nix|tf|hcl|sql|proto|graphql|vue|svelte|astro|s?[ac]ss|less|html?|x[am]*l|json[c5]?"
    r"|ya?ml|toml|ini|cfg|conf|properties|mdx?|rst|adoc|tex|txt|po|csv|in|am|ac|test|spec"
    r"|feature))$"
)
"""Without a column or the word "line", `db.prod:5432` and `app.web:3` look like places too."""
NAMES_A_PLACE = (
    r"""(?:\.[A-Za-z]\w*|file)['"`]?(?::\[?|\(|:line | @ | \d+:|[,:]? \(?[a-zL ]*ines?:? )\d"""
)

_PLACE = Pattern(
    rf"""(?:^|[\s('"`\[=<,:]){FILE}['"`]?"""
    r"(?P<joint>:\[?|\(|:line | @ |#L|[,:]? \(?(?:at |on )?[Ll]ines?:? | )(?P<line>\d{1,9})\b"
    r"(?P<column>[:,]\d+|,? col(?:umn)? \d+|, characters \d+| char:\d+)?(?:-[\d:.]*\d)?"
)
_CALL = Pattern(
    r"(?:==\d+== +)?(?:[#>│|]+ *)?(?:at|by|from|\d+: from|in call from|in function|[❯@]|#\d+"
    r"|\[\d+\])"
    r"(?: |$)|File \"?$|.* called at $|[\w.$/<>!?*+-]+ ?\($|\(\w+[^)]*\) $|# $|[\w$.<>/]*@$"
)
_AFTER_CALL = Pattern(
    r"[\])]*(?:[:.]?$|[:, ] ?in |: (?:anonymous fn/\d+ in )?\S+/\d+$"
    r"|: \S+\(|\): | \(| \+0x|  +\S+$| <- )"
)
_IN_FUNCTION = Pattern(
    r":in [`']|: in \S|: 0x[\da-f]+ in | \+0x[\da-f]+$|: [\w.\"]+[\w?!]/\d+$|: \(\w+\)$"
)
_UNPLACED = Pattern(
    r"at (?:async |new )?\S+(?: \[as \S+\])?(?: ?\(.*\))?(?: \{)?$|at \S+\(.*\)|at <\w+>$"
    r"|#\d+ +(?:0x|\{|\S+ \()"
    r"|\.\.\. ?\d+ (?:more|levels|common|lines)|\[C\]: |\[\d+\] \S|\d+: +(?:0x|[\w<]+::|[\w_]+$)"
    r"|\[Previous line repeated |File .<|--- End of |<asynchronous suspension>"
    r"|from \S+:\d+:in |in expression starting at |:[a-z]\w*\.\w+\(.*\)$"
)
_FUNCTION = Pattern(r"(?:\bin (?:function )?[`'<]?|^at (?:async )?|^)([\w$.:/<>#?!-]*[\w?!])")
_FIREFOX = Pattern(r"[\w$.]*@")
"""`rate@src/tax.js:9:3`. A package's scope would come after a folder."""
_JVM = (".java", ".kt", ".scala", ".groovy")


class Placed(NamedTuple):
    """A place, and the text on either side of it."""

    frame: Frame
    lead: str
    trail: str
    has_column: bool


@lru_cache(maxsize=1024)
def place_in(text: str) -> Placed | None:
    """The first place with a line number that the text names."""
    for found in _PLACE.finditer(text[:1000]):
        path, lead, trail = found["path"], text[: found.start(1)], text[found.end() :]
        spelled = found["column"] or "ine" in found["joint"]
        plain = SOURCES.search(path) and (found["joint"] != " " or found["column"])
        if (
            plain or (spelled and found["joint"] != " ") or lead.startswith("-->")
        ) and not path.startswith("//"):
            call = lead.rstrip(" (").rpartition(" ")[2].rpartition("/")[2]
            if lead.endswith("(") and "/" not in path and path.endswith(_JVM):
                path = "/".join([*call.split(".")[:-2], path])
            library = _is_runtime(path, call, lead)
            if not lead and path.endswith(".js") and (named := _FIREFOX.match(path)):
                lead, path = named[0], path[named.end() :]
            if lead.endswith(("//localhost:", "//127.0.0.1:")):  # Served to a browser, on a port.
                path = path.partition("/")[2]
            # The runner keeps the workspace below its home folder, which some tools shorten.
            path = path.replace("~/work/", "/home/runner/work/", 1)
            frame = Frame(path, int(found["line"]) or None, library=library)
            return Placed(frame, lead, trail, bool(found["column"]))
    return None


def _is_runtime(path: str, call: str, lead: str) -> bool:
    own = signs("runtime_call")
    return (
        call.startswith(own)
        or lead.startswith(own)
        or bool(sign_pattern("runtime_path").search(path))
    )


def frame_in(line: Line) -> Frame | None:
    """The frame, if the line is one call of a stack."""
    if not (placed := place_in(line.text)):
        return None
    frame, lead, trail, _ = placed
    called = _CALL.match(lead) and _AFTER_CALL.match(trail.lstrip('"'))
    # Go gives the function a line of its own, and an inlined call no offset.
    inlined = line.indent and not (lead or trail) and frame.path.endswith(".go")
    if not (called or inlined or (not lead and _IN_FUNCTION.match(trail) and "': " not in trail)):
        return None
    named = _FUNCTION.search(trail) or (_FUNCTION.match(lead) if "(" in lead else None)
    return frame._replace(function=named[1] if named else None, lines=(line,))


def is_frame(line: Line) -> bool:
    """Calls in a runtime's own code often have no place."""
    return bool(line.text) and bool(_UNPLACED.match(line.text) or frame_in(line))
