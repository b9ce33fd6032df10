"""Group failures by cause: tests that die on one line are one cause, two `assert False` two."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.describe.fingerprint import stable
from bot.diagnosis.describe.folders import Folders
from bot.diagnosis.describe.paths import Workspace
from bot.diagnosis.describe.places import frames_near
from bot.diagnosis.parse.blocks import Frame, Role
from bot.diagnosis.parse.candidates import Candidate
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import Redactor, without_numbers

MAX_GROUPED = 6_000

_ASSERTION = Pattern(
    r"(?i)assert|\bexpect|should|\bwant|\bgot\b|timed? ?out|not equal|mismatch|^failed\b|^error:?$"
)
"""Such a message says how a test failed, not why: other tests print the same for other reasons."""
_DERAILS = Pattern(
    r"(?i)expected (?:['‘`\"]\W|expression|declaration|identifier)|['’] expected|syntax error"
    r"|unterminated|unclosed|unknown type name|does not name a type|package \S+ does not exist"
)
"""After such an error a compiler has lost its way, and the file's later errors are echoes."""
_FOLLOWS = Pattern(
    r"ApplicationContext failure threshold|NoClassDefFoundError: Could not initialize class"
    r"|PoisonError|Once instance has previously been poisoned|PendingRollbackError"
)
"""A test that says so found what an earlier test's failure had left broken."""
_BREAKS_ALL = Pattern(
    r"export data|class file has wrong version|(?:by|with) an incompatible version|Predefined type"
    r"|can't find crate for `(?:std|core)`|Cannot find global type|requires newer Go version"
    r"|version \S+ does not match go tool version|compiler is not compatible"
)
"""The toolchain cannot read its own library, so whatever else it says follows from that."""
_EVERYWHERE = "\0"
_RULE_CODE = Pattern(r"\b[A-Z]{1,6}-?\d+\b")
_DISTINCT_NAME = 12
_MEASURED_KINDS = ("resource", "timeout", "cancelled")
_BY_MESSAGE_KINDS = ("compile", "lint")


def is_assertion(message: str) -> bool:
    return bool(_ASSERTION.search(message))


class Cause(NamedTuple):
    recipe: tuple[str, ...]
    """What the fingerprint is made of."""
    members: list[Candidate]
    """The one to show comes first."""


class Causes:
    def __init__(self, workspace: Workspace, folders: Folders, redactor: Redactor) -> None:
        self._workspace, self._redactor = workspace, redactor
        self._folders = folders
        self._stable: dict[tuple[str, bool], str] = {}

    def users_frame(self, one: Candidate) -> Frame | None:
        """The deepest of the block's frames that is in the user's code."""
        return self._first_of_users(one.block.frames, one)

    def users_frames(self, one: Candidate) -> Iterator[Frame]:
        return filter(None, (self._first_of_users([frame], one) for frame in one.block.frames))

    def place_of(self, one: Candidate) -> Frame | None:
        """The user's frame, or else a place that the message or its neighbours name."""
        block = one.block
        near = frames_near(block.headline, one.stream, block.span.start, parsed=one.parsed)
        return self.users_frame(one) or self._first_of_users(near, one)

    def _first_of_users(self, frames: Iterable[Frame], one: Candidate) -> Frame | None:
        if not (frame := next(filter(self._workspace.is_users, frames), None)):
            return None
        return frame._replace(path=self._folders.whole(frame.path, one.block.headline, one.stream))

    def group(self, candidates: Iterable[Candidate]) -> list[Cause]:
        """In the order of each cause's first member."""
        groups: dict[tuple[str, ...], list[Candidate]] = {}
        reported: set[tuple[str, str]] = set()
        broken: set[str] = set()  # Files and lines whose later errors are echoes.
        homes: dict[tuple[object, ...], tuple[str, ...]] = {}
        previous = None
        for one in islice(candidates, MAX_GROUPED):
            block, path = one.block, self._path(one)
            said = (block.test or "", block.message or block.headline.text)
            if block.role is Role.SUMMARY and block.tool == "ctest":
                said = (said[0], "")  # Each attempt's line has its own time.
            retried = block.test and said in reported
            spot = f"{path}:{block.frames[0].line}" if path else ""
            echo = block.kind == "compile" and not broken.isdisjoint((path, spot))
            if not retried and not echo:
                crashed = said[1].startswith("panic: ") and block.test == previous
                follows = (
                    block.test and (crashed or _FOLLOWS.search(said[1]))
                ) or _EVERYWHERE in broken
                recipe = next(reversed(groups)) if groups and follows else self._recipe(one)
                if fault := self._fault(one):
                    recipe = homes.setdefault(fault, recipe)
                groups.setdefault(recipe, []).append(one)
            reported.add(said)
            previous = block.test
            if block.kind == "compile" and _BREAKS_ALL.search(block.headline.text):
                broken.add(_EVERYWHERE)
            elif block.kind == "compile" and path:
                broken.add(path if _DERAILS.search(said[1]) else spot)
        return [Cause((*key, *self._files(members)), members) for key, members in groups.items()]

    def _fault(self, one: Candidate) -> tuple[object, ...]:
        """What failures share that are one fault, though their words differ."""
        block, frame = one.block, self.users_frame(one)
        if frame and frame.line and block.kind not in _BY_MESSAGE_KINDS:
            return self._workspace.relative(frame.path), frame.line
        return (block.tool,) if block.kind == "policy" and block.tool and not block.frames else ()

    def _recipe(self, one: Candidate) -> tuple[str, ...]:
        block, frame = one.block, next(filter(self._workspace.is_users, one.block.frames), None)
        text = block.message or block.headline.text
        quantities = block.kind not in _MEASURED_KINDS and not (
            one.rule and one.rule.kind in _MEASURED_KINDS
        )
        *_, suite, name = f"..{block.test or ''}".replace("::", ".").split(".")
        if len(name) >= _DISTINCT_NAME and name in text:
            # A harness that checks every test fills in the test's name and what it measured.
            text, quantities = text.replace(f"{suite}.{name}", "").replace(name, ""), False
        if block.kind in _BY_MESSAGE_KINDS and frame:
            text = text.replace(frame.path, "").lstrip(":(),[]0123456789 ")
            # Lint messages differ in their columns and widths, but a rule's code is no quantity.
            codes = (code[0] for code in _RULE_CODE.finditer(text))
            shape = self._text(text, quantities=block.kind != "lint")
            return (shape, *codes, *map(self._text, block.identity))
        recipe = [self._text(text, quantities), *(self._text(part) for part in block.identity)]
        if frame:
            recipe += [self._path(one), frame.function or ""]
        elif block.frames:
            recipe += [self._text(block.frames[0].path), block.frames[0].function or ""]
        if " " not in text or _ASSERTION.search(text):
            # Only the way here tells such failures apart. A parametrised test's cases share it.
            users = [frame for frame in block.frames[:50] if self._workspace.is_users(frame)]
            # Lines are left out, as an edit above moves them.
            way = [(self._workspace.relative(one.path), one.function) for one in users]
            recipe += (f"{path}:{function}" for path, function in way)
            if len({path for path, _ in way}) < 2:
                recipe.append(self._text((block.test or "").partition("[")[0]))
        return tuple(recipe)

    def _files(self, members: list[Candidate]) -> list[str]:
        if members[0].block.kind not in _BY_MESSAGE_KINDS:
            return []
        return sorted({self._path(one) for one in members})

    def _path(self, one: Candidate) -> str:
        frame = self.users_frame(one)
        return (frame and self._workspace.relative(frame.path)) or ""

    def _text(self, text: str, quantities: bool = True) -> str:
        # Redacted first: a token that changes with each run must not change the fingerprint.
        if (text, quantities) not in self._stable:
            redacted = without_numbers(self._redactor.redact(text)).replace("\\", "/")
            redacted = self._workspace.shorten(redacted)
            self._stable[text, quantities] = stable(redacted, quantities=quantities)
        return self._stable[text, quantities]
