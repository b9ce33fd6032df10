import asyncio
import html
import json
import re
import stat
import sys
from pathlib import Path

import httpx
import pytest

from bot.demo.github import StandIn
from bot.github import PUBLIC_API, App
from bot.github.manifest import load_manifest
from bot.server.settings import Settings
from bot.server.setup.choices import AppChoices, ChoiceError
from bot.server.setup.flow import SetupFlow
from tests.browser import new_page

pytestmark = pytest.mark.usefixtures("whyred")


@pytest.fixture
async def page():
    async with new_page(loopback=True) as page:
        yield page


@pytest.fixture
async def command():
    """The real `whyred setup`, and the address that it prints."""
    words = (sys.executable, "-m", "bot", "setup", "--no-browser")
    process = await asyncio.create_subprocess_exec(*words, stdout=asyncio.subprocess.PIPE, umask=0)
    process.url = re.search(r"http://\S+", (await process.stdout.readline()).decode())[0]
    yield process
    if process.returncode is None:
        process.kill()
    await process.communicate()


@pytest.mark.parametrize(
    ("enterprise", "organisation"), [(False, ""), (False, "octo"), (True, "octo")]
)
async def test_a_browser_registers_the_app(
    github, page, command, tmp_path, enterprise, organisation
):
    async with StandIn(enterprise=True) as on_premises:
        site = on_premises if enterprise else github
        await page.goto(command.url)
        await page.get_by_label("Server address").fill("bot.example")
        await page.get_by_label("Organisation").fill(organisation)
        await page.get_by_label("App name").fill('Why "<red>"')
        if enterprise:
            await page.get_by_label("GitHub address").fill(site.url)
        for button in ("Review", "Continue on GitHub", "Create GitHub App"):
            await page.get_by_role("button", name=button).click()
        install = await page.get_by_role("link", name="Install the App").get_attribute("href")
        printed = (await command.communicate())[0].decode()

        settings = Settings.load()
        key = settings.private_key.get_secret_value()
        async with App(settings.app_id, key, site.api_url) as app:
            info = await app.info()

    assert command.returncode == 0 and install == info.install_url and install in printed
    assert await page.get_by_role("heading").inner_text() == 'Why "<red>" is registered'
    assert (info.owner, site.webhook_url) == (organisation or "you", "https://bot.example/webhook")
    assert info.permissions == load_manifest()["default_permissions"]
    assert settings.webhook_secret.get_secret_value() == site.app.webhook_secret
    assert f"GITHUB_API_URL={site.api_url}\n" in (tmp_path / ".env").read_text()
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    for shown in (printed, await page.content()):
        assert site.app.webhook_secret not in shown and "PRIVATE KEY" not in shown


@pytest.fixture
async def flow(github, tmp_path):
    (tmp_path / "folder").mkdir()
    flow = SetupFlow(AppChoices(api_url=github.api_url), tmp_path / "folder" / ".env")
    async with flow.serving():
        yield flow


@pytest.fixture
async def http():
    async with httpx.AsyncClient(timeout=60) as http:
        yield http


@pytest.fixture
async def way_back(flow, http):
    """Where GitHub sends the browser once the App is confirmed."""
    review = (await http.post(flow.url, data={"webhook_url": "https://bot.example"})).text
    action, manifest = (
        html.unescape(re.search(f'{n}="(.*?)"', review)[1]) for n in ("action", "value")
    )
    confirmed = await http.post(
        action, data={"manifest": manifest, "name": json.loads(manifest)["name"]}
    )
    return httpx.URL(confirmed.headers["Location"])


async def test_a_return_without_our_state_is_refused_and_spends_nothing(
    github, flow, http, way_back
):
    for forged in (way_back.copy_set_param("state", "é"), way_back.copy_remove_param("state")):
        assert (await http.get(forged)).status_code == 403

    assert github.requests == [] and not flow.outcome.done()
    assert (await http.get(way_back)).status_code == 200


async def test_the_page_is_only_at_its_secret_address(flow, http):
    for path in ("/", "/setup/", "/setup/guess"):
        assert (await http.get(httpx.URL(flow.url).join(path))).status_code == 404


async def test_it_finishes_once(github, http, way_back, tmp_path):
    answers = await asyncio.gather(http.get(way_back), http.get(way_back))

    assert sorted(answer.status_code for answer in answers) == [200, 410]
    assert len(github.requests) == len(list((tmp_path / "folder").iterdir())) == 1


async def test_an_outage_or_a_stale_code_leaves_the_page_open(github, http, way_back):
    github.faults.add("error")

    assert "Reload" in (await http.get(way_back)).text
    assert "lasts an hour" in (await http.get(way_back.copy_set_param("code", "old"))).text
    assert (await http.get(way_back)).status_code == 200


async def test_a_file_that_appears_meanwhile_is_kept_and_so_are_the_credentials(
    github, flow, http, way_back, tmp_path
):
    (tmp_path / "folder" / ".env").write_text("MINE=1\n")

    answer = await http.get(way_back)

    saved = flow.outcome.result().credentials_path
    assert (tmp_path / "folder" / ".env").read_text() == "MINE=1\n"
    assert saved.name in answer.text and stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert Settings.load(saved).app_id == github.app.id


async def test_credentials_that_cannot_be_written_are_held_for_another_try(
    github, http, way_back, tmp_path
):
    (tmp_path / "folder").rmdir()
    assert "Cannot write" in (await http.get(way_back)).text

    (tmp_path / "folder").mkdir()
    await http.get(way_back)
    assert Settings.load(tmp_path / "folder" / ".env").app_id == github.app.id


async def test_a_wrong_answer_comes_back_escaped_with_the_reason(flow, http):
    answer = await http.post(flow.url, data={"webhook_url": "bot.example", "organisation": '"><b>'})

    assert answer.status_code == 400 and "by its login" in answer.text
    assert "<b>" not in answer.text and 'value="bot.example"' in answer.text


async def test_it_will_not_begin_what_it_could_not_save(github, whyred, tmp_path):
    (tmp_path / ".env").write_text("MINE=1\n")
    (tmp_path / "link").symlink_to("absent")

    existing = await whyred("setup", "--no-browser")
    linked = await whyred("setup", "--no-browser", "--env-file", "link")
    homeless = await whyred("setup", "--no-browser", "--env-file", "absent/.env")
    busy = await whyred(
        "setup", "--no-browser", "--env-file", "new", "--port", github.url.rpartition(":")[2]
    )

    assert {existing.status, linked.status, homeless.status, busy.status} == {2}
    assert "nothing is overwritten" in existing.err and "link exists" in linked.err
    assert "cannot write" in homeless.err and "cannot listen" in busy.err
    assert (tmp_path / ".env").read_text() == "MINE=1\n"


@pytest.mark.parametrize(
    ("site", "api_url", "page_url"),
    [
        ("", PUBLIC_API, "https://github.com"),
        ("www.github.com/octo", PUBLIC_API, "https://github.com"),
        ("octo.ghe.com", "https://api.octo.ghe.com", "https://octo.ghe.com"),
        ("https://git.example/api/v3/", "https://git.example/api/v3", "https://git.example"),
    ],
)
def test_each_kind_of_github_has_its_addresses(site, api_url, page_url):
    choices = AppChoices(
        api_url=PUBLIC_API, site=site, webhook_url="relay.example/x", organisation="@octo"
    ).validated()

    assert (choices.api_url, choices.webhook_url, choices.name) == (
        api_url,
        "https://relay.example/x",
        "whyred-octo",
    )
    assert (
        choices.registration_url("s") == f"{page_url}/organizations/octo/settings/apps/new?state=s"
    )


@pytest.mark.parametrize(
    "wrong",
    [
        {"webhook_url": ""},
        {"webhook_url": "http://localhost:3000"},
        {"webhook_url": "http://192.168.1.5"},
        {"webhook_url": "ftp://bot.example"},
        {"site": "javascript://alert(1)"},
        {"organisation": "../octo"},
        {"name": "x" * 35},
    ],
)
def test_answers_that_github_would_refuse_are_caught_first(wrong):
    with pytest.raises(ChoiceError):
        AppChoices(**{"api_url": PUBLIC_API, "webhook_url": "bot.example"} | wrong).validated()


def test_the_manifest_asks_to_write_only_checks_and_comments_and_is_documented():
    manifest = load_manifest()
    permissions = manifest["default_permissions"]
    manual = (Path(__file__).parents[2] / "docs" / "setup.md").read_text()

    assert {name for name in permissions if permissions[name] != "read"} == {
        "checks",
        "pull_requests",
    }
    assert all(f"`{name}: {level}`" in manual for name, level in permissions.items())
    assert all(f"`{event}`" in manual for event in manifest["default_events"])
