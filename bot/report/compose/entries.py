"""Build the entry for one cause: its message, excerpt, change, hint, command and patch."""

from collections.abc import Iterable, Sequence
from itertools import chain

from bot.diagnosis.describe.masking import masked_like
from bot.diagnosis.model import ExcerptLine, Finding, Location, StackFrame
from bot.diagnosis.repository.changes.hunks import (
    MAX_LINE_CHARS,
    is_gap_marker,
    narrow_hunk,
    shorten_hunk,
)
from bot.report.compose.arrangement import is_formatting
from bot.report.compose.changes import ChangeSentences, needs_hunk
from bot.report.compose.names import Namer
from bot.report.compose.patches import offered_patch
from bot.report.grouping import CommitCause, JobSighting, is_gate, is_unclear
from bot.report.scrubbing import Scrubber
from bot.report.state import UNREAD_MESSAGES, Evidence, Explanation
from bot.report.text import cut
from bot.report.view import (
    ChangeView,
    Excerpt,
    ModelReading,
    Phrase,
    QuotedLine,
    ReportEntry,
    StepLabel,
    TextPiece,
)
from bot.report.wording import NO_CLEAR_CAUSE, TRANSIENT

MAX_UPGRADES = 3
MAX_FILES = 50
MAX_CITED = 5
VERSION_WIDTH = 50
READING_WIDTH = 700
_SHORT_ENOUGH_FOR_A_TITLE = 80
_DIFF_HEADERS = ("--- ", "+++ ", "diff --git ", "diff -u ", "@@ -")


class EntryBuilder:
    """Builds the entries of one report."""

    def __init__(self, scrub: Scrubber, names: Namer, *, withheld: bool) -> None:
        self._scrub, self._names, self._withheld = scrub, names, withheld
        self._sentences = ChangeSentences(scrub, names)

    def build(self, cause: CommitCause, *, detailed: bool = True) -> ReportEntry:
        """Build a cause's entry. An unclear cause gets the end of the step, and no message."""
        sighting, finding = cause.first, cause.first.finding
        entry = ReportEntry(
            title_override=_fallback_title(sighting),
            log=_log_link(sighting),
            remarks=self._remarks(sighting),
        )
        if finding is None or not _has_text(finding):
            return entry
        if cause.is_clear:
            entry = self.from_finding(cause)._replace(remarks=entry.remarks)
        else:
            # A hint that was checked against the script can say why the log has only an exit code.
            hint = finding.hint if finding.exit_code_only and finding.hint_checked else None
            entry = entry._replace(change=self._change(cause), hint=self._scrub.line(hint or ""))
        if not detailed:
            return entry
        patch = offered_patch(finding, self._scrub) if cause.is_clear else ""
        return entry._replace(
            excerpt=self.excerpt(finding, to_the_end=not cause.is_clear),
            patch=patch,
            is_patch_printed=bool(patch) and not finding.patch_made,
            reading=self._reading(cause.explanation) if cause.explanation else None,
            step=self.step(cause.findings),
        )

    def from_finding(self, cause: CommitCause) -> ReportEntry:
        """Build an entry from what the finding says, even if it is too weak to be the cause."""
        finding, scrub = cause.findings[0], self._scrub
        place = self._names.place(finding.location) if finding.location else None
        return ReportEntry(
            message=scrub.line(finding.message).strip() or "…",
            title_override=_title_for_diff(finding),
            place=place,
            places=tuple(self._names.place(location).text for location in cause.places[:MAX_FILES]),
            frames=tuple(map(self._frame_label, finding.frames)),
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
            log=_log_link(cause.first),
            log_line=finding.log_line,
        )

    def excerpt(self, finding: Finding, *, to_the_end: bool = False) -> Excerpt:
        """Quote the finding's lines. With `to_the_end`, they are shown as the end of the step."""
        rows = finding.excerpt
        if not rows and (to_the_end or len(finding.headline) > _SHORT_ENOUGH_FOR_A_TITLE):
            rows = (ExcerptLine(finding.log_line, finding.headline),)
        numbers = [row.log_line for row in rows]
        has_log_lines = any(numbers)
        if to_the_end:
            return Excerpt(self.lines(rows), None, "The failed step ends:" if has_log_lines else "")
        caption = ""
        if has_log_lines and finding.origin == "annotation":
            caption = "The step's last output:"
        elif finding.origin == "junit":
            caption = "From the JUnit report:"
        return Excerpt(self.lines(rows), _anchor_of(finding, rows), caption, finding.assertion)

    def lines(self, rows: Sequence[ExcerptLine]) -> tuple[QuotedLine, ...]:
        texts = self._scrub.lines([row.text for row in rows])
        return tuple(QuotedLine(row.log_line, text) for row, text in zip(rows, texts, strict=False))

    def step(self, findings: Iterable[Finding]) -> StepLabel | None:
        """Return the failed step, if it has the same name in every job."""
        steps = {(finding.step, finding.workflow) for finding in findings}
        names = {name for name, _ in steps}
        if len(names) != 1 or not (name := names.pop()):
            return None
        definition = steps.pop()[1] if len(steps) == 1 else None
        return StepLabel(
            self._scrub.name(name), self._names.in_head(definition) if definition else None
        )

    def status_tags(self, cause: CommitCause, job_count: int = 0) -> dict[str, Phrase]:
        """Return the cause's status tags, such as `also fails on main` or `running again`.

        Two causes have the same key for a tag that holds for both. `job_count` is how many jobs
        the tags speak of, if that is not just the cause's own jobs.
        """
        sightings = cause.sightings
        tags = {}
        for evidence in cause.evidence:
            key = f"{evidence.kind} {evidence.branch} {evidence.since}"
            subject = ""
            if evidence.kind == "passes_on_base":
                subject = "the job" if (job_count or len(sightings)) == 1 else "the jobs"
                if (passed := sum(map(_passed_on_base, sightings))) < len(sightings):
                    key = f"some jobs of {id(cause)}"
                    subject = f"{passed:,} of the {len(sightings):,} jobs"
            tags[key] = self._evidence_tag(evidence, subject)
        if all(sighting.run.merge_queue for sighting in sightings):
            tags["merge queue"] = (TextPiece("in the merge queue"),)
        if cause.was_retried:
            return tags  # The sentence on the retry says the rest.
        if all(sighting.is_running_again for sighting in sightings):
            tags["running again"] = (TextPiece("running again"),)
        if cause.is_transient:
            tags["transient"] = (TextPiece(TRANSIENT),)
        return tags

    def _frame_label(self, frame: StackFrame) -> str:
        label = self._scrub.line(frame.path)
        if frame.line:
            label += f":{frame.line}"
        if function := self._scrub.line(frame.function or ""):
            label += f" in {function}"
        return label

    def _command(self, command: str | None) -> str:
        """Return the command, or nothing if scrubbing would alter it.

        An altered command would not do its job, and might be badly quoted.
        """
        if command and command.isprintable() and self._scrub.leaves_alone(command):
            return command
        return ""

    def _evidence_tag(self, evidence: Evidence, jobs: str) -> Phrase:
        branch = TextPiece(self._scrub.name(evidence.branch or "the base"), evidence.url, code=True)
        match evidence.kind:
            case "fails_on_base" if evidence.since:
                since = self._names.commit(evidence.since)
                return TextPiece("failing on"), branch, TextPiece("since"), since
            case "fails_on_base":
                return TextPiece("also fails on"), branch
            case "mended_on_base":
                return TextPiece("mended on"), branch, TextPiece("since: merge or rebase")
            case "passes_on_base":
                # Only the job's result was seen. The base may not have the test that fails here.
                return TextPiece(f"{jobs} passed on"), branch
            case "passed_on_retry":
                return (TextPiece("passed on retry", evidence.url),)
            case "flaky_before":
                return (TextPiece("flaky before", evidence.url),)

    def _change(self, cause: CommitCause, beside: TextPiece | None = None) -> ChangeView | None:
        if (change := cause.change) is None:
            return None
        rows = masked_like(cause.findings, shorten_hunk(change.hunk) if needs_hunk(change) else ())
        # Lines are scrubbed without their diff signs, which the redact patterns do not expect.
        texts = self._scrub.lines([_without_sign(row) for row in rows])
        hunk = [_sign_of(row) + text for row, text in zip(rows, texts, strict=False)]
        return ChangeView(
            self._names.in_head(Location(change.path, change.line)),
            self._sentences.of_change(change, tests=cause.count, beside=beside),
            narrow_hunk(hunk, MAX_LINE_CHARS),
            is_new_test=cause.is_new_test,
        )

    def _leads(self, cause: CommitCause) -> Phrase:
        tests = len(cause.tests)
        subject = {0: "The failure reaches", 1: "The test reaches"}.get(tests, "The tests reach")
        return self._sentences.of_leads(cause.leads, subject)

    def _upgrades(self, cause: CommitCause) -> tuple[Phrase, ...]:
        def short(text: str, *, code: bool = False) -> TextPiece:
            return TextPiece(cut(self._scrub.line(text), VERSION_WIDTH), code=code)

        upgrades = next((finding.upgrades for finding in cause.findings if finding.upgrades), ())
        return tuple(
            (
                short(upgrade.name, code=True),
                short(upgrade.before),
                TextPiece("→"),
                short(upgrade.after),
            )
            for upgrade in upgrades[:MAX_UPGRADES]
        )

    def _reading(self, explanation: Explanation) -> ModelReading:
        return ModelReading(
            model=self._scrub.name(explanation.model),
            cause=cut(self._scrub.line(explanation.cause), READING_WIDTH),
            fix=cut(self._scrub.line(explanation.fix), READING_WIDTH),
            cited=self.lines(explanation.cited[:MAX_CITED]),
        )

    def _remarks(self, sighting: JobSighting) -> tuple[str, ...]:
        """Return sentences about how the job's log was read."""
        notes = list(sighting.diagnosis.notes) if sighting.diagnosis and not sighting.rank else []
        if sighting.job and sighting.job.unread and sighting.finding:
            notes.append(
                f"{UNREAD_MESSAGES[sighting.job.unread]}, so this comes from the job's annotations."
            )
        if sighting.finding and not _has_text(sighting.finding) and not self._withheld:
            notes.append("The log's text was not kept. /whyred analyses it again.")
        return tuple(self._scrub.sentences(notes))


def _anchor_of(finding: Finding, rows: Sequence[ExcerptLine]) -> int | None:
    """Return the index of the error's own row. That is a JUnit report's, if it gave the message."""
    unnumbered = ((index, row.text.strip()) for index, row in enumerate(rows) if not row.log_line)
    reported = (index for index, text in unnumbered if text and finding.message.startswith(text))
    logged = (index for index, row in enumerate(rows) if row.log_line == finding.log_line)
    return next(chain(reported, logged), None)


def _without_sign(row: str) -> str:
    return row[1:] if row.startswith(("+", "-", " ")) else row


def _sign_of(row: str) -> str:
    if is_gap_marker(row):
        return ""
    return row[0] if row.startswith(("+", "-")) else " "


def _has_text(finding: Finding) -> bool:
    return bool(finding.headline or finding.excerpt)


def _title_for_diff(finding: Finding) -> str:
    """Return a title for a finding whose message is a diff header, which only repeats the place."""
    if finding.test or not finding.location or not finding.message.startswith(_DIFF_HEADERS):
        return ""
    return f"The {'formatter' if is_formatting(finding) else 'step'} wants a change"


def _log_link(sighting: JobSighting) -> TextPiece | None:
    label = "log" if sighting.job and not sighting.job.unread else "details"
    return TextPiece(label, sighting.log_url) if sighting.log_url else None


def _fallback_title(sighting: JobSighting) -> str:
    """Return the title of an entry that has no message to show."""
    if sighting.finding:
        return NO_CLEAR_CAUSE if is_unclear(sighting.finding) else "Cause not shown"
    if sighting.job is None:
        return "The workflow failed with no failed job"
    if is_gate(sighting.job):
        return "Only checks the results of other jobs"
    if sighting.job.conclusion == "timed_out":
        return "The job timed out"
    return UNREAD_MESSAGES[sighting.job.unread] if sighting.job.unread else NO_CLEAR_CAUSE


def _passed_on_base(sighting: JobSighting) -> bool:
    if not sighting.job or not sighting.finding:
        return False
    evidence = sighting.job.evidence.get(sighting.finding.fingerprint, ())
    return any(item.kind == "passes_on_base" for item in evidence)
