"""What a step's script does when one of its commands fails."""

from typing import Literal

from bot.diagnosis.patterns import Pattern

Fate = Literal["ignores", "overlooks", "collects", "stops"]
"""A script overlooks a command when, under `set +e`, nothing reads its status."""

_READ_LINES = 300
_IGNORES = Pattern(r"\|\| *(?:true|:|echo [^;&|]*)\s*(?:#.*)?$|--exit-zero")
_COLLECTS = Pattern(r"\|\||\$\?|^\s*(?:if|while|until|!) |[^&]&\s*$")
_READS = Pattern(r"\$\?|pipestatus|lastexitcode|^(?:fi|done|else|\})")
_WORDS = Pattern(r"[\w+][\w+.-]*")
_ALIASES = {
    "diff": "git",
    "rustc": "cargo",
    "clippy": "cargo",
    "rustfmt": "cargo",
    "maven": "mvn",
    "javac": "mvn",
}


class Script:
    def __init__(self, command: str) -> None:
        lines = command.lower().replace("\\\n", " ").split("\n")[:_READ_LINES]
        self._commands: list[tuple[set[str], Fate]] = []
        goes_on = False
        trapped = any(line.lstrip().startswith("trap ") for line in lines)
        lines = [line.strip() for line in lines if line.strip()]
        for line, following in zip(lines, [*lines[1:], "$?"], strict=False):
            goes_on = line.startswith("set +e") or (goes_on and not line.startswith("set -e"))
            fate: Fate = "stops"
            if _IGNORES.search(line):
                fate = "ignores"
            elif _COLLECTS.search(line) or (goes_on and (trapped or _READS.search(following))):
                fate = "collects"
            elif goes_on:
                fate = "overlooks"
            if not line.startswith(("#", "echo ", "pip ", "uv pip ", "npm i", "python -m pip ")):
                words = {word[0] for word in _WORDS.finditer(line.rpartition("python -m ")[2])}
                self._commands.append((words, fate))
        self.collects = any(fate == "collects" for _, fate in self._commands)
        """Whether it goes on from some failure, to fail later."""

    def fate(self, tool: str | None) -> Fate | None:
        """None where the script does not name the tool."""
        fates = {self._commands[at][1] for at in self._runs(tool)}
        order: tuple[Fate, ...] = ("collects", "stops", "overlooks", "ignores")
        return next((fate for fate in order if fate in fates), None)

    def went_on(self, tool: str | None, later: str | None) -> bool:
        """Whether `later` ran only because `tool` had succeeded, whatever that printed."""
        first, second = self._runs(tool), self._runs(later)
        return self.fate(tool) == "stops" and bool(second) and first[-1] < second[0]

    def _runs(self, tool: str | None) -> list[int]:
        name = (tool or "").lower().partition(" ")[0]
        names = {name, _ALIASES.get(name, name)}
        return [at for at, (words, _) in enumerate(self._commands) if not names.isdisjoint(words)]
