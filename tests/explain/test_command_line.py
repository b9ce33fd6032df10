"""`whyred diagnose --explain`."""

import json

import pytest

from tests.harness.command import whyred
from tests.harness.jobs import EXIT, FILES, failed, job_with, passed, traceback
from tests.harness.model import CAUSE, serving

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def diagnose(tmp_path, model):
    (tmp_path / "red.log").write_bytes(failed().log)

    async def run(*args, **variables):
        return await whyred(tmp_path, "diagnose", *args, **model.environment() | variables)

    return run


async def test_every_format_labels_the_reading_and_one_call_serves_them_all(diagnose, model):
    plain = json.loads((await diagnose("red.log", "--format", "json")).stdout)
    assert model.requests == []
    for name in ("text", "markdown", "agent"):
        done = await diagnose("red.log", "--explain", "--format", name)
        assert "The order has no region" in done.stdout
        assert "model" in done.stdout
    explained = json.loads((await diagnose("red.log", "--explain", "--format", "json")).stdout)
    [said] = explained.pop("explanations")
    assert (said["fingerprint"], said["cause"]) == (plain["findings"][0]["fingerprint"], CAUSE)
    assert explained == plain
    assert len(model.requests) == 1


async def test_it_sends_the_redacted_agent_text_and_no_passing_log(diagnose, model, tmp_path):
    error = f"ValueError: ACME-1234 refused {TOKEN}"
    (tmp_path / "red.log").write_bytes(job_with("test", *traceback(error), EXIT).log)
    (tmp_path / "green.log").write_bytes(passed().log)
    (tmp_path / "whyred.yml").write_text("redact: ['ACME-\\d+']")
    agent = await diagnose("red.log", "--config", "whyred.yml", "--format", "agent")
    await diagnose("red.log", "green.log", "--config", "whyred.yml", "--explain")
    [prompt] = model.prompts
    assert prompt.startswith(agent.stdout.strip())
    assert "refused" in prompt
    assert TOKEN not in prompt
    assert "ACME-1234" not in prompt


async def test_an_absent_model_leaves_the_report_whole(diagnose):
    async with serving() as gone:
        pass
    done = await diagnose("red.log", "--explain", EXPLAIN_URL=gone.url)
    assert (done.returncode, done.stdout) == (0, (await diagnose("red.log")).stdout)
    assert done.stderr == "whyred: --explain: The model's endpoint could not be reached.\n"


async def test_with_no_model_it_names_the_settings(diagnose):
    done = await diagnose("red.log", "--explain", EXPLAIN_URL="")
    assert (done.returncode, done.stdout) == (2, "")
    assert "EXPLAIN_URL" in done.stderr


async def test_an_address_is_explained_too(diagnose, github):
    repo = github.repository("octo/shop", files=FILES)
    run = repo.run(repo.open_pull(), [failed()])
    site = {"GITHUB_API_URL": github.api_url, "GITHUB_TOKEN": github.user_token()}
    assert CAUSE in (await diagnose(run.html_url, "--explain", **site)).stdout
    job = f"{run.html_url}/job/{run.job('test').id}"
    for address in (job, run.html_url):
        done = await diagnose(address, "--explain", "--format", "json", **site)
        assert json.loads(done.stdout)["explanations"][0]["cause"] == CAUSE
