"""Write a new App's credentials to a file that only its owner can read. Nothing is overwritten."""

import os
import shlex
import tempfile
from pathlib import Path

from bot.github import Registration


def why_unwritable(path: Path) -> str | None:
    """Return why credentials could not be saved at `path`, or None if they could.

    Call this before registering the App, because GitHub gives out the credentials only once.
    """
    if os.path.lexists(path):
        return f"{path} exists, and nothing is overwritten. Move it, or use --env-file OTHER"
    try:
        with tempfile.TemporaryFile(dir=path.parent):
            return None
    except OSError as error:
        return f"cannot write {path}: {error.strerror}"


def save(app: Registration, api_url: str, path: Path) -> Path:
    """Write the credentials, and return the file's path. Raises OSError.

    If a file has appeared at `path` in the meantime, they go to a new file beside it.
    """
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        descriptor, name = tempfile.mkstemp(prefix="whyred-", suffix=".env", dir=path.parent)
        path = Path(name)
    with os.fdopen(descriptor, "w", encoding="utf-8", newline="\n") as file:
        file.write(_env_text(app, api_url))
        file.flush()
        os.fsync(descriptor)
    return path


def _env_text(app: Registration, api_url: str) -> str:
    """Return the settings in a form that dotenv, Compose, `docker --env-file` and a shell read."""
    key = "\\n".join(app.pem.get_secret_value().splitlines())
    secret = app.webhook_secret.get_secret_value() if app.webhook_secret else ""
    return (
        "# The credentials of a GitHub App. Keep them out of version control.\n"
        f"APP_ID={app.id}\n"
        f"GITHUB_API_URL={api_url}\n"
        f"WEBHOOK_SECRET={shlex.quote(secret)}\n"
        f'PRIVATE_KEY="{key}"\n'
    )
