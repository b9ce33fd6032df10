"""Tie a failure to a changed line. Each kind of evidence narrows the suspects; a tie names none."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from posixpath import splitext
from statistics import geometric_mean

from bot.diagnosis.locate.diff import CONTEXT, Diff, Edit, Row
from bot.diagnosis.locate.outline import head_of, strings_in, words_of
from bot.diagnosis.locate.sources import TEST_FILE, Sources, is_sure, language_of, places_of
from bot.diagnosis.locate.suspicion import UNSEEN, WHERE_IT_FAILED, Scene, Suspicion
from bot.diagnosis.locate.versions import is_named, packages_named
from bot.diagnosis.model import Change, ChangeReason, Diagnosis, Finding
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.redaction import Redactor

Suspects = dict[Edit, Row | None]
"""Edits, each with the very line that the evidence points at, if it points at one."""

SURE = 0.7
"""An edit is named if this share of the suspicion falls on it."""
ALONE = 0.9
"""The share that it takes where each of the failures points at an edit of its own."""
ELSEWHERE = 0.02
"""The weight of a cause that is not in the diff."""

_MISSING = Pattern(
    r"(?i)not (?:defined|found|declared|exported|exist|a (?:function|constructor))|undefined"
    r"|no (?:attribute|module|member|method|field|such|export|function)|unresolved|undeclared"
    r"|(?:cannot|can't|could not|unable to|failed to) (?:find|import|resolve|load)|missing|unknown"
    r"|unexpected keyword|KeyError|uninitialized constant|not provide an export"
)
_NAMED = Pattern(
    r"""['"`‘]([^'"`’\s]+)['"`’]|(?:undefined:|symbol:? +\w+|reference:?|constant) ([\w.:$]+)"""
    r"|([\w.$]+)\)? (?:is not (?:defined|a )|undefined)"
)
_FROM_OUTSIDE = Pattern(
    r"(?i)timed? ?out|connection|ECONN|network|\b(?:429|50[234])\b|no space|out of memory"
)


def with_changes(
    diagnosis: Diagnosis,
    diff: Diff,
    sources: Mapping[str, str] | None = None,
    *,
    on_base: Container[str] = (),
    project: ProjectRules | None = None,
) -> Diagnosis:
    """Fill in each failure's `change`.

    `sources` holds the text of the `files_wanted`, as far as they exist. `on_base` holds the
    fingerprints of failures that the base branch has too.
    """
    redactor = Redactor(project.redact if project else ())
    own = [one for one in diagnosis.findings if is_sure(one) and one.fingerprint not in on_base]
    failures = {}
    if own:
        files = Sources(diagnosis, diff, sources or {})
        failures = {one: _Failure(one, files) for one in own}
    leaders = _leaders([one for one in failures.values() if one.suspects])

    def change(finding: Finding) -> Change | None:
        if finding not in failures or not (found := failures[finding].cause(leaders)):
            return None
        reason, edit, row = found
        line = max(row.line if row else edit.line, 1)
        secret = redactor.redact(edit.path) != edit.path
        return None if secret else Change(edit.path, line, reason, edit.shown(row, redactor))

    findings = (replace(one, change=change(one)) for one in diagnosis.findings)
    return replace(diagnosis, findings=tuple(findings))


def _leaders(failures: Sequence["_Failure"]) -> dict["_Failure", list[Edit]]:
    """The edit that each failure points at. Tests that fail together mostly share one cause."""
    common = {
        edit: geometric_mean(one.weights.get(edit, UNSEEN) for one in failures)
        for edit in dict.fromkeys(edit for one in failures for edit in one.weights)
    }
    own = {one: one.leader(one.weights, ALONE) for one in failures}
    found = {}
    for one, edits in own.items():
        if shared := one.leader(common, SURE):
            found[one] = shared if edits in ([], shared) else []
        elif all(own.values()) or any(one.weights[edit] >= WHERE_IT_FAILED for edit in edits):
            found[one] = edits
    return found


class _Failure:
    def __init__(self, finding: Finding, files: Sources) -> None:
        self._finding, self._files = finding, files
        self._scene = Scene(finding, files)
        message = finding.message
        kinds = ("test", "exception", "compile")
        self._in_code = finding.kind in kinds and not _FROM_OUTSIDE.search(message)
        names = _NAMED.finditer(message) if _MISSING.search(message) else ()
        self._missing: list[str] = [next(filter(None, name.groups())) for name in names]
        self.suspects = self._weighed()
        self.weights = {edit: one.weight for edit, one in self.suspects.items()}

    def cause(
        self, leaders: Mapping["_Failure", list[Edit]]
    ) -> tuple[ChangeReason, Edit, Row | None] | None:
        """The strongest evidence, and the edit that it and the weaker kinds leave."""
        likeliest = partial(self._likeliest, leaders.get(self, []))
        evidence: list[tuple[ChangeReason, Callable[[], Suspects]]] = [
            ("line", self._failing_line),
            ("symbol", self._removed_definition),
            ("symbol", self._changed_string),
            ("line", lambda: likeliest("line")),
            ("frame", lambda: likeliest("frame")),
            ("symbol", lambda: self._removed_word() or likeliest("symbol")),
            ("test", lambda: likeliest("test")),
            ("dependency", self._dependency),
            ("only", self._only),
        ]
        left: Suspects = {}
        for reason, find in evidence:
            found = find()
            if not left:
                strongest, left = reason, found
            left = {edit: row for edit, row in left.items() if edit in found} or left
            if left and self._are_one(list(left)):
                (first, row), last = next(iter(left.items())), next(reversed(left))
                return strongest, Edit(first.path, first.rows, first.start, last.end), row
        return None

    def _are_one(self, edits: list[Edit]) -> bool:
        """Edits of one function that only a line or two part are one change to a reader."""
        homes = self._files.homes
        return all(
            one.rows is two.rows
            and two.start - one.end <= CONTEXT
            and homes.get(one) is homes.get(two)
            for one, two in pairwise(edits)
        )

    def _weighed(self) -> dict[Edit, Suspicion]:
        """Calls are followed only from a test. Other failures have just their frames."""
        if self._finding.kind == "lint":
            return {}
        found = self._scene.suspects()
        if not self._in_code or not self._finding.test:
            return {edit: one for edit, one in found.items() if one.reason in ("line", "frame")}
        return found | dict.fromkeys(self._dependency(), Suspicion(1))

    def _failing_line(self) -> Suspects:
        """A test's line fails for the faults of what it tests too, so it must show a new value."""
        place = self._scene.deepest
        found = self._files.edits_on(place) if place else {}
        if not place or not self._scene.is_test(place):
            return found
        said = set(words_of(self._finding.message))
        return {
            edit: row
            for edit, row in found.items()
            if (edit.removed or self._missing) and said & edit.words[1]
        }

    def _likeliest(self, edits: list[Edit], reason: ChangeReason) -> Suspects:
        """The leading edits, if this is the evidence for them."""
        best = self.suspects[max(edits, key=self.weights.__getitem__)] if edits else None
        return dict.fromkeys(edits, best.row) if best and best.reason == reason else {}

    def leader(self, weights: Mapping[Edit, float], share: float) -> list[Edit]:
        """The suspect, or the few that lie together, with this share of the suspects' weight."""
        groups: list[list[Edit]] = []
        for edit in self.suspects:
            if groups and self._are_one([groups[-1][-1], edit]):
                groups[-1].append(edit)
            else:
                groups.append([edit])
        each = [max(weights[edit] for edit in group) for group in groups]
        needed = share * (sum(each) + ELSEWHERE)
        return next((one for one, weight in zip(groups, each, strict=True) if weight >= needed), [])

    def _removed_definition(self) -> Suspects:
        """What the message misses: a file that is gone, or a name that is no longer defined."""
        found: Suspects = {}
        for name in self._missing:
            words = words_of(splitext(name)[0] if "/" in name and language_of(name) else name)
            for file in self._files.files if words else ():
                if file.gone and any(
                    one[-len(words) :] == words for one in _module_names(file.gone)
                ):
                    removal = file.edits if file.gone == file.path else []
                    found[next(iter(removal), Edit(file.path, [], 0, 0))] = None
                elif language_of(file.path):
                    old = {
                        e: row for e in file.edits for row in e.removed if _defines(row, words[-1])
                    }
                    if not any(_defines(row, words[-1]) for e in file.edits for row in e.added):
                        found |= old
        return found

    def _changed_string(self) -> Suspects:
        """A test expected the string that an edit took out, and got the one that it put in."""
        said = set(strings_in(self._scene.said) if self._finding.test else ())
        edits = self._files.code if said else ()
        return {
            edit: next(
                row for row in edit.added if edit.strings[1] & said & {*strings_in(row.text)}
            )
            for edit in edits
            if all(side & said for side in edit.strings)
        }

    def _removed_word(self) -> Suspects:
        """An edit that took the missing name out: an import, a key, a parameter."""
        names = {word for name in self._missing for word in words_of(name)[-1:]}
        edits = self._files.code if names else ()
        return {edit: None for edit in edits if names & edit.words[0]}

    def _dependency(self) -> Suspects:
        """For the first package named that has one, a manifest's entry, or else a lock file's."""
        for key in packages_named(self._finding):
            for name, edit, row in self._files.packages:
                if is_named(name, [key]):
                    return {edit: row}
        return {}

    def _only(self) -> Suspects:
        finding, files = self._finding, self._files
        unread = files.diff.partial or any(file.gone or not file.edits for file in files.files)
        # A change to one test file does not break the tests of another.
        own = {place.path for place in self._scene.places}
        edits = [one for one in files.edits if one.path in own or not TEST_FILE.search(one.path)]
        languages = {language_of(place.path) for place in places_of(finding)} - {None}
        alone = edits and edits[0] in files.homes and languages <= {language_of(edits[0].path)}
        weak = unread or finding.upgrades or not self._in_code
        return dict.fromkeys(edits) if alone and not weak else {}


def _module_names(path: str) -> list[list[str]]:
    words = words_of(splitext(path)[0])
    is_folder = words[-1:] in (["__init__"], ["index"], ["mod"])
    return [words_of(path), words[:-1] if is_folder else words]


def _defines(row: Row, name: str) -> bool:
    head = head_of(row.text) if name in row.text else None
    return bool(head and head[1] == name and (head[0] != "value" or not row.text[0].isspace()))
