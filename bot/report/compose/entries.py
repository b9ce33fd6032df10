"""What is said about one cause."""

from collections.abc import Iterable, Sequence

from bot.diagnosis.describe.masking import masked_like
from bot.diagnosis.model import ExcerptLine, Finding, Location
from bot.diagnosis.repository.changes.hunks import MAX_LINE_CHARS, is_remark, narrowed, shortened
from bot.report.compose.arrangement import is_formatting
from bot.report.compose.changes import Sentences, needs_hunk
from bot.report.compose.names import Namer
from bot.report.compose.patches import offered_patch
from bot.report.grouping import Cause, Sighting, is_gate, is_unclear
from bot.report.scrubbing import Scrubber
from bot.report.state import UNREAD, Evidence, Explanation
from bot.report.text import cut
from bot.report.view import Changed, Entry, Excerpt, FailedStep, Phrase, Piece, QuotedLine, Reading

NO_CLEAR_CAUSE = "No clear cause was found"
MAX_UPGRADES = 3
MAX_FILES = 50
MAX_CITED = 5
VERSION_WIDTH = 50
READING_WIDTH = 700
_SHORT_ENOUGH_FOR_A_TITLE = 80
_DIFF_HEADERS = ("--- ", "+++ ", "diff --git ", "diff -u ", "@@ -")


class Entries:
    def __init__(self, scrub: Scrubber, names: Namer, *, withheld: bool) -> None:
        self._scrub, self._names, self._withheld = scrub, names, withheld
        self._sentences = Sentences(scrub, names)

    def of(self, cause: Cause, *, detailed: bool = True) -> Entry:
        """With low confidence an entry has the end of the step, and claims nothing."""
        seen, finding = cause.first, cause.first.finding
        entry = Entry(instead=_instead(seen), log=_log(seen), remarks=self._remarks(seen))
        if finding is None or not _has_text(finding):
            return entry
        if cause.clear:
            entry = self.claim(cause)._replace(remarks=entry.remarks)
        else:
            # A look at the script can tell why the log has only an exit code.
            hint = finding.hint if finding.exit_code_only and finding.hint_checked else None
            entry = entry._replace(change=self._change(cause), hint=self._scrub.line(hint or ""))
        if not detailed:
            return entry
        patch = offered_patch(finding, self._scrub) if cause.clear else ""
        return entry._replace(
            excerpt=self.excerpt(finding, to_the_end=not cause.clear),
            patch=patch,
            is_patch_printed=bool(patch) and not finding.patch_made,
            reading=self._reading(cause.explanation) if cause.explanation else None,
            step=self.step(cause.findings),
        )

    def claim(self, cause: Cause) -> Entry:
        """What a finding says, whether or not it is sure enough to be called a cause."""
        finding, scrub = cause.findings[0], self._scrub
        frames = (
            (scrub.line(f.path), f.line, scrub.line(f.function or "")) for f in finding.frames
        )
        place = self._names.place(finding.location) if finding.location else None
        return Entry(
            message=scrub.line(finding.message).strip() or "…",
            instead=_in_place_of_diff(finding),
            place=place,
            places=tuple(self._names.place(at).text for at in cause.places[:MAX_FILES]),
            frames=tuple(
                path + f":{line}" * bool(line) + f" in {function}" * bool(function)
                for path, line, function in frames
            ),
            affected=self._names.affected(cause),
            change=self._change(cause, place),
            leads=self._leads(cause),
            untouched=self._sentences.of_untouched(cause.untouched),
            upgrades=self._upgrades(cause),
            hint=scrub.line(finding.hint or ""),
            hint_links=tuple(filter(scrub.leaves_alone, finding.hint_links)),
            command=self._command(finding.reproduce),
            fix=self._command(finding.fix),
            confidence=finding.confidence,
            log=_log(cause.first),
            log_line=finding.log_line,
        )

    def excerpt(self, finding: Finding, *, to_the_end: bool = False) -> Excerpt:
        rows = finding.excerpt
        if not rows and (to_the_end or len(finding.headline) > _SHORT_ENOUGH_FOR_A_TITLE):
            rows = (ExcerptLine(finding.log_line, finding.headline),)
        numbers = [row.log_line for row in rows]
        caption = "The step's last output:" if finding.origin == "annotation" else ""
        if to_the_end:
            return Excerpt(self.lines(rows), None, "The failed step ends:" * any(numbers))
        anchor = numbers.index(finding.log_line) if finding.log_line in numbers else None
        return Excerpt(self.lines(rows), anchor, caption * any(numbers), finding.assertion)

    def lines(self, rows: Sequence[ExcerptLine]) -> tuple[QuotedLine, ...]:
        texts = self._scrub.lines([row.text for row in rows])
        return tuple(QuotedLine(row.log_line, text) for row, text in zip(rows, texts, strict=False))

    def step(self, findings: Iterable[Finding]) -> FailedStep | None:
        """The failed step, when it is the same in every job."""
        steps = {(finding.step, finding.workflow) for finding in findings}
        names = {name for name, _ in steps}
        if len(names) != 1 or not (name := names.pop()):
            return None
        written = steps.pop()[1] if len(steps) == 1 else None
        return FailedStep(self._scrub.name(name), self._names.in_head(written) if written else None)

    def standing(self, cause: Cause, jobs: int = 0) -> dict[str, Phrase]:
        """Whose failure it is. The keys are equal where the same holds for two causes.

        `jobs` is how many the words are to speak of, if not just the cause's own.
        """
        seen, said = cause.sightings, {}
        for evidence in cause.evidence:
            key, subject = f"{evidence.kind} {evidence.branch} {evidence.since}", ""
            if evidence.kind == "passes_on_base":
                subject = "the job" if (jobs or len(seen)) == 1 else "the jobs"
                if (passed := sum(map(_passed_on_base, seen))) < len(seen):
                    key = f"some jobs of {id(cause)}"
                    subject = f"{passed:,} of the {len(seen):,} jobs"
            said[key] = self._evidence(evidence, subject)
        circumstances = {
            "in the merge queue": all(one.run.merge_queue for one in seen),
            "running again": all(
                one.run.status == "pending" and not (one.job and one.job.early) for one in seen
            ),
        }
        return said | {words: (Piece(words),) for words, holds in circumstances.items() if holds}

    def _command(self, command: str | None) -> str:
        """A command that was altered no longer does its job, and may be badly quoted."""
        whole = command and command.isprintable() and self._scrub.leaves_alone(command)
        return command if command and whole else ""

    def _evidence(self, evidence: Evidence, jobs: str) -> Phrase:
        branch = Piece(self._scrub.name(evidence.branch or "the base"), evidence.url, code=True)
        match evidence.kind:
            case "fails_on_base" if evidence.since:
                since = self._names.commit(evidence.since)
                return Piece("failing on"), branch, Piece("since"), since
            case "fails_on_base":
                return Piece("also fails on"), branch
            case "mended_on_base":
                return Piece("mended on"), branch, Piece("since: merge or rebase")
            case "passes_on_base":
                # Only the job's result was seen. The base may not have the test that fails here.
                return Piece(f"{jobs} passed on"), branch
            case "passed_on_retry":
                return (Piece("passed on retry", evidence.url),)
            case "flaky_before":
                return (Piece("flaky before", evidence.url),)

    def _change(self, cause: Cause, beside: Piece | None = None) -> Changed | None:
        if (change := cause.change) is None:
            return None
        rows = masked_like(cause.findings, shortened(change.hunk) if needs_hunk(change) else ())
        # Without its sign, a line is what the repository's patterns were written for.
        texts = self._scrub.lines([row[row.startswith(("+", "-", " ")) :] for row in rows])
        hunk = [_sign_of(row) + text for row, text in zip(rows, texts, strict=False)]
        return Changed(
            self._names.in_head(Location(change.path, change.line)),
            self._sentences.of_change(change, tests=cause.count, beside=beside),
            narrowed(hunk, MAX_LINE_CHARS),
            is_new_test=cause.is_new_test,
        )

    def _leads(self, cause: Cause) -> Phrase:
        tests = len(cause.tests)
        subject = {0: "The failure reaches", 1: "The test reaches"}.get(tests, "The tests reach")
        return self._sentences.of_leads(cause.leads, subject)

    def _upgrades(self, cause: Cause) -> tuple[Phrase, ...]:
        def short(text: str, *, code: bool = False) -> Piece:
            return Piece(cut(self._scrub.line(text), VERSION_WIDTH), code=code)

        upgrades = next((found.upgrades for found in cause.findings if found.upgrades), ())
        return tuple(
            (short(one.name, code=True), short(one.before), Piece("→"), short(one.after))
            for one in upgrades[:MAX_UPGRADES]
        )

    def _reading(self, said: Explanation) -> Reading:
        cause, fix = (cut(self._scrub.line(t), READING_WIDTH) for t in (said.cause, said.fix))
        return Reading(self._scrub.name(said.model), cause, fix, self.lines(said.cited[:MAX_CITED]))

    def _remarks(self, seen: Sighting) -> tuple[str, ...]:
        """Sentences about how the job's log was read."""
        notes = list(seen.diagnosis.notes) if seen.diagnosis and not seen.rank else []
        if seen.job and seen.job.unread and seen.finding:
            notes.append(f"{UNREAD[seen.job.unread]}, so this comes from the job's annotations.")
        if seen.finding and not _has_text(seen.finding) and not self._withheld:
            notes.append("The log's text was not kept. /whyred analyses it again.")
        return tuple(self._scrub.sentences(notes))


def _sign_of(row: str) -> str:
    if is_remark(row):
        return ""
    return row[0] if row.startswith(("+", "-")) else " "


def _has_text(finding: Finding) -> bool:
    return bool(finding.headline or finding.excerpt)


def _in_place_of_diff(finding: Finding) -> str:
    """A diff's first line says no more than the place does."""
    if finding.test or not finding.location or not finding.message.startswith(_DIFF_HEADERS):
        return ""
    return f"The {'formatter' if is_formatting(finding) else 'step'} wants a change"


def _log(seen: Sighting) -> Piece | None:
    label = "log" if seen.job and not seen.job.unread else "details"
    return Piece(label, seen.log_url) if seen.log_url else None


def _instead(seen: Sighting) -> str:
    if seen.finding:
        return NO_CLEAR_CAUSE if is_unclear(seen.finding) else "Cause not shown"
    if seen.job is None:
        return "The workflow failed with no failed job"
    if is_gate(seen.job):
        return "Only checks the results of other jobs"
    if seen.job.conclusion == "timed_out":
        return "The job timed out"
    return UNREAD[seen.job.unread] if seen.job.unread else NO_CLEAR_CAUSE


def _passed_on_base(seen: Sighting) -> bool:
    said = seen.job.evidence.get(seen.finding.fingerprint, ()) if seen.job and seen.finding else ()
    return any(evidence.kind == "passes_on_base" for evidence in said)
