"""Check that the App on GitHub is the one that app.yml describes, and that it is installed."""

from collections.abc import Iterator, Mapping

from bot.github import AppInfo, BadCredentials, GitHubError, Installation, NotFound, RateLimited
from bot.github.manifest import load_manifest
from bot.report.text import counted, listed
from bot.server.doctor.result import DoctorResult
from bot.server.doctor.retries import can_rerun

_PERMISSION_LEVELS = (None, "read", "write", "admin")
_IMPLIED_EVENTS = ("check_run", "check_suite")
"""Write permission on checks subscribes an App to these, whether or not they are listed."""
_MAX_NAMES_SHOWN = 5


def key_refused(error: GitHubError, app_id: int, api_url: str) -> DoctorResult:
    """Return the result of the key check, given the error with which its request failed."""
    if (
        isinstance(error, BadCredentials)
        and "claim" in error.reason
        and "'iss'" not in error.reason
    ):
        message = f"GitHub refuses the times in our token: {error.reason}"
        return DoctorResult("fail", "key", message, "Set this machine's clock.")
    if isinstance(error, BadCredentials):
        remedy = (
            "Compare APP_ID with the App's settings page. If it is right, generate a private key "
            "there and name the file in PRIVATE_KEY_PATH, in place of PRIVATE_KEY."
        )
        return DoctorResult(
            "fail", "key", f"GitHub does not accept this key for App {app_id}", remedy
        )
    if isinstance(error, NotFound):
        remedy = (
            "Copy APP_ID from the App's settings page. For Enterprise Server, GITHUB_API_URL is "
            "https://HOST/api/v3."
        )
        return DoctorResult("fail", "key", f"{api_url} knows no App {app_id}", remedy)
    return request_failed("key", error, api_url)


def request_failed(subject: str, error: GitHubError, api_url: str) -> DoctorResult:
    if isinstance(error, RateLimited):
        remedy = "Try again later."
    else:
        remedy = (
            "Check GITHUB_API_URL, the network and HTTPS_PROXY. For a private certificate "
            "authority, set SSL_CERT_FILE."
        )
    return DoctorResult("fail", subject, f"could not ask {api_url}: {error}", remedy)


def check_permissions(app: AppInfo, settings_url: str) -> DoctorResult:
    if missing := _missing_permissions(app.permissions):
        remedy = f"Grant that at {settings_url}/permissions, then accept it on each installation."
        return DoctorResult("fail", "permissions", f"the App lacks {missing}", remedy)
    rerun = "" if can_rerun(app) else " (only `retry` and `/whyred rerun` need actions: write)"
    return DoctorResult("ok", "permissions", f"all granted{rerun}")


def check_events(app: AppInfo, settings_url: str) -> DoctorResult:
    subscribed = (*app.events, *_IMPLIED_EVENTS)
    if missing := [event for event in load_manifest()["default_events"] if event not in subscribed]:
        message = f"the App is not subscribed to {listed(missing, _MAX_NAMES_SHOWN)}"
        remedy = f"Subscribe at {settings_url}/permissions."
        if missing == ["workflow_job"]:
            return DoctorResult(
                "warn", "events", f"{message}, so reports wait for the slowest job", remedy
            )
        return DoctorResult("fail", "events", message, remedy)
    return DoctorResult("ok", "events", "all subscribed")


def check_installations(app: AppInfo, installations: list[Installation]) -> Iterator[DoctorResult]:
    subject, working = "installations", []
    if not installations:
        yield DoctorResult("warn", subject, "none yet", f"Install the App at {app.install_url}.")
    for installation in installations:
        account = installation.account or str(installation.id)
        if installation.suspended_at:
            yield DoctorResult(
                "warn", subject, f"suspended on {account}", f"Lift that at {installation.html_url}."
            )
            continue
        missing = _missing_permissions(installation.permissions)
        # If the App itself lacks a permission, `check_permissions` has already said so.
        if missing and not _missing_permissions(app.permissions):
            remedy = f"Its owner accepts new permissions at {installation.html_url}."
            yield DoctorResult("fail", subject, f"{account} has not accepted {missing}", remedy)
        else:
            working.append(account)
    if working:
        message = f"{counted(len(working), 'account')}: {listed(working, _MAX_NAMES_SHOWN)}"
        yield DoctorResult("ok", subject, message)


def _missing_permissions(granted: Mapping[str, str]) -> str:
    """Return the permissions that the manifest needs beyond `granted`, as in `checks: write`."""
    needed = load_manifest()["default_permissions"].items()
    return ", ".join(
        f"{name}: {level}"
        for name, level in needed
        if granted.get(name) not in _PERMISSION_LEVELS[_PERMISSION_LEVELS.index(level) :]
    )
