import re
from typing import get_args

import pytest
from hypothesis import given

from bot.report.commands import MAX_TEXT_LENGTH, Command, CommandName, parse_command
from bot.report.markdown import replies
from tests.report.builders import JOB_URL, SHA, failed, finding, head, job, run
from tests.report.fuzzing import fuzz, woven
from tests.report.published import job_reply, render_comment
from tests.report.rendered import Rendered

NOT_UNDERSTOOD = Command("help", unknown=True)


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/whyred", Command("analyse")),
        ("  /WhyRed \r\n", Command("analyse")),
        ("\ufeff/whyred?", Command("analyse")),
        ("/whyred\u00a0\t MUTE.", Command("mute")),
        ("/whyred unmute please", Command("unmute")),
        ("/whyred re-run", Command("rerun")),
        ("/whyred help", Command("help")),
        ("/whyred  job  `Test   (3.11)`", Command("job", "Test (3.11)")),
        ("/whyred job", NOT_UNDERSTOOD),
        ("/whyred dance", NOT_UNDERSTOOD),
        ("Odd.\r\n/whyred forget\r\n/whyred mute", Command("forget")),
        ("> /whyred mute\n\n/whyred", Command("analyse")),
        ("```\n/whyred mute\n```\n/whyred", Command("analyse")),
        ("```\n" + "<a> `b`\n" * 5_000 + "```\n/whyred", Command("analyse")),
        ("<!-- a\nb -->\n/whyred", Command("analyse")),
        ("The `<pre>` tag, and a stray ` too\n\n/whyred", Command("analyse")),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_command_is_read(body, command):
    assert parse_command(body) == command


@pytest.mark.parametrize(
    "body",
    [
        "",
        "try /whyred",
        "/whyredder",
        "`/whyred`",
        "> /whyred",
        " >> /whyred",
        "    /whyred",
        "\t/whyred",
        "```sh\n/whyred\n```",
        "~~~\n```\n/whyred\n~~~",
        "````\n```\n/whyred\n````",
        "```\n    ```\n/whyred",
        "```\n/whyred",
        "- ```\n  /whyred\n  ```",
        "type `\n/whyred\n` here",
        "<!--\n/whyred\n-->",
        "<PRE lang='sh'>\n\n/whyred\n</pre>",
        "<blockquote>\n/whyred\n</blockquote>",
    ],
)
def test_a_command_that_is_only_shown_is_ignored(body):
    assert parse_command(body) is None


PIECES = ["/whyred", "\n/whyred", " job ", "mute", "\n", "\r", " ", "\t", "`", "```", "~~~", "> "]
PIECES += ["- ", "<!--", "-->", "<pre>", "</pre>", "\\", "İ", "\ud800"]


@fuzz(300)
@given(woven(PIECES))
def test_any_comment_parses_and_is_inert_once_quoted_or_fenced(body):
    command = parse_command(body)
    if command:
        assert command.name in get_args(CommandName)
        assert len(command.text) <= MAX_TEXT_LENGTH
    assert parse_command("\n".join(f"> {line}" for line in re.split("[\r\n]", body))) is None
    fence = "`" * (len(body) + 3)
    assert parse_command(f"{fence}\n{body}\n{fence}") is None


def test_the_help_lists_every_command():
    text = replies.help_reply(unknown=True)
    assert "does not know" in text
    assert all(f"`/whyred {name}" in text for name in set(get_args(CommandName)) - {"analyse"})


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (replies.help_reply(), "/whyred job TEXT"),
        (replies.muted_reply(), "/whyred unmute"),
        (replies.unmuted_reply(), "reported again"),
        (replies.forgotten_reply(), "revoke"),
        (replies.nothing_failed_reply(SHA), "a1b2c3d"),
        (replies.rerun_reply(started=["CI"], refused=["Docs"]), "refused to run Docs"),
        (replies.rerun_reply(started=[]), "no failed run"),
        (replies.rerun_permission_reply(), "Actions: Read and write"),
        (replies.needs_write_reply("forget"), "`/whyred forget` needs write permission"),
        (replies.writers_choice_reply(muted=True), "only a writer"),
        (replies.rate_limited_reply(61), "2 minutes"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_reply_is_marked_and_is_no_command(reply, words):
    assert words in reply
    assert replies.is_reply(reply)
    assert parse_command(reply) is None


def test_a_report_is_no_command_whatever_the_log_says():
    assert parse_command(render_comment(head(run(job("/whyred", finding("/whyred mute")))))) is None


def test_job_lists_every_finding_of_the_matching_jobs():
    diagnosis = failed(
        finding(step_number=3, step_line=9),
        finding("maybe this", confidence="low"),
        finding("ImportError: boto3", fatal=False),
        flaky_tests=("test_clock",),
    )
    state = head(run(job("Test (3.11)", diagnosis=diagnosis), job("lint", finding("E501"))))
    reply = Rendered(job_reply(state, "ci/TEST(3.11"))
    for words in ("KeyError", "maybe this", "did not stop the job", "boto3", "test_clock"):
        assert words in reply.text
    assert "E501" not in reply.text
    assert f"{JOB_URL}#step:3:9" in reply.links


def test_job_without_a_match_names_the_failed_jobs():
    assert "These failed: `CI / test`." in job_reply(head(run(job())), "docs")
    assert "No finished job has failed" in job_reply(head(), "docs")
