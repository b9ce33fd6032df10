"""A report's sections in Markdown, with a count of whatever there is no room for."""

from collections.abc import Iterator

from bot.report.markdown import entry as entries
from bot.report.markdown.escape import HTML, MARKDOWN, folded
from bot.report.markdown.fit import Detail, Screen
from bot.report.text import counted, dotted, listed, paragraphs
from bot.report.view import Entry, Piece, Report, Section

MAX_OPEN_ROWS = 5


def sections_markdown(
    report: Report, detail: Detail, screen: Screen | None, *, rest: str = ""
) -> Iterator[str]:
    """With no `screen`, everything is open. `rest` says where to find what is left out."""
    most = min(detail.causes, screen.entries) if screen else detail.causes
    said: set[Piece] = set()
    shown = 0
    for number, whole in enumerate(report.sections[:most]):
        section = whole._replace(
            entries=tuple(entry for entry in whole.entries if entry.rank < most),
            rows=tuple(row for row in whole.rows if row.rank < detail.rows),
        )
        shown += len(section.entries) + len(section.rows)
        if screen is None or number < screen.sections:
            yield _open(section, detail, screen, said)
        else:
            # The summary has the title already.
            body = _open(section._replace(title=""), detail, None, set(said))
            yield folded(_summary(section, detail), body)
    titled = [
        _title(section, entry, several=len(report.sections) > 1)
        for section in report.sections
        for entry in section.entries
        if most <= entry.rank < detail.causes + detail.titles
    ]
    if titled:
        yield folded(counted(len(titled), "more failure"), "\n".join(titled))
    if left := report.failures - shown - len(titled):
        yield f"Not shown: {counted(left, 'more failure')}. {rest}".rstrip()


def _open(section: Section, detail: Detail, screen: Screen | None, said: set[Piece]) -> str:
    lead, *others = section.entries
    blocks = [_header(section, detail), entries.open_entry(lead, detail, screen, said)]
    # What the pull request has to do with it belongs on the first screen, even if not to the lead.
    tied = None if lead.change else next((entry for entry in others if entry.change), None)
    for entry in others:
        if screen and entry is tied and screen.extras:
            blocks.append(entries.open_entry(entry, detail, screen._replace(lines=0), said))
        elif screen:
            blocks.append(entries.folded_entry(entry, detail, said))
        else:
            blocks += entries.open_entry(entry, detail, None, said), entries.log_link(entry)
    return paragraphs(*blocks, _table(section, detail, screen))


def _header(section: Section, detail: Detail) -> str:
    jobs, step = MARKDOWN.text(listed(section.jobs, detail.names)), MARKDOWN.text(section.step)
    if not jobs:
        where = step and f"Step: {step}"
    else:
        where = (jobs if section.title else f"**{jobs}**") + (f" › {step}" if step else "")
    return dotted(
        section.title and f"**{MARKDOWN.text(section.title)}**",
        where,
        entries.log_link(section.entries[0]),
        *map(MARKDOWN.phrase, section.standing),
    )


def _summary(section: Section, detail: Detail) -> str:
    lead, more = section.entries[0], len(section.entries) + len(section.rows) - 1
    run = entries.command(lead, HTML) if lead.fix else ""
    jobs = HTML.text(listed(section.jobs, 1))
    name = HTML.text(section.title) or jobs
    return dotted(
        name and f"<b>{name}</b>",
        f"run {run}" if run else entries.one_line(lead, HTML),
        f"and {more:,} more" if more else "",
        "the patch" if 0 < len(lead.patch) <= detail.patch else "",
        jobs if section.title else "",
        *map(HTML.phrase, section.standing),
    )


def _table(section: Section, detail: Detail, screen: Screen | None) -> str:
    if not (rows := section.rows):
        return ""
    change = section.entries[0].change
    same = change and all(row.change and row.change.place == change.place for row in rows)
    title = section.rows_title + (", tied to the same change" if same else "")
    table = entries.table(rows, detail, change if same else None)
    if screen is None or (screen.roomy and len(rows) <= MAX_OPEN_ROWS):
        return paragraphs(f"{title}:", table)
    return folded(title, table)


def _title(section: Section, entry: Entry, *, several: bool) -> str:
    jobs = MARKDOWN.text(listed(entry.jobs or section.jobs, 1)) if several else ""
    standing = map(MARKDOWN.phrase, section.standing if several else ())
    return "- " + dotted(
        entries.one_line(entry, MARKDOWN), jobs, *standing, entries.log_link(entry)
    )
