"""The command, its formats and its page."""

import json

import pytest
from cmarkgfm import github_flavored_markdown_to_html as html_of

from bot.trends import render_html, render_markdown, render_text
from tests.browser import new_page
from tests.harness.command import whyred
from tests.harness.jobs import HEADLINE, failed

HOSTILE = "</code><img src=x> | [a](//evil.example) \x1b]0;title\x07 " + "W" * 150


@pytest.fixture
def trends(past, tmp_path):
    async def run(*args, **variables):
        site = {"GITHUB_API_URL": past.github.api_url, "GITHUB_TOKEN": past.token}
        return await whyred(tmp_path, "trends", *args, **site | variables)

    return run


@pytest.fixture
async def page():
    async with new_page(viewport={"width": 320, "height": 640}) as page:
        yield page


async def test_the_command_shows_progress_apart_and_caches_for_the_user(past, trends, tmp_path):
    past.push(9, failed())
    done = await trends("octo/shop", "--format", "json", "--html", "page.html")
    assert (done.returncode, json.loads(done.stdout)["causes"][0]["message"]) == (0, HEADLINE)
    assert "Read 1 of 1 run" in done.stderr
    assert "<svg" in (tmp_path / "page.html").read_text("utf-8")
    assert HEADLINE in (await trends(f"{past.repo.html_url}/actions")).stdout
    assert (past.downloads(), [call for call in past.github.requests if call.is_write]) == (1, [])


@pytest.mark.parametrize(
    ("args", "variables", "words"),
    [
        (["shop"], {}, "expected OWNER/REPO"),
        (["../.."], {}, "expected OWNER/REPO"),
        (["octo/none"], {}, "not found, or private"),
        (["octo/shop", "--days", "0"], {}, "from 1 to 400"),
        (["octo/shop", "--html", "no/page.html"], {}, "a folder that exists"),
        (["octo/shop"], {"GITHUB_TOKEN": ""}, "Set GITHUB_TOKEN"),
        (["octo/shop"], {"GITHUB_TOKEN": "stale"}, "does not accept GITHUB_TOKEN"),
    ],
)
async def test_bad_input_is_named(trends, args, variables, words):
    done = await trends(*args, **variables)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


async def test_a_repository_with_no_runs_renders(past):
    found = await past.trends()
    assert "No runs." in render_text(found)
    assert all("No failed job" in render(found) for render in (render_markdown, render_html))


async def test_a_strangers_words_stay_text(past):
    past.push(9, failed(HOSTILE, f"ValueError: {HOSTILE}"), workflow=HOSTILE)
    found = await past.trends()
    assert "\x1b" not in render_text(found)
    summary = html_of(render_markdown(found))
    assert summary.count("<td") == 6 + 3
    for page in (summary, render_html(found)):
        assert "<img" not in page
        assert 'href="//evil' not in page


async def test_long_words_fit_a_phone(past, page):
    past.push(9, failed(HOSTILE, f"ValueError: {HOSTILE}"), workflow=HOSTILE)
    await page.set_content(render_html(await past.trends(days=400)))
    assert await page.evaluate("document.documentElement.scrollWidth") == 320


async def test_the_demos_page_loads_nothing_fits_a_phone_and_has_a_dark_mode(page, tmp_path):
    done = await whyred(tmp_path, "demo", "--sample", "trends", "--html", "page.html")
    assert "tests/test_checkout.py::test_two_buyers_one_item" in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["page.html"]
    loaded, complaints = [], []
    page.on("request", lambda request: loaded.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    await page.goto(address := (tmp_path / "page.html").as_uri())
    assert (loaded, complaints) == ([address], [])
    assert await page.locator("#causes li").count() == 7
    assert await page.evaluate("document.documentElement.scrollWidth") == 320
    assert (await page.locator("#runs rect.failed").first.bounding_box())["width"] > 10
    for scheme, paper in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(15, 19, 24)")):
        await page.emulate_media(color_scheme=scheme)
        assert await page.evaluate("getComputedStyle(document.body).backgroundColor") == paper
