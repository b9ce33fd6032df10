"""A page in Chromium, which can reach nothing, or only loopback."""

import shutil
from contextlib import asynccontextmanager

import pytest

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


@asynccontextmanager
async def new_page(*, loopback=False, **options):
    rules = "MAP * ~NOTFOUND" + ", EXCLUDE 127.0.0.1" * loopback
    offline = [f"--host-resolver-rules={rules}", "--no-proxy-server"]
    if CHROMIUM is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=offline)
        page = await browser.new_page(**options)
        page.set_default_timeout(120_000)
        yield page
        await browser.close()
