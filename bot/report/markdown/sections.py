"""Render a report's sections in Markdown, with a count of the failures that do not fit."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.report.markdown import entry as entries
from bot.report.markdown.escape import HTML, MARKDOWN, folded
from bot.report.markdown.fit import DetailLimits, ScreenLimits
from bot.report.text import counted, dotted, listed, paragraphs
from bot.report.view import Report, ReportEntry, ReportSection, StepLabel, TextPiece
from bot.report.wording import ARTIFACTS, not_shown_sentence

MAX_OPEN_ROWS = 5
MIN_AFFECTED_TO_NAME = 3


def sections_markdown(
    report: Report, detail: DetailLimits, screen: ScreenLimits | None, *, rest: str = ""
) -> Iterator[str]:
    """Yield the Markdown of each section. With no `screen`, every section is open.

    `rest` is a sentence that says where to find the failures that are left out.
    """
    max_detailed = min(detail.max_detailed, screen.entries) if screen else detail.max_detailed
    listed_up_to = detail.max_detailed + detail.max_titles
    shown_changes: set[TextPiece] = set()
    shown = 0
    titles: list[str] = []
    for index, full_section in enumerate(report.sections):
        section = full_section._replace(
            entries=tuple(entry for entry in full_section.entries if entry.rank < listed_up_to),
            rows=tuple(row for row in full_section.rows if row.rank < detail.max_rows),
        )
        shown += len(section.entries) + len(section.rows)
        if index >= max_detailed:
            titles += (_list_item(entry, section) for entry in (*section.entries, *section.rows))
        elif screen is None or index < screen.sections:
            yield _open_section(section, detail, screen, shown_changes, max_detailed)
        else:
            # The summary has the title already.
            body = _open_section(
                section._replace(title=""), detail, None, set(shown_changes), max_detailed
            )
            yield folded(_summary(section, detail), body)
    if titles:
        yield _more_failures(titles)
    if left_out := report.failure_count - shown:
        yield f"{not_shown_sentence(left_out, 'more failure')} {rest}".rstrip()


def _open_section(
    section: ReportSection,
    detail: DetailLimits,
    screen: ScreenLimits | None,
    shown_changes: set[TextPiece],
    max_detailed: int,
) -> str:
    """Render an open section. Entries of rank `max_detailed` or more get a line each in a fold."""
    lead, *others = section.entries
    blocks = [_header(section, detail), entries.open_entry(lead, detail, screen, shown_changes)]
    # If the first entry is tied to no change, the first one that is tied to a change opens too.
    tied = None if lead.change else next((entry for entry in others if entry.change), None)
    for has_room, adjacent_entries in groupby(others, key=lambda entry: entry.rank < max_detailed):
        if not has_room:
            rest = list(adjacent_entries)
            blocks.append(_more_failures([_list_item(entry) for entry in rest], rest))
            continue
        for entry in adjacent_entries:
            if screen is None:
                blocks += (
                    entries.open_entry(entry, detail, None, shown_changes),
                    entries.log_link(entry),
                )
            elif entry is tied and screen.shows_extras:
                blocks.append(
                    entries.open_entry(entry, detail, screen._replace(lines=0), shown_changes)
                )
            else:
                blocks.append(entries.folded_entry(entry, detail, shown_changes))
    return paragraphs(*blocks, _table(section, detail, screen))


def _header(section: ReportSection, detail: DetailLimits) -> str:
    jobs, step = MARKDOWN.text(listed(section.jobs, detail.max_names)), _step(section.step)
    total = len(section.artifacts)
    artifacts = [MARKDOWN.piece(link) for link in section.artifacts[: detail.max_names]]
    if not jobs:
        where = f"Step: {step}" if step else ""
    else:
        where = jobs if section.title else f"**{jobs}**"
        if step:
            where += f" › {step}"
    return dotted(
        f"**{MARKDOWN.text(section.title)}**" if section.title else "",
        where,
        entries.log_link(section.entries[0]),
        f"{ARTIFACTS}: {listed(artifacts, detail.max_names, total)}" if artifacts else "",
        *map(MARKDOWN.phrase, section.status_tags),
    )


def _step(step: StepLabel | None) -> str:
    if step is None:
        return ""
    name = MARKDOWN.text(step.name)
    if step.place and not step.place.url:
        return f"{name} ({MARKDOWN.piece(step.place)})"
    return MARKDOWN.link(name, step.place.url) if step.place else name


def _summary(section: ReportSection, detail: DetailLimits) -> str:
    """Return the one line of HTML that stands for a folded section."""
    lead, more = section.entries[0], len(section.entries) + len(section.rows) - 1
    fix_command = entries.command(lead, HTML) if lead.fix else ""
    jobs = HTML.text(listed(section.jobs, 1))
    name = HTML.text(section.title) or jobs
    return dotted(
        f"<b>{name}</b>" if name else "",
        f"run {fix_command}" if fix_command else entries.one_line(lead, HTML),
        f"and {more:,} more" if more else "",
        "the patch" if 0 < len(lead.patch) <= detail.max_patch_length else "",
        jobs if section.title else "",
        *map(HTML.phrase, section.status_tags),
    )


def _table(section: ReportSection, detail: DetailLimits, screen: ScreenLimits | None) -> str:
    if not (rows := section.rows):
        return ""
    change = section.entries[0].change
    is_same_change = change and all(row.change and row.change.place == change.place for row in rows)
    title = section.rows_title + (", tied to the same change" if is_same_change else "")
    table = entries.table(rows, detail, change if is_same_change else None)
    if screen is None or (screen.roomy and len(rows) <= MAX_OPEN_ROWS):
        return paragraphs(f"{title}:", table)
    return folded(title, table)


def _more_failures(titles: Sequence[str], among: Sequence[ReportEntry] = ()) -> str:
    """Fold a list of one-line entries.

    The summary names the commonest failure `among` them, if that has many tests or places.
    """
    if len(titles) == 1:
        return titles[0]  # A fold would take the same room, and hide it.
    summary = counted(len(titles), "more failure")
    commonest = max(among, key=lambda entry: entry.affected.total, default=None)
    if commonest and commonest.affected.total >= MIN_AFFECTED_TO_NAME:
        summary += f", such as {entries.one_line(commonest, HTML)}"
    return folded(summary, "\n".join(titles))


def _list_item(entry: ReportEntry, section: ReportSection | None = None) -> str:
    """Render an entry as a list item. Give its `section` if no header shows that section's jobs."""
    jobs = MARKDOWN.text(listed(entry.jobs or section.jobs, 1)) if section else ""
    tags = map(MARKDOWN.phrase, section.status_tags if section else ())
    return "- " + dotted(entries.one_line(entry, MARKDOWN), jobs, *tags, entries.log_link(entry))
