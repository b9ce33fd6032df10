import hmac
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.demo.github.webhooks import FakeDelivery
from bot.github import PUBLIC_API, BadCredentials, HookConfig
from bot.server.doctor.database import check_database
from bot.server.doctor.registration import key_refused
from bot.server.doctor.webhook import check_address
from bot.server.store.database import Database
from bot.server.store.migrate import VERSION_TABLE, migrate


@pytest.fixture(autouse=True)
async def healthy(github, repo, whyred, monkeypatch):
    """A set-up with nothing wrong, for each test to break in one way."""
    receiver = SimpleNamespace(secret=github.app.webhook_secret)

    async def webhook(request):
        signature = hmac.new(receiver.secret.encode(), await request.read(), "sha256").hexdigest()
        is_signed = request.headers["X-Hub-Signature-256"] == f"sha256={signature}"
        return web.Response(status=200 if is_signed else 401)

    for name, value in github.environment().items():
        monkeypatch.setenv(name, value)
    app = web.Application()
    app.router.add_post("/webhook", webhook)
    async with TestServer(app) as receiver.server:
        github.webhook_url = str(receiver.server.make_url("/webhook"))
        yield receiver


def told(result, level):
    """The verdicts of that level, each with its remedy, on one line."""
    entries = result.out.replace("\n ", " ").splitlines()
    return [" ".join(entry.split()) for entry in entries if entry.startswith(level)]


async def test_a_sound_set_up_passes_and_is_left_as_it_was(github, whyred, tmp_path):
    await github.deliver(github.events.ping())

    result = await whyred("doctor")

    assert result.status == 0 and result.out.endswith("All is well.\n")
    assert [entry.split()[1] for entry in told(result, "ok")] == [
        *("settings", "key", "permissions", "events", "installations"),
        *("webhook", "server", "deliveries", "database"),
    ]
    others = {request.route for request in github.requests if request.method != "GET"}
    assert others == {"/app/installations/{id}/access_tokens"}
    assert list(tmp_path.iterdir()) == []
    assert github.app.webhook_secret not in result.out


def another_key(github):
    github.app.key = rsa.generate_private_key(public_exponent=65537, key_size=2048)


def delivered(status):
    def record(github):
        event = github.events.installation(github.installations["octo"], "created")
        github.webhooks.deliveries.append(FakeDelivery(event, status))

    return record


FAULTS = {
    "key": (another_key, "does not accept this key", "generate a private key"),
    "id": (lambda g: setattr(g.app, "id", 1), "knows no App 4242", "Copy APP_ID"),
    "outage": (lambda g: g.faults.add("error", times=None), "could not ask", "GITHUB_API_URL"),
    "permission": (lambda g: g.app.permissions.update(checks="read"), "lacks checks: write", "/organizations/octo/settings/apps/whyred/permissions"),
    "event": (lambda g: g.app.events.remove("workflow_run"), "not subscribed to workflow_run", "Subscribe at"),
    "unaccepted": (lambda g: g.installations["octo"].permissions.pop("issues"), "octo has not accepted issues: read", "/settings/installations/"),
    "no webhook": (lambda g: setattr(g, "webhook_url", None), "no webhook address", "make the webhook active"),
    "wrong path": (lambda g: setattr(g, "webhook_url", g.webhook_url + "s"), "answers 404", "/webhook"),
    "form": (lambda g: setattr(g.app, "webhook_content_type", "form"), "sent as a form", "JSON"),
    "no secret": (lambda g: setattr(g.app, "webhook_secret", ""), "not signed", "WEBHOOK_SECRET"),
    "other secret": (delivered(401), "Invalid HTTP Response: 401", "Set the webhook secret at"),
    "unreachable": (delivered(0), "failed to connect", "firewall"),
    "redirect": (delivered(301), "301", "final address"),
}  # fmt: skip


@pytest.mark.parametrize("fault", FAULTS)
async def test_each_fault_is_named_once_with_its_remedy(github, whyred, fault):
    spoil, seen, remedy = FAULTS[fault]
    spoil(github)

    result = await whyred("doctor")

    [failure] = told(result, "fail")
    assert seen in failure and remedy in failure
    assert result.status == 1 and told(result, "ok")[-1].startswith("ok database")


async def test_retry_without_its_permission_is_named_until_that_is_accepted(github, repo, whyred):
    github.repository("octo/site")
    repo.commit({".github/whyred.yml": "retry: true"})
    [failure] = told(await whyred("doctor"), "fail")
    assert "`retry: true` in octo/shop needs actions: write" in failure
    assert "/apps/whyred/permissions" in failure

    github.app.permissions["actions"] = "write"
    [failure] = told(await whyred("doctor"), "fail")
    assert "/settings/installations/" in failure and "/apps/whyred/permissions" not in failure

    repo.installation.permissions["actions"] = "write"
    assert (await whyred("doctor")).status == 0


async def test_a_server_with_another_secret_is_found_out(healthy, whyred):
    healthy.secret = "older"

    [failure] = told(await whyred("doctor"), "fail")

    assert "refuses a ping" in failure and "restart" in failure


async def test_what_is_still_to_do_after_setup_only_warns(github, repo, healthy, whyred):
    await healthy.server.close()
    await github.deliver(github.events.ping())
    repo.installation.deleted = True

    result = await whyred("doctor")

    installations, server, deliveries = told(result, "warn")
    assert "/apps/whyred/installations/new" in installations
    assert "Start `whyred serve`" in server and "ping" in deliveries
    assert result.status == 0


async def test_an_app_without_job_events_is_told_to_add_them(github, repo, whyred):
    github.app.events.remove("workflow_job")

    result = await whyred("doctor")

    [warning] = told(result, "warn")
    assert "workflow_job" in warning and "Subscribe at" in warning and result.status == 0


async def test_a_suspension_warns_and_more_permission_does_not(github, repo, whyred):
    repo.installation.suspended = True
    github.app.permissions["actions"] = "write"
    github.app.events.remove("check_suite")

    result = await whyred("doctor")

    [warning] = told(result, "warn")
    assert "suspended on octo" in warning and result.status == 0


async def test_without_settings_the_database_is_still_checked(github, whyred, monkeypatch):
    monkeypatch.delenv("APP_ID")
    monkeypatch.setenv("PRIVATE_KEY", "hunter2")
    monkeypatch.setenv("DATABASE_URL", "sqlite:///absent/whyred.db")

    result = await whyred("doctor")

    app_id, key, database = told(result, "fail")
    assert "APP_ID" in app_id and "whyred setup" in key and "does not exist" in database
    assert "hunter2" not in result.out and github.requests == []


def test_a_database_is_checked_before_and_after_its_migration(database_url):
    assert "when the server starts" in check_database(database_url).message
    with closing(Database(database_url)) as database:
        migrate(database)

    assert check_database(database_url).message.endswith("is up to date")


def test_a_newer_database_and_a_file_that_is_none_fail(tmp_path):
    with closing(sqlite3.connect(tmp_path / "newer.db")) as newer:
        newer.executescript(f"CREATE TABLE {VERSION_TABLE} AS SELECT 'future' AS version_num")
    (tmp_path / "text.db").write_text("not a database\n" * 100)

    assert "Upgrade whyred" in check_database(f"sqlite:///{tmp_path}/newer.db").remedy
    assert check_database(f"sqlite:///{tmp_path}/text.db").level == "fail"


@pytest.mark.parametrize(
    ("hook", "level", "seen"),
    [
        (
            {"url": "https://me:hunter2@bot.example/webhook?key=hunter2"},
            "ok",
            "https://bot.example/webhook",
        ),
        ({"url": "http://localhost:3000/webhook"}, "fail", "cannot reach"),
        ({"url": "https://bot.example/"}, "fail", "has no path"),
        ({"url": "https://bot.example/webhook", "insecure_ssl": 1}, "warn", "not verified"),
    ],
)
def test_an_address_is_judged_without_being_visited(hook, level, seen):
    config = HookConfig(content_type="json", secret="********", **hook)

    verdict = next(check_address(config, PUBLIC_API, "settings"))

    assert verdict.level == level and seen in verdict.message and "hunter2" not in verdict.message


def test_a_wrong_clock_is_not_blamed_on_the_key():
    error = BadCredentials("", 401, "'Expiration time' claim ('exp') is too far in the future")

    assert "clock" in key_refused(error, 1, PUBLIC_API).remedy
