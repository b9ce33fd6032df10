"""Whether the App on GitHub is the one that app.yml describes, and is installed."""

from collections.abc import Iterator, Mapping

from bot.github import AppInfo, BadCredentials, GitHubError, Installation, NotFound, RateLimited
from bot.github.manifest import load_manifest
from bot.report.text import counted, listed
from bot.server.doctor.verdict import Verdict

_LEVELS = (None, "read", "write", "admin")
_IMPLIED_EVENTS = ("check_run", "check_suite")
"""Write permission on checks subscribes an App to these, whether or not they are listed."""
_NAMED = 5


def key_refused(error: GitHubError, app_id: int, api_url: str) -> Verdict:
    if (
        isinstance(error, BadCredentials)
        and "claim" in error.reason
        and "'iss'" not in error.reason
    ):
        seen = f"GitHub refuses the times in our token: {error.reason}"
        return Verdict("fail", "key", seen, "Set this machine's clock.")
    if isinstance(error, BadCredentials):
        remedy = (
            "Compare APP_ID with the App's settings page. If it is right, generate a private key "
            "there and name the file in PRIVATE_KEY_PATH, in place of PRIVATE_KEY."
        )
        return Verdict("fail", "key", f"GitHub does not accept this key for App {app_id}", remedy)
    if isinstance(error, NotFound):
        remedy = (
            "Copy APP_ID from the App's settings page. For Enterprise Server, GITHUB_API_URL is "
            "https://HOST/api/v3."
        )
        return Verdict("fail", "key", f"{api_url} knows no App {app_id}", remedy)
    return unanswered("key", error, api_url)


def unanswered(subject: str, error: GitHubError, api_url: str) -> Verdict:
    remedy = (
        "Try again later."
        if isinstance(error, RateLimited)
        else "Check GITHUB_API_URL, the network and HTTPS_PROXY. For a private certificate "
        "authority, set SSL_CERT_FILE."
    )
    return Verdict("fail", subject, f"could not ask {api_url}: {error}", remedy)


def check_permissions(app: AppInfo, settings_url: str) -> Verdict:
    if lacking := _lacking(app.permissions):
        remedy = f"Grant that at {settings_url}/permissions, then accept it on each installation."
        return Verdict("fail", "permissions", f"the App lacks {lacking}", remedy)
    can_rerun = app.permissions["actions"] != "read"
    rerun = "" if can_rerun else " (only `/whyred rerun` would need actions: write)"
    return Verdict("ok", "permissions", f"all granted{rerun}")


def check_events(app: AppInfo, settings_url: str) -> Verdict:
    subscribed = (*app.events, *_IMPLIED_EVENTS)
    if lacking := [event for event in load_manifest()["default_events"] if event not in subscribed]:
        seen = f"the App is not subscribed to {listed(lacking, _NAMED)}"
        remedy = f"Subscribe at {settings_url}/permissions."
        if lacking == ["workflow_job"]:
            return Verdict("warn", "events", f"{seen}, so reports wait for the slowest job", remedy)
        return Verdict("fail", "events", seen, remedy)
    return Verdict("ok", "events", "all subscribed")


def check_installations(app: AppInfo, installations: list[Installation]) -> Iterator[Verdict]:
    subject, working = "installations", []
    if not installations:
        yield Verdict("warn", subject, "none yet", f"Install the App at {app.install_url}.")
    for each in installations:
        account = each.account or str(each.id)
        if each.suspended_at:
            yield Verdict(
                "warn", subject, f"suspended on {account}", f"Lift that at {each.html_url}."
            )
        elif (lacking := _lacking(each.permissions)) and not _lacking(app.permissions):
            remedy = f"Its owner accepts new permissions at {each.html_url}."
            yield Verdict("fail", subject, f"{account} has not accepted {lacking}", remedy)
        else:
            working.append(account)
    if working:
        seen = f"{counted(len(working), 'account')}: {listed(working, _NAMED)}"
        yield Verdict("ok", subject, seen)


def _lacking(granted: Mapping[str, str]) -> str:
    needed = load_manifest()["default_permissions"].items()
    return ", ".join(
        f"{name}: {level}"
        for name, level in needed
        if granted.get(name) not in _LEVELS[_LEVELS.index(level) :]
    )
