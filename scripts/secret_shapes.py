"""The index's sections on secrets, from the data files in `bot/diagnosis/redaction`.

Importing a TOML reader and reading those files would cost a small log a twentieth of its time.
"""

import tomllib
from pathlib import Path

from bot.diagnosis import redaction
from bot.diagnosis.redaction.names import PUBLIC_KEYS

FOLDER = Path(redaction.__file__).parent


def rows_of(name):
    lines = (FOLDER / name).read_text(encoding="utf-8").splitlines()
    return filter(None, (line.partition("#")[0].split() for line in lines))


def option_shapes():
    for commands, *options in rows_of("options.txt"):
        cues = commands.replace("+", " ")
        for option in options:
            # A short option's value may follow it directly.
            between = "[ =]*" if len(option) == 2 and option[0] == "-" else "[ =:]+"
            pattern = rf"\b(?:{cues})[\w.-]*<words>{option}{between}<argument>"
            yield {"cues": cues, "pattern": pattern, "value": "argument but no path"}


def vendor_shapes():
    for _, least, *prefixes in rows_of("vendors.txt"):
        rest = rf"[\w+.~-]{{{least}}}(?:[\w+/.~-]*[\w+/~-])?=*"
        starts = "|".join(rf"\Q{prefix}\E" for prefix in prefixes)
        pattern = rf"(?:\b|_|<escape>)((?:{starts}){rest})"
        yield {"cues": "|".join(prefixes).lower(), "pattern": pattern, "value": "token"}


def secret_sections():
    """The named parts of patterns, the shapes, and for each shape its cues."""
    written = tomllib.loads((FOLDER / "shapes.toml").read_text(encoding="utf-8"))
    parts = written.pop("parts") | {"public-key": PUBLIC_KEYS}
    shapes = [*written.values(), *option_shapes(), *vendor_shapes()]
    cues = [shape.pop("cues").replace("<names>", parts["names"]) for shape in shapes]
    return {
        "secret parts": list(parts.items()),
        "secret shapes": shapes,
        "secret cues": [list(filter(None, text.split("|"))) for text in cues],
    }
