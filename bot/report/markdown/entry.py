"""Render one failure in Markdown: open, folded, on one line, or as a row of a table."""

from collections.abc import Mapping, Sequence

from bot.diagnosis.repository.changes.hunks import is_gap_marker, narrow_hunk
from bot.report import wording
from bot.report.markdown.escape import (
    CELL,
    HTML,
    MARKDOWN,
    Markdown,
    fenced,
    folded,
    verbatim,
)
from bot.report.markdown.fit import DetailLimits, ScreenLimits
from bot.report.text import capitalised, cut, cut_start, dotted, listed, paragraphs, shortened
from bot.report.view import (
    ChangeView,
    ModelReading,
    NameList,
    Phrase,
    ReportEntry,
    TextPiece,
    join_phrase,
)

MESSAGE_WIDTH = 200
SHORT_MESSAGE_WIDTH = 120
PATH_WIDTH = 100
SHORT_PATH_WIDTH = 50
HINT_WIDTH = 1_000
MAX_COMMAND_LENGTH = 500
MAX_NAMES_IN_FOLD = 50


def open_entry(
    entry: ReportEntry,
    detail: DetailLimits,
    screen: ScreenLimits | None,
    shown_changes: set[TextPiece],
) -> str:
    """Render an entry with its title and body. With no `screen`, all of the body is open.

    `shown_changes` collects the places of the changes that are visible without unfolding, so that
    later entries can refer to them. A folded body gets a copy, since what it shows is hidden.
    """
    title = f"**{_title_text(entry, MARKDOWN, min(MESSAGE_WIDTH, detail.width))}**"
    title += _place_suffix(entry, MARKDOWN, PATH_WIDTH)
    jobs = MARKDOWN.text(f"in {listed(entry.jobs, detail.max_names)}") if entry.jobs else ""
    if screen and not screen.roomy and entry.affected.count_label:
        # The list of tests or places is folded, so the title gives their number.
        title += f", {entry.affected.count_label}"
    title = dotted(title, jobs, *map(MARKDOWN.phrase, entry.status_tags))
    if screen and screen.title_only:
        body = paragraphs(*_body(entry, detail, None, set(shown_changes)))
        return paragraphs(title, folded("Details", body) if body else "")
    if not entry.message and not entry.change and entry.excerpt.caption:
        title += f". {entry.excerpt.caption}"
    return paragraphs(title, *_body(entry, detail, screen, shown_changes))


def folded_entry(entry: ReportEntry, detail: DetailLimits, shown_changes: set[TextPiece]) -> str:
    jobs = MARKDOWN.text(listed(entry.jobs, detail.max_names))
    caption = "" if entry.message or entry.change else entry.excerpt.caption
    body = paragraphs(
        caption, *_body(entry, detail, None, set(shown_changes)), dotted(jobs, log_link(entry))
    )
    same = "the same change" if entry.change and entry.change.place in shown_changes else ""
    summary = dotted(one_line(entry, HTML), same)
    return folded(summary, body) if body else dotted(one_line(entry, MARKDOWN), same)


def one_line(entry: ReportEntry, style: Markdown) -> str:
    title = _title_text(entry, style, SHORT_MESSAGE_WIDTH) + _place_suffix(
        entry, style, SHORT_PATH_WIDTH
    )
    if entry.affected.count_label:
        title += f", {entry.affected.count_label}"
    return dotted(title, entry.job_count, *map(style.phrase, entry.status_tags))


def table(rows: Sequence[ReportEntry], detail: DetailLimits, change: ChangeView | None) -> str:
    """Render the rows as a table, without the columns that would be empty.

    Give `change` if the table's title already ties all the rows to it.
    """

    def cells(row: ReportEntry) -> list[str]:
        names = [CELL.piece(name) for name in row.affected.short[:1]]
        if row.change and row.change.is_new_test:
            change_note = "new test"
        elif row.change and not change:
            change_note = f"changed {_place(row.change.place, CELL)}"
        else:
            change_note = ""
        return [
            listed(names, 1, row.affected.total),
            CELL.code(shortened(row.message, min(MESSAGE_WIDTH, detail.width))),
            _place(row.place, CELL) if row.place else "",
            dotted(change_note, row.job_count, *map(CELL.phrase, row.status_tags)),
        ]

    lines = [["Test", "Message", "Place", ""], *map(cells, rows)]
    used = [column for column in range(len(lines[0])) if any(line[column] for line in lines[1:])]
    texts = [f"| {' | '.join(line[column] for column in used)} |" for line in lines]
    return "\n".join([texts[0], "|" + "---|" * len(used), *texts[1:]])


def log_link(entry: ReportEntry) -> str:
    if entry.log:
        return MARKDOWN.piece(entry.log)
    return wording.log_line_label(entry.log_line)


def command(entry: ReportEntry, style: Markdown) -> str:
    # A command is never cut, since half of one can do something else.
    _, text = entry.labelled_command
    return style.code(text) if 0 < len(text) <= MAX_COMMAND_LENGTH else ""


def names(affected: NameList, limit: int) -> str:
    return affected.listed(limit, lambda name: _place(name, MARKDOWN, PATH_WIDTH))


def _title_text(entry: ReportEntry, style: Markdown, width: int) -> str:
    return entry.title_override or style.code(shortened(entry.message, width))


def _place_suffix(entry: ReportEntry, style: Markdown, width: int) -> str:
    return f" in {_place(entry.place, style, width)}" if entry.place else ""


def _place(place: TextPiece, style: Markdown, width: int = SHORT_PATH_WIDTH) -> str:
    return style.piece(place._replace(text=cut_start(place.text, width)))


def _body(
    entry: ReportEntry,
    detail: DetailLimits,
    screen: ScreenLimits | None,
    shown_changes: set[TextPiece],
) -> list[str]:
    """Return the paragraphs below an entry's title. What `screen` has no room for is folded."""
    is_roomy = screen is None or screen.roomy
    shows_extras = screen is None or screen.shows_extras
    max_lines = min(screen.lines, detail.max_excerpt_lines) if screen else detail.max_excerpt_lines
    if entry.patch and not is_roomy:
        max_lines = 0  # With a patch to apply, the room is better spent on other failures.
    folded_parts: dict[str, str] = {}

    patch = verbatim(entry.patch, "diff") if 0 < len(entry.patch) <= detail.max_patch_length else ""
    is_patch_open = screen is None or (is_roomy and patch.count("\n") <= max_lines + 1)

    whole_excerpt = "" if patch and entry.is_patch_printed else _excerpt(entry, detail, screen)
    excerpt = whole_excerpt
    if whole_excerpt and max_lines < len(entry.excerpt.lines):
        excerpt = _brief_excerpt(entry, max_lines, detail.width)
    if excerpt != whole_excerpt:
        folded_parts["the whole excerpt"] = whole_excerpt

    hint = MARKDOWN.hint(cut(entry.hint, HINT_WIDTH), entry.hint_links)
    command_markup = command(entry, MARKDOWN)
    if command_markup in hint:
        command_markup = ""

    change = _change(entry, detail, shown_changes, roomy=is_roomy)
    if screen and screen.hunk != "whole" and entry.change and "\n" in change:
        sentence, _, whole_hunk = change.partition(":\n")
        folded_parts["the changed lines"] = whole_hunk
        rows = _brief_hunk(entry.change.hunk, entry) if screen.hunk == "brief" else []
        change = f"{sentence}:\n{_hunk(rows, detail)}" if rows else f"{sentence}."

    if not is_roomy and entry.affected.count_label and entry.affected.short:
        title = "the tests" if entry.affected.tests else "the places"
        folded_parts[title] = names(entry.affected, min(MAX_NAMES_IN_FOLD, 5 * detail.max_names))

    remarks = MARKDOWN.text(" ".join(entry.remarks[: detail.max_names]))
    reading = _reading(entry.reading, detail) if entry.reading else ""
    if not shows_extras:
        folded_parts |= {"a model's reading": reading, "remarks": remarks}

    return [
        change,
        *(f"{_sentence_of(sentence)}." for sentence in entry.sentences),
        entry.excerpt.caption if (entry.message or entry.change) and excerpt else "",
        excerpt,
        _upgrades(entry),
        f"**Hint:** {hint}" if hint else "",
        _affected(entry, detail, excerpt) if is_roomy or not entry.affected.count_label else "",
        f"**{entry.labelled_command[0]}:** {command_markup}" if command_markup else "",
        _patch_paragraph(entry, patch, is_open=is_patch_open),
        reading if shows_extras else "",
        remarks if shows_extras else "",
        _combined_fold(folded_parts),
        _job_logs(entry, detail.max_job_links),
    ]


def _patch_paragraph(entry: ReportEntry, code_block: str, *, is_open: bool) -> str:
    """Show the patch under its label. `code_block` is empty if the patch is too long to show."""
    if not entry.patch:
        return ""
    if not code_block:
        return "The patch is too long to show here: see the log."
    label = wording.patch_label(HTML.code(entry.apply_command))
    return f"{label}:\n{code_block}" if is_open else folded(label, code_block)


def _combined_fold(texts_by_title: Mapping[str, str]) -> str:
    """Put the texts that are not empty into one fold, whose summary lists their titles."""
    titles = [title for title, text in texts_by_title.items() if text]
    if not titles:
        return ""
    return folded(capitalised(listed(titles, 5)), paragraphs(*texts_by_title.values()))


def _excerpt(entry: ReportEntry, detail: DetailLimits, screen: ScreenLimits | None) -> str:
    """Return the excerpt as a code block, or nothing if it would only repeat the title.

    The title of an entry on the first screen shows more of the message than a folded one does.
    """
    rows = entry.excerpt.lines
    if len(rows) == 1 and rows[0].text.strip() == entry.message[:SHORT_MESSAGE_WIDTH]:
        return ""
    texts = [line.text for line in entry.excerpt.shortened(detail.max_excerpt_lines, detail.width)]
    is_lone = screen and len(texts) == 1 and not entry.title_override
    if is_lone and texts[0].strip() == shortened(entry.message, min(MESSAGE_WIDTH, detail.width)):
        return ""
    return fenced(texts)


def _brief_excerpt(entry: ReportEntry, lines: int, width: int) -> str:
    """Return a shortened excerpt, without the `left out` remarks at its start and end.

    The fold below it already shows that there is more.
    """
    rows = entry.excerpt.shortened(lines, width)
    quoted = [index for index, row in enumerate(rows) if not row.is_remark]
    return fenced(row.text for row in rows[quoted[0] : quoted[-1] + 1]) if quoted else ""


def _change(
    entry: ReportEntry, detail: DetailLimits, shown_changes: set[TextPiece], *, roomy: bool
) -> str:
    if (change := entry.change) is None:
        return ""
    sentence = _sentence_of(change.sentence)
    is_repeated = change.place in shown_changes
    shown_changes.add(change.place)
    if is_repeated or not change.hunk:
        return sentence + (", as above." if change.hunk else ".")
    hunk = list(change.hunk)
    if not roomy:
        changed = [index for index, row in enumerate(hunk) if row[0] != " "] or [0]
        # Only a change of one or two lines keeps a line of context on each side.
        context = 1 if changed[-1] - changed[0] < 2 else 0
        hunk = hunk[max(changed[0] - context, 0) : changed[-1] + 1 + context]
    return f"{sentence}:\n{_hunk(hunk, detail)}"


def _hunk(hunk: Sequence[str], detail: DetailLimits) -> str:
    rows = _without_margin([row[0] + row[1:].expandtabs(4).rstrip() for row in hunk])
    return fenced(narrow_hunk(rows, detail.width), "diff")


def _brief_hunk(hunk: Sequence[str], entry: ReportEntry) -> list[str]:
    """Return the changed lines that are not blank, or none if the excerpt quotes an added one."""
    rows = [row for row in hunk if row[0] in "+-" and row[1:].strip()]
    quoted = {line.text.strip() for line in entry.excerpt.lines}
    return [] if any(row[0] == "+" and row[1:].strip() in quoted for row in rows) else rows


def _sentence_of(phrase: Phrase) -> str:
    return join_phrase(phrase, lambda piece: _place(piece, MARKDOWN, PATH_WIDTH))


def _without_margin(rows: list[str]) -> list[str]:
    """Remove blank lines at both ends, and all but four columns of the shared indentation."""
    while rows and not rows[0].strip():
        del rows[0]
    while rows and not rows[-1].strip():
        del rows[-1]
    code = [row for row in rows if row[1:] and not is_gap_marker(row)]
    margin = min((len(row) - len(row[1:].lstrip()) for row in code), default=1)
    return [row if is_gap_marker(row) else row[0] + row[max(margin - 4, 1) :] for row in rows]


def _upgrades(entry: ReportEntry) -> str:
    versions = listed([MARKDOWN.phrase(upgrade) for upgrade in entry.upgrades], len(entry.upgrades))
    return f"{versions} since this last passed." if versions else ""


def _affected(entry: ReportEntry, detail: DetailLimits, excerpt: str) -> str:
    """List the cause's tests or places, unless the command or the excerpt names the only one."""
    affected = entry.affected
    shown = _letters(entry.labelled_command[1] + excerpt)
    # A long name is shown without its middle, so only its end is searched for.
    ends = [name.text.split("…")[-1] for name in affected.short[:1]]
    is_shown = any(_letters(end) in shown for end in ends)
    return "" if is_shown and not affected.count_label else names(affected, detail.max_names)


def _letters(text: str) -> str:
    """Keep only letters and digits, since a test's name may be escaped or spread over lines."""
    return "".join(filter(str.isalnum, text))


def _reading(reading: ModelReading, detail: DetailLimits) -> str:
    numbers = [str(line.number) for line in reading.cited if line.number]
    noun = "log lines" if len(numbers) > 1 else "log line"
    source = f", from {noun} {listed(numbers, 5)}" if numbers else ""
    text = MARKDOWN.text(cut(reading.text, 4 * detail.width))
    model = MARKDOWN.code(reading.model)
    return f"> **{capitalised(wording.MODEL_READING)}** ({model}{source}): {text}"


def _job_logs(entry: ReportEntry, limit: int) -> str:
    links = [MARKDOWN.piece(link) for link in entry.job_logs[:limit]]
    if not links:
        return ""
    if rest := len(entry.job_logs) - len(links):
        links.append(f"and {rest:,} more")
    return folded("The log of each job", "\n".join(f"- {link}" for link in links))
