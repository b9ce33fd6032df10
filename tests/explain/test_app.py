"""`/whyred explain` and `explain:`, through the real server."""

import itertools

import pytest
import pytest_asyncio
from aiohttp import web
from cmarkgfm import github_flavored_markdown_to_html as html_of

from bot.demo.github import StandIn
from tests.harness.jobs import EXIT, HEADLINE, OTHER, failed, job_with, traceback, unclear
from tests.harness.model import honest, serving
from tests.harness.project import ON_SERVER, STRANGER, WRITER, Project, reply_on, report_on
from tests.harness.quick_server import HeldServer
from tests.harness.renamed import TESTS, open_rename

pytestmark = ON_SERVER
SAID = "The order has no region"
_numbers = itertools.count(1)


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def with_model(tmp_path_factory):
    async with StandIn() as github, serving() as model:
        folder = tmp_path_factory.mktemp("server")
        async with HeldServer(folder, **github.environment(), **model.environment()) as server:
            github.webhook_url = server.webhook_url
            yield github, server, model


@pytest_asyncio.fixture(loop_scope="session")
async def model(with_model):
    with_model[2].reset()
    return with_model[2]


@pytest_asyncio.fixture(loop_scope="session")
async def site(with_model):
    project = Project(*with_model[:2], f"octo{next(_numbers)}/shop")
    yield project
    assert project.errors() == []


async def red_pull(site, config, *jobs):
    site.configure(config)
    pull = site.open_pull()
    await site.run(pull, *(jobs or [failed()]))
    return pull


async def test_the_command_adds_a_labelled_reading_and_changes_nothing_else(site, model):
    pull = await red_pull(site, "explain: command")
    before = report_on(pull).body
    await site.say(pull, "/whyred explain", by=STRANGER)
    assert model.requests == []
    await site.say(pull, "/whyred explain")
    for body in (report_on(pull).body, reply_on(pull).body):
        assert SAID in body
        assert "model" in body
    assert set(before.splitlines()) <= set(report_on(pull).body.splitlines())
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("config", "words"),
    [("", "has not allowed"), ("explain: always\nredact: ['(']", "has an error")],
)
async def test_without_consent_nothing_is_sent(site, model, config, words):
    pull = await red_pull(site, config)
    await site.say(pull, "/whyred explain")
    assert words in reply_on(pull).body
    assert model.requests == []


async def test_the_model_is_told_what_the_repository_showed(site, model):
    site.configure("explain: always")
    await site.run(open_rename(site.repo), TESTS)
    [prompt] = model.prompts
    assert "vat_percent" in prompt and "shop/invoice.py:7" in prompt


async def test_a_pull_request_cannot_consent_for_the_repository(site, model):
    pull = site.open_pull(files={".github/whyred.yml": "explain: always"})
    await site.run(pull, failed())
    assert report_on(pull)
    assert model.requests == []


async def test_with_no_model_the_command_says_so(shop):
    pull = await red_pull(shop, "explain: always")
    await shop.say(pull, "/whyred explain")
    assert "No model is configured" in reply_on(pull).body


async def test_unasked_it_comes_by_an_edit_and_serves_the_next_push(site, model):
    site.configure("explain: always")
    pull = site.open_pull()
    model.may_answer.clear()
    await site.github.deliver(site.github.events.workflow_run(site.repo.run(pull, [failed()])))
    await site.github.until(lambda: model.requests)
    assert HEADLINE in report_on(pull).body
    model.may_answer.set()
    await site.settle()
    assert SAID in report_on(pull).body
    pull.push()
    await site.run(pull, failed())
    assert SAID in report_on(pull).body
    assert (len(model.requests), reply_on(pull)) == (1, None)


async def test_unclear_asks_only_about_that_and_leaves_it_unclear(site, model):
    pull = await red_pull(site, "explain: unclear", failed(), unclear("deploy"))
    [prompt] = model.prompts
    assert "done with 12 orders" in prompt
    assert HEADLINE not in prompt
    assert SAID in report_on(pull).body
    assert "no clear cause" in report_on(pull).body.lower()


async def test_a_matrix_costs_a_call_for_each_cause(site, model):
    jobs = [failed(f"test ({i})") for i in range(4)]
    await red_pull(site, "explain: always", *jobs, failed("other", OTHER, line=7))
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("says", "words"),
    [(lambda _: "la la la", "was dropped"), (lambda _: web.Response(status=503), "answered 503")],
)
async def test_a_bad_model_leaves_the_report_whole(site, model, says, words):
    model.says = says
    pull = await red_pull(site, "explain: always")
    assert len(model.requests) == 1
    await site.say(pull, "/whyred explain")
    assert words in reply_on(pull).body
    assert (report_on(pull).edits, HEADLINE in report_on(pull).body) == (0, True)


async def test_the_reply_is_only_text(site, model):
    fix = "Ask @maria, <img src=x> ![a](//evil.example) **now** https://evil.example ACME-77\n/whyred mute"
    model.says = lambda prompt: honest(prompt, fix=fix)
    job = job_with("test", *traceback("ValueError: ACME-12 is refused"), EXIT)
    pull = await red_pull(site, "explain: command\nredact: ['ACME-\\d+']", job)
    await site.say(pull, "/whyred explain")
    assert "ACME-" not in model.prompts[0] + site.everything_posted()
    for body in (report_on(pull).body, reply_on(pull).body):
        page = html_of(body)
        assert "Ask" in page
        assert not any(
            mark in page for mark in ("<img", "<strong>now", "Ask @maria", 'evil.example"')
        )


async def test_uninstalling_deletes_the_reading(site, model):
    await red_pull(site, "explain: always")
    assert site.rows("model_calls")
    await site.deliver(site.github.events.installation(site.repo.installation, "deleted"))
    assert not site.rows("model_calls")


async def test_forget_deletes_the_reading(site, model):
    pull = await red_pull(site, "explain: always")
    assert SAID in repr(site.rows("model_calls"))
    await site.say(pull, "/whyred forget", by=WRITER)
    assert SAID not in repr(site.rows("model_calls")) + repr(pull.comments)


async def test_a_muted_pull_request_costs_no_call(site, model):
    site.configure("explain: always")
    pull = site.open_pull()
    await site.say(pull, "/whyred mute")
    await site.run(pull, failed())
    assert model.requests == []


async def test_with_nothing_failed_the_command_says_so(site, model):
    site.configure("explain: command")
    pull = site.open_pull()
    await site.say(pull, "/whyred explain")
    assert pull.head_sha[:7] in reply_on(pull).body
    assert model.requests == []
