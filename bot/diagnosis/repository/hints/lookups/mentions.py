"""Find the line on which a missing name is written, and make the patch that replaces the name."""

from collections.abc import Iterator
from typing import NamedTuple

import re2

from bot.diagnosis.model import Location
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.editing import patch_for
from bot.diagnosis.repository.hints.advice import code
from bot.diagnosis.repository.hints.lookups.failure import FailureContext

_FILE_READ_BY = {
    "make": "Makefile",
    "npm": "package.json",
    "pnpm": "package.json",
    "yarn": "package.json",
    "pip": "pyproject.toml",
    "uv": "pyproject.toml",
    "poetry": "pyproject.toml",
    "flutter": "pubspec.yaml",
}


class Mention(NamedTuple):
    """A line of the repository on which a name is written."""

    place: Location
    text: str
    """The whole line."""


def mention_of(failure: FailureContext, name: str, file: str | None = None) -> Mention | None:
    """Return the first line that has `name` as a whole word, or None.

    Only `file` is searched if it is given. Otherwise the failed step is searched, then the failing
    file, the files that the step's tools read, and the settings that the step inherits.
    """
    name_pattern = _whole_word_pattern(name)
    places = [(file, None)] if file else _likely_places(failure)
    for path, numbers in places:
        lines = (failure.snapshot.text(path) or "").split("\n")
        location = failure.finding.location
        failing_line = []
        if location and location.line and location.path == path and not numbers:
            failing_line = [location.line]
        for number in (*failing_line, *(numbers or range(1, len(lines) + 1))):
            text = lines[number - 1] if 0 < number <= len(lines) else ""
            is_comment_or_title = text.lstrip("- \t").startswith(("# ", "//", "name:"))
            if name in text and not is_comment_or_title and name_pattern.search(text):
                return Mention(Location(path, number), text)
    return None


def written_in(mention: Mention | None) -> str:
    """Return a phrase such as " in `Makefile:3`", or "" if there is no mention."""
    return f" in {code(str(mention.place))}" if mention else ""


def rename_patch(
    failure: FailureContext, mention: Mention | None, old: str, new: str
) -> str | None:
    if not mention or not mention.place.line or old == new:
        return None
    line = _whole_word_pattern(old).sub(lambda match: f"{match[1]}{new}{match[2]}", mention.text)
    return patch_for(failure.snapshot, mention.place.path, {mention.place.line: [line]})


def _whole_word_pattern(name: str) -> Pattern:
    before = r"[^\w.-]" if name.startswith(".") else r"[^\w-]"
    return Pattern(rf"(^|{before}){re2.escape(name)}($|[^\w.-])")


def _likely_places(failure: FailureContext) -> Iterator[tuple[str, range | None]]:
    """Yield the files to search, each with its line numbers, or with None for the whole file."""
    step = failure.step
    if step:
        yield step.path, step.node.lines
    if failure.file and not (step and failure.file == step.path):
        yield failure.file, None
    for program in dict.fromkeys(command.program for command in failure.job.step_commands):
        if program not in _FILE_READ_BY:
            continue
        file = failure.folder + _FILE_READ_BY[program]
        if failure.tree.has(file):
            yield file, None
    if step:
        for scope in (step.job, step.root):
            for settings in (scope["defaults"], scope["env"]):
                if settings:
                    yield step.path, settings.lines
