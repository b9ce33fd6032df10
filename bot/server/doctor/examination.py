"""The checks in order. One that fails stops only those that depend on it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from bot.github import App, GitHubError, NotFound, Patience, web_url
from bot.server.doctor import registration, webhook
from bot.server.doctor.database import check_database
from bot.server.doctor.verdict import Verdict
from bot.server.settings import ENV_FILE, DatabaseSettings, Settings, SettingsError

_MOST_INSTALLATIONS = 1000


async def examine(env_file: Path = ENV_FILE) -> AsyncIterator[Verdict]:
    try:
        settings = Settings.load(env_file)
    except SettingsError as error:
        *others, last = error.problems
        for problem in others:
            yield Verdict("fail", "settings", problem)
        remedy = "Set these in the environment or .env. For a new App, `whyred setup` writes them."
        yield Verdict("fail", "settings", last, remedy)
        yield Verdict("skip", "GitHub", "not asked until the settings are right")
    else:
        yield Verdict("ok", "settings", "complete")
        patience = Patience(timeout=settings.github_timeout_seconds, attempts=2)
        key = settings.private_key.get_secret_value()
        async with App(settings.app_id, key, settings.github_api_url, patience=patience) as app:
            async for verdict in _on_github(app, settings.webhook_secret.get_secret_value()):
                yield verdict
    # A malformed DATABASE_URL has been told of above.
    with suppress(SettingsError):
        yield await asyncio.to_thread(check_database, DatabaseSettings.load(env_file).database_url)


async def _on_github(app: App, secret: str) -> AsyncIterator[Verdict]:
    try:
        info = await app.info()
    except GitHubError as error:
        yield registration.key_refused(error, app.id, app.api_url)
        yield Verdict("skip", "GitHub", "permissions, events and the webhook need a working key")
        return
    page = info.settings_url(web_url(app.api_url))
    yield Verdict("ok", "key", f"GitHub knows it as {info.name} (App {info.id})")
    yield registration.check_permissions(info, page)
    yield registration.check_events(info, page)
    try:
        installations = await app.installations(limit=_MOST_INSTALLATIONS)
        for verdict in registration.check_installations(info, installations):
            yield verdict
    except GitHubError as error:
        yield registration.unanswered("installations", error, app.api_url)
    try:
        async for verdict in _of_webhook(app, secret, page):
            yield verdict
    except GitHubError as error:
        yield registration.unanswered("webhook", error, app.api_url)


async def _of_webhook(app: App, secret: str, page: str) -> AsyncIterator[Verdict]:
    try:
        hook = await app.hook_config()
    except NotFound:
        hook = None
    if hook is None or not hook.url:
        yield webhook.no_webhook(page)
        return
    for verdict in webhook.check_address(hook, app.api_url, page):
        yield verdict
    yield await webhook.check_server(hook.url, secret)
    yield webhook.check_deliveries(await app.recent_deliveries(limit=1), page)
