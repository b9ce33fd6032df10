"""GitHub's manifest flow: show a form, send the browser to GitHub, and save the credentials."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from aiohttp import web

from bot.github import GitHubError, NotFound, Registration, TokenClient
from bot.server.settings import ENV_FILE
from bot.server.setup import env_file, pages
from bot.server.setup.choices import AppChoices, ChoiceError

LOOPBACK = "127.0.0.1"
_CALLBACK_PATH = "/registered"


@dataclass(frozen=True, slots=True)
class SetupResult:
    app: Registration
    credentials_path: Path
    remarks: list[str]
    """What the user must still put right."""


class SetupFlow:
    """The web server behind the set-up's pages.

    Only someone who has `url` can begin, and only a browser that began can finish.
    """

    def __init__(self, defaults: AppChoices, destination: Path) -> None:
        self._defaults = defaults
        self._destination = destination
        self._origin = ""
        self._secret_path = f"/setup/{secrets.token_urlsafe(16)}"
        self._choices_by_state: dict[str, AppChoices] = {}
        self._unsaved: Registration | None = None
        self._finishing = asyncio.Lock()
        self.outcome: asyncio.Future[SetupResult] = asyncio.get_running_loop().create_future()

    @property
    def url(self) -> str:
        return self._origin + self._secret_path

    @asynccontextmanager
    async def serving(self, port: int = 0) -> AsyncIterator[None]:
        """Serve the pages on loopback. Raises OSError if the port is taken.

        Leaving the context waits until the last page has been sent.
        """
        app = web.Application()
        app.router.add_get(self._secret_path, self._show_form)
        app.router.add_post(self._secret_path, self._review)
        app.router.add_get(_CALLBACK_PATH, self._finish, allow_head=False)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
        await runner.setup()
        try:
            await web.TCPSite(runner, LOOPBACK, port).start()
            self._origin = f"http://{LOOPBACK}:{runner.addresses[0][1]}"
            yield
        finally:
            await runner.cleanup()

    async def _show_form(self, request: web.Request) -> web.Response:
        return pages.form(self._defaults)

    async def _review(self, request: web.Request) -> web.Response:
        form = await request.post()
        self._defaults = replace(
            self._defaults,
            site=str(form.get("site", "")).strip(),
            webhook_url=str(form.get("webhook_url", "")),
            organisation=str(form.get("organisation", "")),
            name=str(form.get("name", "")),
            public="public" in form,
        )
        try:
            choices = self._defaults.validated()
        except ChoiceError as error:
            return pages.form(self._defaults, str(error))
        state = secrets.token_urlsafe(24)
        self._choices_by_state[state] = choices
        return pages.review(choices, choices.manifest(self._origin + _CALLBACK_PATH), state)

    async def _finish(self, request: web.Request) -> web.Response:
        # Without `state`, any web page could send the browser here with a code for its own App.
        choices = self._choices_by_state.get(request.query.get("state", ""))
        if choices is None or not (code := request.query.get("code")):
            return pages.failure(403, "This is not GitHub's answer to the set-up that is running.")
        async with self._finishing:
            if self.outcome.done():
                return pages.failure(410, "An App has been registered already.")
            try:
                outcome = await self._register(choices, code)
            except NotFound:
                return pages.failure(400, _CODE_SPENT)
            except GitHubError as error:
                return pages.failure(502, f"{error}. Reload this page to try again.")
            except OSError as error:
                problem = f"Cannot write {self._destination}: {error.strerror}."
                return pages.failure(500, f"{problem} Mend that, then reload this page.")
            self.outcome.set_result(outcome)
        return pages.done(outcome.app, outcome.credentials_path, outcome.remarks)

    async def _register(self, choices: AppChoices, code: str) -> SetupResult:
        # The code works once, so the credentials are held until they are safely written.
        if self._unsaved is None:
            async with TokenClient(api_url=choices.api_url) as github:
                self._unsaved = await github.finish_registration(code)
        app, remarks = self._unsaved, []
        saved = env_file.save(app, choices.api_url, self._destination)
        if saved != ENV_FILE:
            remarks.append(f"whyred reads .env in the folder where it runs: copy {saved} there.")
        if app.webhook_secret is None:
            remarks.append(
                f"GitHub made no webhook secret. Set one at {app.settings_url(choices.site)}, "
                "and the same as WEBHOOK_SECRET."
            )
        return SetupResult(app, saved, remarks)


_CODE_SPENT = (
    "GitHub does not know this code: it lasts an hour and works once. If the App is listed in "
    "your developer settings, delete it there. Then begin again, at the address in the terminal."
)
