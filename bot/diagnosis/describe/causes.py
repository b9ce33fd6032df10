"""Group failures by their cause.

Tests that crash on the same line have one cause. Two separate `assert False` lines are two causes.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.describe.fingerprint import stable_text
from bot.diagnosis.describe.folders import WorkingFolders
from bot.diagnosis.describe.paths import Workspace
from bot.diagnosis.describe.places import frames_near
from bot.diagnosis.parse.blocks import Block, Frame, Role
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.redaction import Redactor, without_numbers
from bot.diagnosis.signs import sign_pattern

MAX_GROUPED = 6_000

_ASSERTION = Pattern(
    r"(?i)assert|\bexpect|should|\bwant|\bgot\b|timed? ?out|not equal|mismatch|^failed\b|^error:?$"
)
"""Matches a message that says how a test failed, but not why. Unrelated tests print it too."""
_DERAILS = Pattern(
    r"(?i)expected (?:['‘`\"]\W|expression|declaration|identifier)|['’] expected|syntax error"
    r"|unterminated|unclosed"
)
"""Matches a syntax error that causes the compiler's later errors in the same file."""
_ALL_FILES = "\0"
"""In a set of broken places, this stands for every file."""
_RULE_CODE = Pattern(r"\b[A-Z]{1,6}-?\d+\b")
_MIN_DISTINCT_NAME_CHARS = 12
_MEASURED_KINDS = ("resource", "timeout", "cancelled")
"""In failures of these kinds, numbers are measurements that change from run to run."""
_BY_MESSAGE_KINDS = ("compile", "lint")
"""Failures of these kinds are grouped by their message, and not by their place."""


def is_assertion(message: str) -> bool:
    return bool(_ASSERTION.search(message))


def derails_compiler(message: str) -> bool:
    """Return whether the compiler's later errors in the same file only follow from this one."""
    return bool(_DERAILS.search(message) or sign_pattern("derails").search(message))


def _follows_from_earlier_test(block: Block, previous_test: str | None) -> bool:
    """Return whether a test's failure is only a result of the failure reported before it."""
    if not block.test:
        return False
    message = block.message or block.headline.text
    crashed = block.test == previous_test and sign_pattern("ends_test").search(message)
    return bool(crashed or sign_pattern("left_broken").search(message))


class GroupedCause(NamedTuple):
    """The failures that share one cause."""

    fingerprint_parts: tuple[str, ...]
    """The texts that the fingerprint is computed from."""
    members: list[Candidate]
    """The failures, beginning with the one that is shown."""


class CauseGrouper:
    """Groups the failures of one step by cause, and locates them in the user's code."""

    def __init__(self, workspace: Workspace, folders: WorkingFolders, redactor: Redactor) -> None:
        self._workspace, self._redactor = workspace, redactor
        self._folders = folders
        self._stable_texts: dict[tuple[str, bool], str] = {}

    def user_frame(self, candidate: Candidate) -> Frame | None:
        """Return the deepest of the block's frames that is in the user's code."""
        return self.first_user_frame(candidate.block.frames, candidate)

    def user_frames(self, candidate: Candidate) -> Iterator[Frame]:
        return filter(
            None, (self.first_user_frame([frame], candidate) for frame in candidate.block.frames)
        )

    def place_of(self, candidate: Candidate) -> Frame | None:
        """Return the user's frame, or else a place named in the headline or the lines near it."""
        block = candidate.block
        nearby_frames = frames_near(
            block.headline, candidate.stream, block.span.start, parsed=candidate.parsed
        )
        return self.user_frame(candidate) or self.first_user_frame(nearby_frames, candidate)

    def first_user_frame(self, frames: Iterable[Frame], candidate: Candidate) -> Frame | None:
        """Return the first frame in the user's code, with its working folder added to its path."""
        if not (frame := next(filter(self._workspace.is_user_code, frames), None)):
            return None
        return frame._replace(
            path=self._folders.path_from_root(
                frame.path, candidate.block.headline, candidate.stream
            )
        )

    def group(self, candidates: Iterable[Candidate]) -> list[GroupedCause]:
        """Return the causes of the candidates, in the order of each cause's first member."""
        groups: dict[tuple[str, ...], list[Candidate]] = {}
        reported: set[tuple[str, str]] = set()
        # Later compile errors in these files, or on these lines, only follow from an earlier one.
        broken_places: set[str] = set()
        files_with_unknown_name: set[str] = set()
        key_by_fault: dict[tuple[object, ...], tuple[str, ...]] = {}
        previous_test = None
        for candidate in islice(candidates, MAX_GROUPED):
            block, path = candidate.block, self._user_path(candidate)
            # A line that only names a failed test may include a duration, which differs between
            # attempts, so its text is not compared.
            only_names_test = block.role is Role.SUMMARY and block.test
            message = block.message or ("" if only_names_test else block.headline.text)
            is_retry = block.test and (block.test, message) in reported
            path_and_line = f"{path}:{block.frames[0].line}" if path else ""
            is_follow_up = block.kind == "compile" and (
                path in broken_places or path_and_line in broken_places
            )
            if not is_follow_up and path in files_with_unknown_name:
                is_follow_up = bool(sign_pattern("follows_unknown_name").search(message))
            if not is_retry and not is_follow_up:
                joins_last_group = groups and (
                    _ALL_FILES in broken_places or _follows_from_earlier_test(block, previous_test)
                )
                key = next(reversed(groups)) if joins_last_group else self._group_key(candidate)
                if fault := self._fault_key(candidate):
                    key = key_by_fault.setdefault(fault, key)
                groups.setdefault(key, []).append(candidate)
            reported.add((block.test or "", message))
            previous_test = block.test
            if block.kind != "compile":
                continue
            if sign_pattern("toolchain_broken").search(block.headline.text):
                broken_places.add(_ALL_FILES)
            elif path:
                broken_places.add(path if derails_compiler(message) else path_and_line)
                if "absent" in candidate.wording:
                    files_with_unknown_name.add(path)
        return [
            GroupedCause((*key, *self._fingerprinted_files(members)), members)
            for key, members in groups.items()
        ]

    def _fault_key(self, candidate: Candidate) -> tuple[object, ...]:
        """Return a key that is equal for failures of one fault, even if their messages differ.

        The key is empty if only the message can identify the fault.
        """
        block, frame = candidate.block, self.user_frame(candidate)
        if match := sign_pattern("one_fault").search(block.message or block.headline.text):
            return (next(filter(None, match.groups()), match[0]),)
        if sign_pattern("rough_place").match(block.headline.text):
            return ()
        if frame and frame.line and block.kind not in _BY_MESSAGE_KINDS:
            return self._workspace.relative(frame.path), frame.line
        if block.kind == "policy" and block.tool and not block.frames:
            return (block.tool,)
        return ()

    def _group_key(self, candidate: Candidate) -> tuple[str, ...]:
        """Return the texts that identify a failure's cause. Its fingerprint is made from them."""
        block = candidate.block
        frame = next(filter(self._workspace.is_user_code, block.frames), None)
        text = block.message or block.headline.text
        keeps_numbers = block.kind not in _MEASURED_KINDS and not (
            candidate.rule and candidate.rule.kind in _MEASURED_KINDS
        )
        *_, suite, name = f"..{block.test or ''}".replace("::", ".").split(".")
        if len(name) >= _MIN_DISTINCT_NAME_CHARS and name in text:
            # A harness that checks every test prints one message with each test's name and
            # measurements. Both are removed, so that those failures are one cause.
            text = text.replace(f"{suite}.{name}", "").replace(name, "")
            keeps_numbers = False
        if block.kind in _BY_MESSAGE_KINDS and frame:
            text = text.replace(frame.path, "").lstrip(":(),[]0123456789 ")
            # Lint messages differ in columns and widths, so their numbers are removed. The number
            # in a rule's code does matter, so the codes are added separately.
            codes = (code[0] for code in _RULE_CODE.finditer(text))
            message = self._stable_text(text, quantities=block.kind != "lint")
            return (message, *codes, *map(self._stable_text, block.identity))
        key = [self._stable_text(text, keeps_numbers), *map(self._stable_text, block.identity)]
        if frame:
            key += [self._user_path(candidate), frame.function or ""]
        elif block.frames:
            key += [self._stable_text(block.frames[0].path), block.frames[0].function or ""]
        if " " not in text or _ASSERTION.search(text):
            # Only the call stack tells such failures apart. A parametrised test's cases share it.
            user_frames = filter(self._workspace.is_user_code, block.frames[:50])
            # Line numbers are left out, because an edit further up in the file changes them.
            stack = [(self._workspace.relative(call.path), call.function) for call in user_frames]
            key += (f"{path}:{function}" for path, function in stack)
            if len({path for path, _ in stack}) < 2:
                key.append(self._stable_text((block.test or "").partition("[")[0]))
        return tuple(key)

    def _fingerprinted_files(self, members: list[Candidate]) -> list[str]:
        """Return the files that have a compile or lint error. Other kinds of cause add no files."""
        if members[0].block.kind not in _BY_MESSAGE_KINDS:
            return []
        return sorted({self._user_path(member) for member in members})

    def _user_path(self, candidate: Candidate) -> str:
        frame = self.user_frame(candidate)
        if not frame:
            return ""
        return self._workspace.relative(frame.path) or ""

    def _stable_text(self, text: str, quantities: bool = True) -> str:
        # Redact first, so that a token which changes with each run cannot change the fingerprint.
        if (text, quantities) not in self._stable_texts:
            redacted = without_numbers(self._redactor.redact(text)).replace("\\", "/")
            redacted = self._workspace.shorten(redacted)
            self._stable_texts[text, quantities] = stable_text(redacted, quantities=quantities)
        return self._stable_texts[text, quantities]
