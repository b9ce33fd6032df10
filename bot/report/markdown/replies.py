"""Answers to slash commands. Each is the whole body of the one reply comment."""

from collections.abc import Sequence
from math import ceil

from bot.report.markdown.escape import MARKDOWN
from bot.report.markdown.fit import DetailLimits, fit, fits_comment
from bot.report.markdown.log import findings_markdown
from bot.report.markdown.marker import position_of
from bot.report.scrubbing import NAME_WIDTH, Scrubber
from bot.report.text import counted, cut, listed, paragraphs
from bot.report.view import JobSearchResult, Report
from bot.report.wording import HOW_TO_UNMUTE, NO_CLEAR_CAUSE, not_shown_sentence

REPLY_MARKER = "<!-- whyred:reply -->"
MAX_JOBS = 10

_HELP = """\
| Command | What it does | Who may |
|---|---|---|
| `/whyred` | Download and analyse the failed runs again | author, writers |
| `/whyred job TEXT` | List every finding of the failed jobs named like TEXT | author, writers |
| `/whyred explain` | Ask a language model, if one is configured and allowed | author, writers |
| `/whyred mute` | Stop reporting on this pull request | author, writers |
| `/whyred unmute` | Report again | author, writers |
| `/whyred rerun` | Run the failed jobs again | writers |
| `/whyred forget` | Delete the stored findings and the report, after a leaked secret | writers |
| `/whyred help` | Show this table | author, writers |

Put the command at the start of a line. Writers are people with write permission."""

_STAGES = (
    (
        MAX_JOBS,
        DetailLimits(
            max_detailed=50, max_titles=50, max_rows=50, max_names=5, max_patch_length=10_000
        ),
    ),
    (
        MAX_JOBS,
        DetailLimits(max_detailed=10, max_titles=50, max_rows=50, max_excerpt_lines=10, width=160),
    ),
    (
        5,
        DetailLimits(
            max_detailed=3, max_titles=30, max_rows=30, max_excerpt_lines=5, width=120, max_names=2
        ),
    ),
    (
        2,
        DetailLimits(
            max_detailed=2, max_titles=10, max_rows=10, max_excerpt_lines=5, width=120, max_names=1
        ),
    ),
)


def is_reply(body: str) -> bool:
    return position_of(REPLY_MARKER, body) is not None


def help_reply(*, unknown: bool = False) -> str:
    if unknown:
        return reply("whyred does not know that command. These are the ones it has:", _HELP)
    return reply(_HELP)


def job_reply(search: JobSearchResult) -> str:
    """List every finding of the failed jobs that match the search."""
    if not search.failed.total:
        return nothing_failed_reply(search.commit)
    wanted, commit = MARKDOWN.code(search.text), MARKDOWN.code(search.commit)
    if not search.reports:
        failed = search.failed.listed(MAX_JOBS, MARKDOWN.piece)
        return reply(f"No failed job on {commit} matches {wanted}. {failed}.")
    opening = (
        f"Findings of {counted(search.match_count, 'failed job')} matching {wanted} on {commit}"
    )
    max_jobs_by_stage = {detail: jobs for jobs, detail in _STAGES}

    def render(detail: DetailLimits) -> str:
        shown = search.reports[: max_jobs_by_stage.get(detail, 1)]
        rest = search.match_count - len(shown)
        return reply(
            f"{opening}:",
            *(_job(report, detail) for report in shown),
            f"{not_shown_sentence(rest, 'more job')} Give more of the name." if rest else "",
        )

    return fit(render, max_jobs_by_stage, fits_comment)


def nothing_failed_reply(sha: str) -> str:
    return reply(f"No finished job has failed on {MARKDOWN.code(Scrubber().line(sha[:7]))}.")


def not_analysed_reply() -> str:
    return reply("The failed runs are only now being analysed. Ask again once they are reported.")


def muted_reply() -> str:
    return reply(f"Muted on this pull request. {HOW_TO_UNMUTE}")


def unmuted_reply() -> str:
    return reply("Unmuted: failures on this pull request are reported again.")


def forgotten_reply() -> str:
    return reply(
        "The stored findings and the comment are deleted, and the check run's text is blank.",
        "If a secret leaked, **revoke it now**. It is still in the job's log until you delete "
        "that, and in notification emails. GitHub's API cannot delete annotations either, only "
        "supersede their check run. A `redact` pattern in `.github/whyred.yml` keeps it out of "
        "later reports. Where whyred runs as an Action, delete its runs too: their summaries hold "
        "the report.",
    )


def rerun_reply(
    *, started: Sequence[str], refused: Sequence[str] = (), action: bool = False
) -> str:
    """Say which workflows were `started` again, and which GitHub `refused` to start.

    `action` is True when whyred runs as an Action. GitHub may then start no workflow when the
    re-run ends, so the report may not be updated.
    """
    if not started and not refused:
        return reply("There is no failed run to run again.")
    parts = []
    if started:
        parts.append(f"Started the failed jobs of {_workflows(started)} again.")
    if started and action:
        parts.append("If the report does not change when they end, `/whyred` brings it up to date.")
    if refused:
        parts.append(
            f"GitHub refused to run {_workflows(refused)} again. It does so while a run is in "
            "progress, 30 days after it began, and after 50 attempts."
        )
    return reply(*parts)


def rerun_permission_reply(*, action: bool = False) -> str:
    if action:
        return reply(
            "`/whyred rerun` needs `actions: write` under `permissions:` in whyred's workflow "
            "file. Until then, use *Re-run failed jobs* on the run's page."
        )
    return reply(
        "`/whyred rerun` needs the App permission **Actions: Read and write**, which whyred does "
        "not ask for by default. The App's owner can add it under *Permissions & events* in the "
        "App's settings; the installation's owner must then accept it. Until then, use "
        "*Re-run failed jobs* on the run's page."
    )


def needs_write_reply(command_name: str) -> str:
    command = MARKDOWN.code(f"/whyred {cut(Scrubber().line(command_name), NAME_WIDTH)}")
    return reply(f"{command} needs write permission on this repository.")


def writers_choice_reply(*, muted: bool) -> str:
    """Refuse to undo a writer's choice. `muted` is the state that the writer chose."""
    state = "muted" if muted else "unmuted"
    return reply(f"Someone with write permission {state} whyred here; only a writer can undo that.")


def rate_limited_reply(seconds: int) -> str:
    wait = counted(max(1, ceil(seconds / 60)), "minute")
    return reply(f"That is too many commands on this pull request. Try again in {wait}.")


def reply(*parts: str) -> str:
    return f"{REPLY_MARKER}\n\n{paragraphs(*parts)}"


def _workflows(names: Sequence[str]) -> str:
    scrub = Scrubber()
    shown = sorted({cut(scrub.line(name), NAME_WIDTH) for name in names})
    return MARKDOWN.text(listed(shown, MAX_JOBS))


def _job(report: Report, detail: DetailLimits) -> str:
    body = MARKDOWN.text(report.withheld) or findings_markdown(report, detail, None)
    return paragraphs(f"#### {MARKDOWN.piece(report.subject)}", body or f"{NO_CLEAR_CAUSE}.")
