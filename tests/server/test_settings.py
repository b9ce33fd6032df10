import base64
import re
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from bot.server.settings import ServerSettingsError, Settings

RSA = rsa.generate_private_key(65537, 2048)
KEY = RSA.private_bytes(
    s.Encoding.PEM, s.PrivateFormat.TraditionalOpenSSL, s.NoEncryption()
).decode()
GOOD = {"APP_ID": "7", "WEBHOOK_SECRET": "hush", "PRIVATE_KEY": KEY}


def pkcs8(key, encryption=None):
    return key.private_bytes(
        s.Encoding.PEM, s.PrivateFormat.PKCS8, encryption or s.NoEncryption()
    ).decode()


@pytest.fixture
def load(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)

    def load(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return Settings.load()

    return load


def problems(load, **environment):
    with pytest.raises(ServerSettingsError) as caught:
        load(**environment)
    return caught.value.problems


def test_the_defaults_are_loopback_and_sqlite(load):
    settings = load(**GOOD)
    assert (settings.host, settings.port, settings.database_url) == (
        "127.0.0.1",
        3000,
        "sqlite:///whyred.db",
    )


def test_everything_that_is_missing_is_named_at_once(load):
    assert problems(load, WEBHOOK_SECRET="") == [
        "APP_ID is not set",
        "PRIVATE_KEY or PRIVATE_KEY_PATH must be set, to the App's private key",
        "WEBHOOK_SECRET is not set",
    ]


@pytest.mark.parametrize(
    "mangle",
    [
        lambda key: key.replace("\n", "\\n"),
        lambda key: key.replace("\n", "\\r\\n"),
        lambda key: key.replace("\n", "\r\n"),
        lambda key: key.replace("\n", " "),
        lambda key: '"' + key.replace("\n", "\\n") + '"',
        lambda key: base64.b64encode(key.encode()).decode(),
        lambda key: pkcs8(RSA),
    ],
)
def test_a_key_is_read_however_it_was_pasted(load, mangle):
    assert load(**{**GOOD, "PRIVATE_KEY": mangle(KEY)}).private_key.get_secret_value() == KEY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "key_line", ["PRIVATE_KEY_PATH=app.pem", f'PRIVATE_KEY="{KEY}"'], ids=["path", "inline"]
)
def test_files_are_read_however_they_were_saved(load, encoding, newline, key_line):
    Path("app.pem").write_text(KEY, encoding, newline=newline)
    Path(".env").write_text(
        f"APP_ID=7\n# note\n{key_line}\nWEBHOOK_SECRET=hüsh\nOTHER=1\n", encoding, newline=newline
    )
    settings = load()
    assert (settings.app_id, settings.webhook_secret.get_secret_value()) == (7, "hüsh")
    assert settings.private_key.get_secret_value() == KEY


def test_the_environment_wins_over_the_file(load):
    Path(".env").write_text("PORT=1\nLOG_LEVEL=WARN\n")
    settings = load(**GOOD, PORT="2")
    assert (settings.port, settings.log_level) == (2, "warning")


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("APP_ID", "Iv23abc", "should be a valid integer"),
        ("WEBHOOK_SECRET", "    ", "is blank"),
        ("PRIVATE_KEY", "app-2026.pem", "is not a PEM key"),
        ("PRIVATE_KEY", KEY[:300], "is cut off"),
        ("PRIVATE_KEY", KEY[:100] + KEY[300:], "is damaged"),
        ("PRIVATE_KEY", pkcs8(ec.generate_private_key(ec.SECP256R1())), "is not an RSA key"),
        ("PRIVATE_KEY", pkcs8(RSA, s.BestAvailableEncryption(b"x")), "passphrase"),
        ("PRIVATE_KEY", KEY.replace("PRIVATE", "PUBLIC"), "not a private key"),
        ("PORT", "70000", "less than or equal to 65535"),
        ("LOG_FORMAT", "xml", "'json' or 'text'"),
        ("RETENTION_DAYS", "nan", "should be"),
        ("GITHUB_API_URL", "github.example.com", "must look like"),
        ("GITHUB_API_URL", "https://host:port", "must look like"),
        ("DATABASE_URL", "mysql://u:hunter2@h/d", "unsupported database, 'mysql'"),
        ("DATABASE_URL", "hunter2", "is not a database address"),
        ("DATABASE_URL", "sqlite:///:memory:", "must name a file"),
        ("DATABASE_URL", "sqlite://relative.db", "must name a file"),
    ],
    ids=lambda value: value if len(value) < 40 else "key",
)
def test_a_malformed_setting_is_named_and_its_value_is_not_repeated(load, name, value, says):
    [problem] = problems(load, **{**GOOD, name: value})
    assert problem.startswith(f"{name} ")
    assert says in problem
    assert value not in problem


def test_a_key_path_that_does_not_work_is_explained(load):
    settings = {**GOOD, "PRIVATE_KEY": ""}
    assert problems(load, **settings, PRIVATE_KEY_PATH="no.pem") == [
        "PRIVATE_KEY_PATH names no.pem, which cannot be read: No such file or directory"
    ]
    for key in (KEY, base64.b64encode(KEY.encode()).decode()):
        assert problems(load, **settings, PRIVATE_KEY_PATH=key) == [
            "PRIVATE_KEY_PATH holds a key, not a path; use PRIVATE_KEY for that"
        ]
    assert problems(load, **GOOD, PRIVATE_KEY_PATH="app.pem") == [
        "PRIVATE_KEY and PRIVATE_KEY_PATH are both set; keep one"
    ]


def test_printing_the_settings_shows_no_secret(load):
    shown = repr(load(**GOOD, DATABASE_URL="postgres://u:hunter2@h/d"))
    assert not re.search("hush|hunter2|BEGIN", shown)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
