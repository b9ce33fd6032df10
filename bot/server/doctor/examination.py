"""Run the checks in order. A check that fails stops only those that depend on it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from bot.github import App, GitHubError, NotFound, Patience, web_url
from bot.server.doctor import registration, webhook
from bot.server.doctor.database import check_database
from bot.server.doctor.result import DoctorResult
from bot.server.doctor.retries import check_retries
from bot.server.settings import ENV_FILE, DatabaseSettings, ServerSettingsError, Settings

_MAX_INSTALLATIONS = 1000


async def run_checks(env_file: Path = ENV_FILE) -> AsyncIterator[DoctorResult]:
    try:
        settings = Settings.load(env_file)
    except ServerSettingsError as error:
        *others, last = error.problems
        for problem in others:
            yield DoctorResult("fail", "settings", problem)
        remedy = "Set these in the environment or .env. For a new App, `whyred setup` writes them."
        yield DoctorResult("fail", "settings", last, remedy)
        yield DoctorResult("skip", "GitHub", "not asked until the settings are right")
    else:
        yield DoctorResult("ok", "settings", "complete")
        patience = Patience(timeout=settings.github_timeout_seconds, attempts=2)
        key = settings.private_key.get_secret_value()
        async with App(settings.app_id, key, settings.github_api_url, patience=patience) as app:
            async for result in _check_github(app, settings.webhook_secret.get_secret_value()):
                yield result
    # A malformed DATABASE_URL has already been reported with the other settings.
    with suppress(ServerSettingsError):
        yield await asyncio.to_thread(check_database, DatabaseSettings.load(env_file).database_url)


async def _check_github(app: App, secret: str) -> AsyncIterator[DoctorResult]:
    try:
        info = await app.info()
    except GitHubError as error:
        yield registration.key_refused(error, app.id, app.api_url)
        yield DoctorResult(
            "skip", "GitHub", "permissions, events and the webhook need a working key"
        )
        return
    settings_url = info.settings_url(web_url(app.api_url))
    yield DoctorResult("ok", "key", f"GitHub knows it as {info.name} (App {info.id})")
    yield registration.check_permissions(info, settings_url)
    yield registration.check_events(info, settings_url)
    try:
        installations = await app.installations(limit=_MAX_INSTALLATIONS)
        for result in registration.check_installations(info, installations):
            yield result
        async for result in check_retries(app, info, installations, settings_url):
            yield result
    except GitHubError as error:
        yield registration.request_failed("installations", error, app.api_url)
    try:
        async for result in _check_webhook(app, secret, settings_url):
            yield result
    except GitHubError as error:
        yield registration.request_failed("webhook", error, app.api_url)


async def _check_webhook(app: App, secret: str, settings_url: str) -> AsyncIterator[DoctorResult]:
    try:
        hook = await app.hook_config()
    except NotFound:
        hook = None
    if hook is None or not hook.url:
        yield webhook.no_webhook(settings_url)
        return
    for result in webhook.check_address(hook, app.api_url, settings_url):
        yield result
    yield await webhook.check_server(hook.url, secret)
    yield webhook.check_deliveries(await app.recent_deliveries(limit=1), settings_url)
