"""Each output, straight from a state."""

from bot.report import agent, annotations, terminal
from bot.report.compose.commit import build_report
from bot.report.compose.log import build_log_report, search_jobs
from bot.report.markdown import check, comment, log, replies


def render_comment(head):
    return comment.render_comment(build_report(head))


def render_check(head):
    return check.render_check(build_report(head), render_agent(head))


def render_agent(head):
    return agent.render_agent(build_report(head))


def annotations_for(head):
    return annotations.annotations_for(build_report(head))


def render_head_text(head, *, colour):
    return terminal.render_text(build_report(head), colour=colour)


def render_text(source, diagnosis, *, colour):
    return terminal.render_text(build_log_report(source, diagnosis), colour=colour)


def render_markdown(source, diagnosis):
    return log.render_markdown(build_log_report(source, diagnosis))


def job_reply(head, text):
    return replies.job_reply(search_jobs(head, text))
