"""Recognise the messages with which tools say that a path is missing."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import (
    exists,
    folders_named,
    in_other_case,
    joined_path,
    parent_of,
)

LINES_BESIDE = 3

PathBase = Literal["step", "workspace", "file"]
"""What a relative path is relative to.

An absolute path in a message has had the workspace's prefix removed, so it starts at `workspace`.
"""


class PathMessage(NamedTuple):
    """A pattern for one message about a missing path, and how to interpret that path."""

    source: str
    start: PathBase = "step"
    is_input: bool = False
    """Whether the message shows that the path is a file which people commit."""
    is_general: bool = False
    """Whether any program may say this about anything, so that the name must look like a path."""
    unless: str = ""
    """Text which, if the excerpt has it, shows that something other than a path is meant."""
    is_vague: bool = False
    """Whether the message leaves open that a file is meant, so the step or tree must show it."""


_QUOTE = "['\"`‘’“”]"
_QUOTED = rf"{_QUOTE}(?P<path>[^'\"`‘’“”]+){_QUOTE}"
_BARE = r"(?P<path>[^\s'\"`‘’:,()]*[^\s'\"`‘’:,().])"
_PATH = rf"{_QUOTE}?{_BARE}{_QUOTE}?"
_FILE = rf"\\?{_QUOTE}?(?P<path>[\w./-]*\w\.[A-Za-z]\w*)\\?{_QUOTE}?"
_COULD_NOT = r"(?:could not|couldn't|cannot|can't)"
_ABSENT = rf"(?:(?:was |is )?not found|(?:does not|doesn't) exist|{_COULD_NOT} be found)"
_UNREAD = rf"(?:{_COULD_NOT} be (?:loaded|opened|read)|is missing)"
_FAILED_TO_READ = rf"(?i:(?:{_COULD_NOT}|unable to|failed to) (?:find|load|open|read))"
ENV_FILE = r"(?:^|[Cc]ouldn't find )env file"
"""Compose reads an env file on the runner, before any container starts."""
_PATH_MESSAGES = (
    PathMessage(rf"Can't find 'action\.yml'.* under {_QUOTED}", "workspace", is_input=True),
    PathMessage(
        rf"The specified \w+ version file at: {_BARE} does not exist", "workspace", is_input=True
    ),
    PathMessage(rf"can't open file {_QUOTED}", "workspace"),
    PathMessage(
        r"^Error: Cannot find module '(?P<path>[^.'@~#][^']*\.(?:[cm]?[jt]s|json))'$",
        "workspace",
        unless="Require stack",
    ),
    PathMessage(rf"Could not open (?:requirements|constraint) file: .*: {_QUOTED}", is_input=True),
    PathMessage(rf"file or directory not found: {_BARE}", is_input=True),
    PathMessage(rf"Start directory is not importable: {_QUOTED}"),
    PathMessage(rf"(?:Readme|License) file does not exist: {_BARE}", is_input=True),
    PathMessage(rf"No file or variants found for asset: {_BARE}"),
    PathMessage(rf"unable to find directory entry in pubspec\.yaml: {_BARE}", "workspace"),
    PathMessage(rf"The asset (?:file|directory) {_QUOTED} doesn't exist", "file"),
    PathMessage(rf"Cannot find source file: {_BARE}", "file", is_input=True),
    PathMessage(rf"add_subdirectory given source {_QUOTED}", "file", is_input=True),
    PathMessage(rf"pattern {_BARE}: no matching files found", "file"),
    PathMessage(rf"No rule to make target {_QUOTED}, needed by", is_general=True),
    PathMessage(rf"MSB1009: .*Switch: {_BARE}", is_input=True),
    PathMessage(
        rf"The (?:referenced )?project (?:file )?{_QUOTED} {_ABSENT}", "workspace", is_input=True
    ),
    PathMessage(rf"Child module {_BARE} of \S+ does not exist", "workspace", is_input=True),
    PathMessage(rf"(?:Unable to access jarfile|Could not open input file:|can't cd to) {_BARE}"),
    PathMessage(rf"(?i)(?:cannot find path|no files matching the pattern) {_QUOTED}"),
    PathMessage(rf"pathspec {_QUOTED} did not match any files"),
    PathMessage(rf"No files were found with the provided path: {_BARE}\. ", "workspace"),
    PathMessage(rf"^{_BARE}:1:1: E902 No such file", is_input=True),
    PathMessage(rf"^stat {_BARE}: directory not found", "workspace", is_input=True),
    PathMessage(r"failed to read `(?P<path>[^`]+/Cargo\.toml)`", "workspace", is_input=True),
    PathMessage(r"^File (?P<path>google-services\.json) is missing"),
    PathMessage(rf"{ENV_FILE}:? {_BARE}(?: not found|$)", "workspace"),
    PathMessage(rf"\bcd: {_BARE}: No such file"),
    PathMessage(
        rf"(?i)no such file or directory(?:, \w+|:| @ \w+ -| -) {_QUOTED}", is_general=True
    ),
    PathMessage(rf"(?i)no such file or directory(?::| @ \w+ -| -) {_BARE}$", is_general=True),
    PathMessage(rf"{_QUOTED}: (?:\[Errno 2\] )?(?i:no such file)", is_general=True),
    PathMessage(
        rf"{_BARE}(?:: (?:error: )?(?:Cannot|Failed to) [\w ]+)?(?::| \() ?"
        r"(?i:no such file|the system cannot find the (?:file|path))",
        is_general=True,
    ),
    PathMessage(rf"^{_BARE}: (?:not found|command not found)$", is_general=True),
    PathMessage(rf"The term {_QUOTED} is not recognized", is_general=True),
    PathMessage(
        rf"(?i)\b(?:file|path|directory|folder|script|config)(?: at)?:? {_PATH} {_ABSENT}",
        is_general=True,
    ),
    PathMessage(
        rf"(?i)\b(?:file|path|directory|folder) {_ABSENT}(?: at)?:? {_PATH}", is_general=True
    ),
    PathMessage(
        r"(?i)(?:cannot|can't|could not|couldn't|unable to) (?:find|locate)"
        rf" (?:[\w.]+ ){{0,3}}(?:file|directory|path)(?: at)?:? {_PATH}",
        is_general=True,
    ),
    PathMessage(rf"Failed opening required {_QUOTED}", is_general=True),
    PathMessage(rf"{_FILE}:? (?:{_ABSENT}|{_UNREAD})", is_general=True, is_vague=True),
    PathMessage(rf"(?:{_ABSENT}|{_UNREAD}):? {_FILE}", is_general=True, is_vague=True),
    PathMessage(rf"{_FAILED_TO_READ}(?: \w+){{0,4}}:? {_FILE}", is_general=True, is_vague=True),
)
_LIKE_A_PATH = Pattern(r"/|\.[A-Za-z]\w*$|^(?:README|LICENSE|VERSION|CHANGELOG|[A-Z]\w+file)$")
_NOT_A_FILE = Pattern(
    r"^[\w-]+(?:\.[\w-]+)*\.(?:com|org|io|net|dev)(?:/|$)|\.so(?:\.\d+)*$|^-|^(?:origin|refs)/|@"
    r"|(?:Error|Exception)$|(?i:\.exe)$"
)
_COMMON_ENDINGS = (".json", ".toml", ".xml", ".txt", ".csv", ".yaml", ".ini", ".conf", ".sql")
_KEPT_ELSEWHERE = Pattern(
    r"(?i)\b(?:404|bucket|s3|blob|remote|manifest for|image|branch|(?:jinja2\S*|template) ['\"]"
    r"|class ?path|(?:asset|artifact|release) \W?PATH\b)"
    r"|\bKey .PATH|exist in '|(?:https?|s3|gs)://\S+:? (?:was )?not found"
)
"""The path is missing from a server, another commit or a search path, and not this checkout."""
_ABOUT_READING = Pattern(rf"{_ABSENT}|{_UNREAD}|{_FAILED_TO_READ}|(?i:error (?:load|read|open)ing)")
_IS_HARMLESS = Pattern(r"(?i)\bwarn|\bskip|\bignor|\bdefaults?\b|optional|\b(?:info|debug)\b")


def path_missed_by(failure: FailureContext) -> tuple[PathMessage, str] | None:
    """Return the pattern that matches the failure and the path as it is printed, or None."""
    wraps_messages = failure.finding.tool in ("cmake", "msbuild")
    for line in (failure.message, *_lines_beside(failure)):
        for message_type in _PATH_MESSAGES:
            text = failure.whole_message if wraps_messages and not message_type.is_general else line
            match = pattern_of(message_type.source).search(text)
            path = match["path"].replace("\\\\", "\\") if match else ""
            if path and _is_a_path(failure, message_type, path, text):
                return message_type, path
    return None


def _lines_beside(failure: FailureContext) -> Iterator[str]:
    """Yield the lines around a message about a failed read, since one of them may name the file."""
    finding = failure.finding
    if finding.assertion or not finding.log_line or not _ABOUT_READING.search(failure.message):
        return
    for row in finding.excerpt:
        is_beside = row.log_line and 0 < abs(row.log_line - finding.log_line) <= LINES_BESIDE
        if is_beside and not _IS_HARMLESS.search(row.text):
            yield row.text.strip()


def _is_a_path(failure: FailureContext, message_type: PathMessage, path: str, line: str) -> bool:
    if _NOT_A_FILE.search(path) or (
        message_type.unless and message_type.unless in failure.excerpt_text
    ):
        return False
    if not message_type.is_general:
        return True
    if "no such file" not in line.lower() and _KEPT_ELSEWHERE.search(line.replace(path, "PATH")):
        return False
    is_argument = bool(failure.job.command_with(path))
    if not message_type.is_vague:
        arguments = (word for command in failure.job.step_commands for word in command.words[1:])
        return bool(_LIKE_A_PATH.search(path)) or path in arguments
    if not (full_path := joined_path(failure.folder, path)):
        return False
    folder = parent_of(path.removeprefix("./"))[:-1]
    has_its_folder = bool(folder) and (
        exists(failure.tree, parent_of(full_path)[:-1])
        or len(folders_named(failure.tree, folder)) == 1
    )
    return (
        (is_argument and _has_file_extension(failure, path))
        or has_its_folder
        or bool(in_other_case(failure.tree, full_path))
    )


def _has_file_extension(failure: FailureContext, word: str) -> bool:
    """Return whether `word` ends in a file extension. Hosts, classes and settings have dots too."""
    ending = word[word.rfind(".") :]
    return ending in _COMMON_ENDINGS or any(path.endswith(ending) for path in failure.tree.paths)
