"""Named lists of words and patterns, to which any tool's folder adds in its `[signs]` table.

A stage asks for a list where it uses it, and never at import, since the first call reads the index.
To add a list, add its name below, with a sentence that says what belongs in it.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Literal

from bot.diagnosis.index import tool_index
from bot.diagnosis.patterns import Match, Pattern, pattern_of

WordList = Literal[
    # What a step is for
    "checker",  # A program whose every call builds, checks or tests.
    "builder",  # A program that installs or builds, and whose subcommand says which.
    "reporter",  # A service or a program that a step uses after the job's work is done.
    "gate_action",  # An action that only fails when other jobs did.
    # The words of names that may be offered in a command
    "check_word",  # In a task's name, says that the task builds, checks or tests.
    "write_word",  # In a task's name, says that the task formats or generates.
    "fixer_word",  # A `check_word` that may also stand beside `fix` or `format`.
    "subject_word",  # In a task's name, says only what the task is about.
    "switch_word",  # May be part of the name of a variable that is switched on or off.
    "operations_word",  # Names a folder whose scripts may change a running system.
    "harmless_option",  # May be passed to any task, whatever its words are.
    "harmless_variable",  # May be set to any plain value.
    "build_kind",  # An option or a variable whose value `production` is only a kind of build.
    # How commands are run
    "environment_launcher",  # Runs a command with `in_environment` in the project's environment.
    "package_launcher",  # What a `reproduce` begins with to run one of the project's packages.
    "prefers_scripts",  # A package manager that runs a script in place of a program of its name.
    "module_test_runner",  # A call that accepts the test names of a command with `by_module`.
    "changes_folder",  # A program that may run its tasks in other folders.
    "configurer",  # A tool whose own errors are those of a call in `sets_up`.
    "announces_tasks",  # A task runner that prints `> package@1.0 task` before each task.
    "echoes_unmarked",  # A task runner that prints its commands with nothing before them.
    "acting_program",  # Has no `[[command]]`, but its echo may show that a task has side effects.
    "remover",  # A program that deletes the files which it is given.
    # What a report calls a failed check
    "formatter",  # Found in the name of a tool, or in a command, that formats.
    "type_checker",  # A finding's `tool` that checks types.
    # Transient failures
    "known_site",  # Serves downloads, so that a domain one slip away from it is a typo.
    # Printed diffs
    "diff_aside",  # The start of a line of standard error that may land inside a diff.
    "diff_folders",  # The folders that a diff puts before the old and the new name: "a b".
    "diff_hides_last_break",  # Ends the `+++` line of a diff that omits "No newline at end".
    # Packages and the repository
    "installed_list",  # Stands before a list of installed packages, each as `name-1.0`.
    "runtime",  # A language's runtime, as messages name it before its version.
    "runner_package",  # The start of the name of a package that every failed test passes through.
    "project_file",  # A file that makes its folder a project.
    "output_folder",  # A folder that only holds what a build wrote.
    # Places
    "environment_folder",  # Holds a project's packages, and is usually made in its root.
    "path_scheme",  # Stands before a path from the project's root, as `file://` does.
    "runtime_call",  # Begins a stack frame, or the call in it, that is in a language's library.
    # Reports
    "caller",  # Begins a line that a program which runs other tools prints after a tool has ended.
    "probe_path",  # Part of the path of a build system's test of the compiler, which may fail.
    "explains_first",  # The extension of a language whose compiler prints details before source.
    "warnings_fail",  # Part of a line which says that warnings have failed the run.
]
PatternList = Literal[
    "symptom",  # Found in a message that is most often the effect of an error just before it.
    "advice_prefix",  # Matches what a tool prints before each line of its advice.
    "idle_advice",  # Found in advice that is printed whatever went wrong, or that only informs.
    "harmful_advice",  # Found in advice that destroys data, silences a check or runs unknown code.
    "mending_call",  # Matches the whole of a command that a tool's advice may ask for.
    "work_step",  # Found in the script of a step that plainly builds, checks or tests.
    "test_step",  # Found in the name or the script of a step that may run tests.
    "harmless_assignment",  # Matches `NAME=value` for the values that are known to be harmless.
    "versioned_program",  # Matches a program's name with a version. The group `name` omits it.
    "takes_path",  # Matches a command that runners print before a failed test's path.
    "launcher",  # Matches the whole name of a program that runs the program after it.
    "prepares",  # Matches a call that only prepares the shell.
    "sets_up",  # Matches a call that can fail, but not in a task of the runner that follows it.
    "leaves_sources",  # Matches a call that is known to change none of the repository's files.
    "destructive",  # Matches an echoed call, with a space added, that must never be run again.
    "installed",  # Finds `{name}` and `{version}`, or such groups. A later version replaces it.
    "installed_beside",  # Like `installed`, where several versions can be in use at once.
    "own_package",  # Finds, as the group `name`, the project's own package.
    "package_folder",  # Matches the folder, or the last folders, where third-party code is kept.
    # Counts and causes
    "totals_of_part",  # The totals of one suite or program, which a later `totals_of_all` counts.
    "totals_of_all",  # A runner's last totals, which replace each `totals_of_part` above them.
    "totals_of_attempts",  # Totals that count a test once for each attempt that failed.
    "left_broken",  # Printed by a test that fails on the state that an earlier failure left behind.
    "toolchain_broken",  # A compiler cannot read its own library, which causes its later errors.
    "derails",  # A compiler's error from which it does not recover for the rest of the file.
    "rough_place",  # Matches a headline whose place is only where the failed function begins.
    "one_fault",  # Messages in which this finds the same text, or the same group, have one cause.
    "follows_unknown_name",  # A compiler's error that results from an unknown name further up.
    "ends_test",  # A crash that belongs to the failure that the same test reported just before.
    # Places
    "checkout",  # Matches a CI service's folder for the repository, with its closing slash.
    "sandbox",  # Matches a path up to where a build tool has put its copy of the repository.
    "runtime_path",  # Found in a frame's path, as printed, that is in a language's own library.
    "dependency_path",  # Found in a path that is not the user's. The checkout is taken off first.
    "package_path",  # Found in an installed package's path. Its one group is the package's name.
    "dependency_failed_above",  # The output above is a dependency's, if any `name` was fetched.
    "dependency_failed_below",  # Like `dependency_failed_above`, for the output below.
    "dependency_fetched",  # The package `name` comes from a registry.
    "no_place",  # Found in a line that only looks like a pointer into the user's code.
    "recap_place",  # Above a ruler, the `path` and `line` of the instruction whose command failed.
    "coverage_row",  # A file's row in a report of coverage, with its `percent` if it has one.
    "coverage_heading",  # The heading above the rows that `coverage_row` matches.
    # Reports
    "path_follows",  # Matches a tool's own words before a path, which prose seldom follows.
    "chatter",  # Matches progress, debugging or bookkeeping, which no excerpt or message needs.
    "verbose_heading",  # Matches a report's line below which only lines about faults are needed.
    "overload",  # Found where a compiler names an overload that it tried, or says why it failed.
    "message_suffix",  # Found at the end of a diagnostic's message, and no part of it.
    # Lines that show which folder a tool's paths are relative to, by the language of the files.
    # `describe/folders.py` describes the groups.
    "script_folder",
    "python_folder",
    "go_folder",
    "rust_folder",
    "native_folder",
    # Transient failures. See also `CuedList`.
    "download",  # Found in or near a failed request that fetched something for the job.
    "download_step",  # Found in an action's name, or in a line of a script, that only fetches.
    "upload_step",  # Found in a script whose client of downloads sends data instead.
    "download_went_on",  # After a failed request, shows that it was tried again or work went on.
    "download_given_up",  # Says that a request is not tried again.
    "download_closing",  # Found in a line below a failed download that adds no error of its own.
    "retry_option",  # Finds the `count` of further attempts that a call makes without saying so.
    "failed_attempt",  # Finds the exit `code` that such a call would end with after one attempt.
    "unknown_package",  # Finds the `name` of a package that none of several indexes lists.
    "main_index",  # Found in the address of the index that holds most such packages.
    "lasting_fault",  # Found in or near a failed request that another attempt would not mend.
    "missing_result",  # Found in a step's complaint that lacks what an earlier step should make.
]
CuedList = Literal[
    "server_busy",  # Found where a server or its gateway is overloaded, or does not answer.
    "lookup_failed",  # Found where a host's name could not be looked up.
    "request_failed",  # Found where a request timed out, was cut off, or got another 5xx status.
    "download_failed",  # Found in an error that a failed download leaves, and that omits why.
]
"""Lists of patterns that are tried on most failures, and so have cues in the index."""
WordTable = Literal[
    "own_package_launcher",  # By package manager: the words that replace a `package_launcher`.
    "sample_path",  # By a `reproduce`'s first word: a path such as it prints from its folder.
    "task_in_progress",  # By program: the starts of lines which show that it was running a task.
    "diff_reader",  # By the start of a diff: the module in `tools` that has its `DIFF_FORM`.
    "distribution",  # By the name that code imports: the name that is installed.
]
PatternTable = Literal[
    "language",  # By a language's file extension: found in its commands and in their output.
    "session",  # By a runner's call: finds, in a line that it echoes, the `name` to append.
    "hook",  # By a runner's call: finds the `name` to append, above the output of one tool.
    "failed_task",  # By program: finds the task's `name` in a line of `task_in_progress`.
    "echoed_command",  # By a text in the line: finds the `script` that a task runner prints.
    "advice",  # By a text in the line: finds the `advice` that a tool gives about an error.
    "edited_files",  # By a text in the line: found where a tool says that it rewrote files.
    "success",  # By a text in the line: found in the closing line of a run that went well.
]

_MATCHES_NOTHING = r"[^\x00-\x{10FFFF}]"


@cache
def _additions_by_name() -> dict[str, list[Any]]:
    """Return what each folder adds, by list name. The cache saves going through the index again."""
    additions: dict[str, list[Any]] = {}
    for name, _, addition in tool_index()["signs"]:
        additions.setdefault(name, []).append(addition)
    return additions


@cache
def signs(name: WordList | PatternList) -> tuple[str, ...]:
    """Return the entries of a list as they are written, in the order of the folders' names."""
    return tuple(
        dict.fromkeys(sign for addition in _additions_by_name().get(name, ()) for sign in addition)
    )


@cache
def sign_table(name: WordTable | PatternTable) -> Mapping[str, tuple[str, ...]]:
    """Return a table's entries by key. Several folders may add to one key."""
    table: dict[str, tuple[str, ...]] = {}
    for addition in _additions_by_name().get(name, ()):
        for key, entries in addition.items():
            table[key] = (*table.get(key, ()), *entries)
    return table


@cache
def sign_pattern(name: PatternList) -> Pattern:
    """Return one pattern that matches where any entry does. For groups, use `sign_patterns`."""
    return Pattern(any_pattern(signs(name)))


@cache
def sign_patterns(name: PatternList) -> tuple[Pattern, ...]:
    """Return each entry of a list as a separate pattern, with its own groups."""
    return tuple(pattern_of(source) for source in signs(name))


def find_sign(name: PatternTable, text: str) -> Match | None:
    """Return the first match of a pattern whose key is in the text. It is cheap for every line."""
    for key, sources in sign_table(name).items():
        if key in text:
            for source in sources:
                if match := pattern_of(source).search(text):
                    return match
    return None


@cache
def _cued_sources(name: CuedList) -> list[tuple[str, list[str]]]:
    """Return each pattern of a list with its cues, one of which any line that it matches holds."""
    return [(source, cues) for of, source, cues in tool_index()["sign cues"] if of == name]


def texts_with_sign(name: CuedList, texts: Sequence[str]) -> set[str]:
    """Return the texts in which an entry is found. Only entries whose cue is there are compiled."""
    folded = "\n".join(texts).casefold()
    possible = [
        pattern_of(source)
        for source, cues in _cued_sources(name)
        if any(map(folded.__contains__, cues))
    ]
    return {text for pattern in possible for text in texts if pattern.search(text)}


def any_pattern(sources: Iterable[str]) -> str:
    """Return the source of a pattern that matches where any of these does."""
    alternatives = "|".join(f"(?:{source})" for source in sources)
    return f"(?:{alternatives or _MATCHES_NOTHING})"


def any_word(name: WordList) -> str:
    """Return the source of a pattern that matches any word of a list."""
    return any_pattern(rf"\Q{word}\E" for word in signs(name))
