"""A whole commit's report on a terminal: what the comment would say."""

from dataclasses import replace

from bot.report import phrases
from bot.report.causes import Cause
from bot.report.progress import progress
from bot.report.report import WITHHELD, Report
from bot.report.state import Head
from bot.report.terminal import BOLD, DIM, INDENT, MAX_NAMES, YELLOW, Pen, finding_lines
from bot.report.text import counted, dotted, paragraphs

MAX_CAUSES = 50


def render_head_text(head: Head, *, colour: bool) -> str:
    pen = Pen(colour=colour)
    report = Report(head)
    caveats = [WITHHELD] * head.withhold_log_text + report.notes
    if head.config_problem:
        caveats += report.sentences([f".github/whyred.yml has an error: {head.config_problem}"])
    causes = report.causes
    if not causes:
        return paragraphs(pen(progress(report, report.commit)), *map(pen, caveats))
    if rest := len(causes[MAX_CAUSES:]):
        caveats.append(f"Not shown: {counted(rest, 'more cause')}.")
    return paragraphs(
        pen(dotted(report.heading, report.commit), BOLD),
        *(
            _cause(report, cause, f"{number}. " if len(causes) > 1 else "", pen)
            for number, cause in enumerate(causes[:MAX_CAUSES], 1)
        ),
        *map(pen, caveats),
        pen(dotted(*report.counts), DIM),
    )


def _cause(report: Report, cause: Cause, label: str, pen: Pen) -> str:
    if finding := report.finding(cause):
        place = report.in_tree(cause.findings[0].location)
        located = replace(finding, location=place) if place and place.line else finding
        lines = finding_lines(located, pen, label=label)
    else:
        lines = [pen(label + phrases.without_headline(cause.first), YELLOW)]
    jobs = dotted(phrases.jobs_label(report, cause, MAX_NAMES), *phrases.circumstances(cause))
    facts = {phrases.jobs_count(cause) or "Job": jobs, "Log": cause.first.log_url}
    for evidence in cause.evidence:
        claim, branch = phrases.evidence_words(report, evidence)
        facts[f"{claim.capitalize()} {branch}".strip()] = evidence.url
    lines.append("")
    lines += [
        f"{INDENT}{pen(f'{name}:', BOLD)} {pen(text)}" for name, text in facts.items() if text
    ]
    lines += [INDENT + pen(remark, DIM) for remark in phrases.remarks(report, cause)]
    return "\n".join(lines)
