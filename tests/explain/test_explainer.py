"""The call, its cache and its limits, with each of the places that keep calls."""

import re
import sys
from contextlib import closing
from pathlib import Path

import openai
import pytest
from aiohttp import web

from bot.diagnosis import diagnose
from bot.explain.calls import DAY, CallsInFolder, CallsInMemory, ModelCall
from bot.explain.explainer import Explainer
from bot.explain.question import questions_about_log
from bot.explain.settings import ModelSettings, ModelSettingsError
from bot.server.store import retention
from bot.server.store.database import Database
from bot.server.store.migrate import migrate
from bot.server.store.model_calls import CallsInDatabase
from tests.harness.jobs import EXIT, HEADLINE, OTHER, failed, job_with, traceback
from tests.harness.model import CAUSE, honest


@pytest.fixture
async def database(database_url):
    with closing(Database(database_url)) as database:
        migrate(database)
        for repository in (1, 2):
            await database.run(retention.register, 1, repository)
        yield database


@pytest.fixture
def folder(tmp_path):
    return CallsInFolder(tmp_path / "calls")


@pytest.fixture
def stores(database, folder):
    return CallsInDatabase(database, 1), folder, CallsInMemory({})


async def answers(model, calls, *jobs, pull=1, by_person=True, **variables):
    settings = ModelSettings.from_environment(model.environment() | variables)
    questions = [questions_about_log("log", diagnose(job.log))[0] for job in jobs or [failed()]]
    return await Explainer(settings, calls, pull, by_person).answer(questions)


async def test_the_request_has_our_key_and_no_tools(model, folder):
    [answer] = await answers(model, folder)
    assert answer.explanation.cause == CAUSE
    assert set(model.requests[0]) == {
        "model",
        "messages",
        "temperature",
        "max_tokens",
        "response_format",
    }
    schema = model.requests[0]["response_format"]["json_schema"]["schema"]
    line = schema["properties"]["citations"]["items"]["properties"]["line"]
    assert line["enum"] == sorted(answer.question.lines)
    assert model.headers[0]["Authorization"] == "Bearer the-key"


@pytest.mark.parametrize("key", ["the-key", ""])
async def test_no_variable_of_the_library_changes_the_request(model, monkeypatch, key):
    await answers(model, CallsInMemory({}), EXPLAIN_API_KEY=key)
    sources = (path.read_text("utf-8") for path in Path(openai.__file__).parent.rglob("*.py"))
    names = {name for source in sources for name in re.findall(r'"(OPENAI_[A-Z_]+)"', source)}
    assert {"OPENAI_API_KEY", "OPENAI_CUSTOM_HEADERS"} <= names
    for name in names:
        monkeypatch.setenv(name, "for-another-use")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/elsewhere")
    headers = ("authorization: Bearer other", "X-Team: Zoë", "User-Agent: other", "Accept: other")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(headers))

    await answers(model, CallsInMemory({}), EXPLAIN_API_KEY=key)

    assert list(model.headers[1].items()) == list(model.headers[0].items())
    assert model.requests[1] == model.requests[0]


@pytest.mark.parametrize("reasoning", [1_990, 2_000, 9_000])
async def test_a_model_that_reasons_past_the_limit_is_given_more(model, folder, reasoning):
    model.reasoning_tokens = reasoning
    assert (await answers(model, folder))[0].explanation.cause == CAUSE
    assert len(model.requests) == 2


async def test_so_is_one_that_thinks_aloud_or_takes_only_the_newer_options(model):
    model.says = lambda prompt: f"<think>{'Let me see. ' * 900}</think>{honest(prompt)}"
    assert (await answers(model, CallsInMemory({})))[0].explanation.cause == CAUSE

    model.reasoning_tokens = 3_000
    model.says = lambda prompt: (
        web.Response(status=400) if "max_tokens" in model.requests[-1] else honest(prompt)
    )
    assert (await answers(model, CallsInMemory({})))[0].explanation.cause == CAUSE


async def test_a_whole_reply_that_runs_on_to_the_limit_is_taken(model, folder):
    model.says = lambda prompt: honest(prompt) + " " * 9_000
    assert (await answers(model, folder))[0].explanation.cause == CAUSE
    assert len(model.requests) == 1


@pytest.mark.parametrize("context", [8_000, 1_000_000])
async def test_running_out_of_tokens_is_not_kept_as_a_bad_reply(model, stores, context):
    model.says = lambda prompt: (
        web.Response(status=400) if model.requests[-1]["max_tokens"] > context else honest(prompt)
    )
    for calls in stores:
        model.reasoning_tokens = 100_000
        assert "ran out of tokens" in (await answers(model, calls))[0].problem
        model.reasoning_tokens = 0
        assert (await answers(model, calls))[0].explanation.cause == CAUSE


async def test_a_cause_is_asked_about_once_and_cites_each_logs_own_lines(model, stores):
    later = job_with("test", "one more line", *traceback(), EXIT)
    for calls in stores:
        model.reset()
        [first], [second] = await answers(model, calls), await answers(model, calls, later)
        assert [answer.explanation.cited[0].log_line for answer in (first, second)] == [12, 13]
        assert second.explanation.cited[0].text == HEADLINE
        assert len(model.requests) == 1
        await answers(model, calls, pull=2)
        await answers(model, calls, EXPLAIN_MODEL="larger")
        assert len(model.requests) == 3


async def test_a_dropped_reply_is_not_asked_for_again(model, stores):
    model.says = lambda _: "la la la"
    for calls in (*stores, *stores):
        assert "was dropped" in (await answers(model, calls))[0].problem
    assert len(model.requests) == len(stores)


async def test_forgotten_calls_lose_their_replies_and_still_count(model, stores):
    for calls in stores:
        await answers(model, calls, EXPLAIN_CALLS_PER_REPOSITORY="1")
        await calls.forget(1)
        [answer] = await answers(model, calls, EXPLAIN_CALLS_PER_REPOSITORY="1")
        assert (answer.explanation, "limit" in answer.problem) == (None, True)


async def test_a_reply_that_arrives_after_forget_is_not_kept(stores):
    for calls in stores:
        assert await calls.begin(call := ModelCall(key="k", pull=1), in_all=9, here=9)
        await calls.forget(1)
        assert not await calls.end(call)
        assert await calls.latest(["k"]) == {}


async def test_only_the_last_day_counts(stores):
    for calls in stores:
        assert await calls.begin(ModelCall(key="a", at=DAY), in_all=1, here=1)
        assert not await calls.begin(ModelCall(key="b", at=2 * DAY - 1), in_all=1, here=1)
        assert await calls.begin(ModelCall(key="b", at=2 * DAY + 1), in_all=1, here=1)


async def test_repositories_share_the_days_limit_and_nothing_else(database):
    first_repository, second_repository = CallsInDatabase(database, 1), CallsInDatabase(database, 2)
    assert await first_repository.begin(ModelCall(key="a"), in_all=2, here=1)
    assert await second_repository.latest(["a"]) == {}
    assert await second_repository.begin(ModelCall(key="a"), in_all=2, here=1)
    assert not await second_repository.begin(ModelCall(key="b"), in_all=2, here=9)


async def test_replies_end_with_the_retention_and_with_the_repository(database):
    first_repository, second_repository = CallsInDatabase(database, 1), CallsInDatabase(database, 2)
    await first_repository.begin(ModelCall(key="a", at=5), in_all=9, here=9)
    await second_repository.begin(ModelCall(key="a"), in_all=9, here=9)
    await retention.prune(database, 6)
    assert not await first_repository.latest(["a"])
    assert await second_repository.latest(["a"])
    await database.run(retention.remove, 1, [2])
    assert await second_repository.latest(["a"]) == {}


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ({"status": 401, "text": "the-key is wrong"}, "answered 401. Check EXPLAIN_API_KEY."),
        ({"status": 500}, "answered 500."),
        ({"status": 307, "headers": {"Location": "/v1/chat/completions"}}, "answered 307."),
        ({"text": "<html>"}, "is not a chat completion."),
        ({"text": "la " * 200_000}, "it is too long."),
    ],
)
async def test_a_bad_answer_is_told_in_our_own_words(model, folder, answer, problem):
    model.says = lambda _: web.Response(**answer)
    assert (await answers(model, folder))[0].problem.endswith(problem)
    assert len(model.requests) == 1


async def test_an_endpoint_that_refuses_the_schema_is_asked_without_it(model, folder):
    model.says = lambda prompt: (
        web.Response(status=400) if "response_format" in model.requests[-1] else honest(prompt)
    )
    assert (await answers(model, folder))[0].explanation.cause == CAUSE


async def test_a_slow_model_is_waited_for_once_and_then_left_alone(model, folder):
    model.may_answer.clear()
    two = await answers(model, folder, failed(), failed(error=OTHER), EXPLAIN_TIMEOUT_SECONDS="0.2")
    assert {answer.problem for answer in two} == {"The model did not answer within 0.2 s."}
    model.may_answer.set()
    assert (await answers(model, folder, by_person=False))[0].explanation is None
    assert (await answers(model, folder))[0].explanation


async def test_without_the_extra_it_says_what_to_install(model, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "bot.explain.client", None)
    assert "whyred[explain]" in (await answers(model, folder))[0].problem


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EXPLAIN_URL", "localhost:8080"),
        ("EXPLAIN_URL", "http://me:hunter2@localhost/v1"),
        ("EXPLAIN_MODEL", " "),
        ("EXPLAIN_API_KEY", "hunter2\nx"),
        ("EXPLAIN_TIMEOUT_SECONDS", "soon"),
        ("EXPLAIN_CALLS_PER_DAY", "-1"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(name, value):
    given = {"EXPLAIN_URL": "http://localhost/v1", "EXPLAIN_MODEL": "tiny", name: value}
    with pytest.raises(ModelSettingsError, match=f"^{name} ") as raised:
        ModelSettings.from_environment(given)
    assert "hunter2" not in str(raised.value)
