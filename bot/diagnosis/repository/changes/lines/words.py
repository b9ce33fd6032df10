"""Find an edit that shares a word with the error, but is not at the failure's location."""

from collections.abc import Callable

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.ties import Tie, tie_to_adjacent_edits
from bot.diagnosis.repository.code.code_text import Codebase
from bot.diagnosis.repository.code.declarations import is_distinctive
from bot.diagnosis.repository.code.outline import SCANNED_CHARS, code_in, is_code, words_of
from bot.diagnosis.repository.code.scopes import scope_of
from bot.diagnosis.repository.diff import DiffRow, Edit, Suspects
from bot.diagnosis.repository.manifests.formats import format_of
from bot.diagnosis.repository.messages.absences import failed_lookup_in, missing_in_finding
from bot.diagnosis.repository.messages.kinds import has_a_stack, is_syntax_error
from bot.diagnosis.repository.messages.refusals import (
    MIN_WORD_CHARS,
    has_word,
    is_settings,
    refused_words,
)
from bot.diagnosis.repository.sources import is_test_file, language_of
from bot.diagnosis.repository.subject import FailureInContext

_KEY = Pattern(r"""\s*(?:- |\w+: )?["'<]?([\w#@.-]+)(?:["']? *(?::(?:$| )|=|\{$)|>)""")
"""Captures the key in a line of settings, as in `retries: 3`, `retries = 3` or `<retries>`."""
_KEY_IS_REFUSED = Pattern(
    r"(?i)unknown|unrecogni[sz]ed|unexpected|deprecated|no longer|not allowed"
)
_KEY_IS_ABSENT = Pattern(r"(?i)not (?:found|set|defined)|missing|required|undefined")
_FILE_NAME = Pattern(r"[\w./-]+\.\w+")
_WORD = Pattern(r"[\w#@-]+(?:\.[\w-]+)*/?")
_JOINED = Pattern(r"\w[@.-]\w")
_UNUSED = Pattern(r"(?i)\bunused\b|(?:never|not) (?:used|read|accessed)|declared (?:and|but) not")
_QUOTED_NAME = Pattern(
    r"""['"`‘](?:[\w.:/-]*[.:/])?(\w+)['"`’]|(?:not used:|[Uu]nused import|Unused \w+ -) ([\w.]+)"""
)


def tie_to_word(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie a word that the message rejects to the only edit that added it, if it is not in code."""
    edits = [edit for file in index.files for edit in file.edits]
    for word in refused_words(subject.finding):
        if any(word in row.text for edit in edits for row in edit.removed):
            continue
        additions = [
            (edit, row) for edit in edits for row in edit.added if has_word(row.text, word)
        ]
        if len(additions) != 1:
            continue
        edit, row = additions[0]
        if not language_of(edit.path):
            return Tie("line", "word", edit, row, subject=word)
    return None


def tie_to_setting(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie a key or node that the message names to the one change of it in a settings file."""
    finding, place = subject.finding, subject.place
    if finding.test or finding.kind == "lint" or (place and language_of(place.path)):
        return None
    if _KEY_IS_REFUSED.search(finding.message):
        # The key itself is wrong, not its value, and `tie_to_word` has checked whether it is new.
        return None
    words = {
        word
        for word in (match[0] for match in _WORD.finditer(finding.message))
        if len(word) >= MIN_WORD_CHARS and not word.endswith("/")
        if is_distinctive(word) or _JOINED.search(word)
    }
    if not words:
        return None
    keys = {
        row: (edit, key[1])
        for file in index.files
        # Manifests and workflows have their own, more specific checks.
        if is_settings(file.path) and not (format_of(file.path) or file.path.startswith(".github/"))
        for edit in file.edits
        for row in (*edit.added, *edit.removed)
        if any(word in row.text for word in words)
        and not index.restyling.is_edit_only_restyled(edit)
        if (key := _KEY.match(row.text[:SCANNED_CHARS].rstrip())) and key[1] in words
    }
    # Changing the value of a key does not make the key go missing.
    still_set = {key for row, (_, key) in keys.items() if row.sign == "+"}
    ruled_out = still_set if _KEY_IS_ABSENT.search(finding.message) else set()
    suspects: Suspects = {}
    for row, (edit, name) in keys.items():
        if name not in ruled_out:
            suspects.setdefault(edit, row)
    tie = tie_to_adjacent_edits("line", "setting", suspects)
    return tie._replace(subject=keys[tie.row][1]) if tie and tie.row else None


def tie_to_unparsed_file(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie a parse error that names a file, but no line, to that file's only edit."""
    finding, tree = subject.finding, subject.snapshot.tree
    if subject.place or not is_syntax_error(finding):
        return None
    paths = {
        tree.resolve(match[0], subject.folder) for match in _FILE_NAME.finditer(finding.message)
    }
    edits = [edit for file in index.files if file.path in paths for edit in file.edits]
    return Tie("line", "whole-file", edits[0]) if len(edits) == 1 else None


def tie_to_logged_name(
    subject: FailureInContext, index: DiffIndex, reached: Callable[[], set[Edit]]
) -> Tie | None:
    """Tie a missing name in a caught and logged error to the edit that began to use the name.

    `reached` returns the edits that the failure reaches. It is called only when they are needed.
    """
    finding = subject.finding
    if missing_in_finding(finding) or not has_a_stack(finding):
        return None
    for missing in filter(None, (failed_lookup_in(line.text) for line in finding.excerpt)):
        name = missing.name
        if missing.kind == "file" or not is_distinctive(name):
            continue
        uses: Suspects = {
            edit: row
            for edit in reached()
            if not is_test_file(edit.path) and not any(name in old.text for old in edit.removed)
            for row in edit.added
            if has_word(row.text, name)
        }
        tie = tie_to_adjacent_edits("line", "word", uses)
        if tie and _is_only_in_new_lines(name, tie.edit.path, subject, index):
            return tie._replace(subject=name)
    return None


def _is_only_in_new_lines(
    name: str, path: str, subject: FailureInContext, index: DiffIndex
) -> bool:
    source, lines = index.source(path), (subject.snapshot.text(path) or "").split("\n")
    line_numbers = (number for number, line in enumerate(lines, 1) if name in line)
    return source is not None and all(number in source.added for number in line_numbers)


def tie_to_last_use(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie an unused import or variable to the edit in its scope that removed its last use."""
    message, place = subject.finding.message, subject.place
    match = _QUOTED_NAME.search(message) if _UNUSED.search(message) else None
    if not match or not place or not place.line or place.path not in index.by_path:
        return None
    name = (match[1] or match[2]).rpartition(".")[2]

    def uses_it(row: DiffRow) -> bool:
        is_mentioned = name in row.text and is_code(row.text)
        is_in_template = f"{{{name}" in row.text
        return is_mentioned and (is_in_template or name in words_of(code_in(row.text, place.path)))

    removals = [
        (edit, row)
        for edit in index.by_path[place.path].edits
        if not any(map(uses_it, edit.added))
        for row in filter(uses_it, edit.removed)
    ]
    file = Codebase(subject.snapshot).file(place.path) if removals else None
    if file is None or place.line > len(file.lines):
        return None
    scope = scope_of(file, place.line - 1)
    for edit, row in removals:
        if scope.start < row.line - 1 <= scope.stop:
            return Tie("frame", "last-use", edit, row, name)
    return None
