"""A value that a step's `env:` or `with:` block names as a secret is masked wherever it stands."""

import base64
import html
import json
import shlex
from urllib.parse import quote, quote_plus

import pytest

from bot.diagnosis import diagnose, read_log
from bot.diagnosis.describe.annotations import JobAnnotation, with_annotations
from bot.diagnosis.steps.job import Job
from tests.diagnosis.logs import EXIT, ROOT, job_log, script, shown, traceback

SECRET = "plum" + "tree42"
AWKWARD = "pl'um &\"tr/é" + "\\e+42!"


def step(env, output="", command="./ci", *, fails=True):
    rows = [row for name, value in env.items() for row in f"  {name}: {value}".split("\n")]
    *header, end = script(command)
    return [*header, "env:", *rows, end, *output.splitlines(), *[EXIT] * fails]


def diagnosed(env, output, command="./ci"):
    return diagnose(job_log(step(env, output, command)))


def headline(env, text):
    return diagnosed(env, f"ValueError: {text}").findings[0].headline.removeprefix("ValueError: ")


def everything(diagnosis):
    return json.dumps(diagnosis.to_json(), ensure_ascii=False)


def pytest_failure(test, path="tests/test_db.py", message="refused"):
    return f"""\
=================================== FAILURES ===================================
____________________ {test} ____________________

    def test_it():
>       connect()
E       ValueError: {message}

{path}:7: ValueError
=========================== short test summary info ============================
FAILED {path}::{test} - ValueError: {message}
============================== 1 failed in 0.02s ===============================
"""


@pytest.mark.parametrize(
    "name",
    [
        "DB_PASSWORD",
        "PGPASSWORD",
        "DB_PW",
        "NEXUS_PSW",
        "api-key",
        "clientSecret",
        "NPM_TOKEN",
        "DEPLOY_CREDS",
        "MAPS_KEY",
        "TOKEN_FOR_STAGING",
        "SECRET_KEY_BASE",
        "passphrase",
        "AZURE_STORAGE_KEY",
        "SONAR_LOGIN",
        "VAULT_SECRET_ID",
        "ACCESS_CODE",
        "KEY",
    ],
)
def test_a_named_value_is_masked_where_nothing_names_it(name):
    assert headline({name: SECRET}, f"{SECRET} was refused") == "*** was refused"


@pytest.mark.parametrize(
    "value", ["swordfish", "482913", "a1b2", "0123456789abcdef" * 2, "this is not my phrase"]
)
def test_any_kind_of_value_is_masked(value):
    assert headline({"DB_PASSWORD": value}, f"got '{value}' or {value}.") == "got '***' or ***."


@pytest.mark.parametrize(
    ("name", "value", "printed"),
    [
        ("PASSWORD_PROD", "swordfish", "swordfish"),
        ("STRIPE_KEY", "plum-tree-42", "plum-tree-42"),
        ("DB_PASSWORD", "'swordfish'", "swordfish"),
        ("DB_PASSWORD", "MY_ORCHARD_SECRET", "MY_ORCHARD_SECRET"),
        ("CHAT_WEBHOOK_URL", "https://chat.example/hooks/" + "0a1b" * 8, "0a1b" * 8),
    ],
)
def test_the_name_decides_where_the_value_looks_harmless(name, value, printed):
    assert headline({name: value}, f"{printed} was refused") == "*** was refused"


def test_no_part_of_a_diagnosis_holds_it():
    output = pytest_failure(f"test_login[{SECRET}]", f"tests/{SECRET}/test_db.py", f"no {SECRET}")
    noise = f"error: lost {SECRET}\n" + "working\n" * 70
    diagnosis = diagnosed({"DB_PW": SECRET}, noise + output, f"pytest -k {SECRET}")
    finding, end = diagnosis.findings[0], diagnosis.steps[0]
    assert SECRET not in everything(diagnosis)
    assert finding.test.endswith("test_login[***]")
    assert (finding.location, finding.reproduce, end.command) == (None, None, "pytest -k ***")
    assert "error: lost ***" in [row.text for row in end.suspects]


def test_a_patch_that_holds_it_is_withheld():
    diff = f"diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+{SECRET}"
    assert diagnosed({"NAME": SECRET}, diff, "git diff --exit-code").findings[0].patch
    assert not diagnosed({"DB_PW": SECRET}, diff, "git diff --exit-code").findings[0].patch


@pytest.mark.parametrize("position", [0, 1])
def test_an_input_of_another_step_counts(position):
    login = ["##[group]Run acme/login@v1", "with:", f"  password: {SECRET}", "##[endgroup]"]
    steps = [script("./ci", f"ValueError: no {SECRET}", fails=True)]
    steps.insert(position, login)
    assert SECRET not in everything(diagnose(job_log(*steps), conclusion="failure"))


@pytest.mark.parametrize(
    "saved",
    [
        lambda log: log.replace(b"\n", b"\r\n"),
        lambda log: log.decode().encode("utf-16"),
        lambda log: b"".join(line[29:] for line in log.splitlines(keepends=True)),
        lambda log: b"".join(b"test\tRun\t" + line for line in log.splitlines(keepends=True)),
        lambda _: f"Run ./ci\n  env:\n    DB_PW: {SECRET}\nValueError: no {SECRET}\n".encode(),
    ],
    ids=["CRLF", "UTF-16", "no timestamps", "gh", "copied from the browser"],
)
def test_it_does_not_matter_how_the_log_was_saved(saved):
    log = saved(job_log(step({"DB_PW": SECRET}, f"ValueError: no {SECRET}")))
    assert diagnose(log, conclusion="failure").findings[0].headline == "ValueError: no ***"


@pytest.mark.parametrize(
    "encoded",
    [
        quote(AWKWARD),
        quote(AWKWARD, safe=""),
        quote(quote(AWKWARD, safe="")),
        quote_plus(AWKWARD).lower(),
        json.dumps(AWKWARD)[1:-1],
        json.dumps(json.dumps(AWKWARD, ensure_ascii=False)[1:-1].replace("/", "\\/"))[1:-1],
        repr(AWKWARD.encode())[2:-1],
        html.escape(AWKWARD),
        shlex.quote(AWKWARD)[1:-1],
    ],
)
def test_an_escaped_value_is_masked_and_looks_equal(encoded):
    assert headline({"DB_PW": AWKWARD}, f"<{AWKWARD}> <{encoded}>") == "<***> <***>"


@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_it_is_masked_in_base64(user):
    encoded = base64.b64encode(f"{user}{SECRET}".encode()).decode()
    assert encoded[7:15] not in headline({"DB_PW": SECRET}, f"sent {encoded}")


def test_the_ends_that_a_test_runner_prints_are_masked():
    value = "plum-tree-" + "by-the-old-garden-wall"
    text = f"'{value[:12]}...{value[-13:]}' is wrong"
    assert headline({"DB_PW": value}, text) == "'***...***' is wrong"


def test_each_line_of_a_value_is_masked():
    env = {"SIGNING_SECRET": f"first line of it\n{SECRET}\n}}", "REGION": "eu-west-1"}
    text = f"{json.dumps(env['SIGNING_SECRET'])} and {SECRET} in eu-west-1"
    assert headline(env, text) == '"***\\n***\\n}" and *** in eu-west-1'


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "postgres://app:{}@db/app"),
        ("args", "deploy --password {}"),
        ("NEXUS_CREDS", "deploy:{}"),
        ("AUTH_TOKEN", "Bearer {}"),
        ("secrets", "first=other-value\nnpm={}"),
        ("creds", '{{\n  "clientId": "a",\n  "clientSecret": "{}"\n}}'),
    ],
)
def test_a_secret_within_a_value_is_masked(name, value):
    assert headline({name: value.format(SECRET)}, f"app sent {SECRET}") == "app sent ***"


@pytest.mark.parametrize(
    ("env", "word"),
    [
        ({"POSTGRES_PASSWORD": "postgres"}, "postgres"),
        ({"DB_PASSWORD": "test"}, "test"),
        ({"API_TOKEN": "1"}, "1"),
        ({"persist-credentials": "true"}, "true"),
        ({"DB_USER": "orchard", "DB_PASSWORD": "orchard"}, "orchard"),
        ({"server-password": "GITHUB_TOKEN"}, "GITHUB_TOKEN"),
        ({"GOOGLE_APPLICATION_CREDENTIALS": "keys/ci2.json"}, "keys/ci2.json"),
        ({"TOKEN_FILE": "token2024"}, "token2024"),
        ({"MAX_TOKEN": "4096"}, "4096"),
        ({"NUMPY_PIN": "1.26.4"}, "1.26.4"),
        ({"key": "linux64abc123", "cache-key": "linux64abc123"}, "linux64abc123"),
        ({"SONAR_PROJECT_KEY": "orchard2024"}, "orchard2024"),
    ],
)
def test_a_value_that_protects_nothing_changes_nothing(env, word):
    output = pytest_failure(f"test_it[{word}]", f"tests/{word}/test_db.py", f"no {word} here")
    with_it, without = (diagnosed(x, output, "pytest") for x in (env, dict.fromkeys(env, "***")))
    assert with_it == without
    assert with_it.findings[0].headline.endswith(f"no {word} here")


def test_a_plain_word_stays_in_paths_and_identifiers():
    output = pytest_failure("test_orchard", "orchard/test_db.py", "orchard.db refused orchard")
    finding = diagnosed({"DB_PW": "orchard"}, output, "pytest").findings[0]
    assert (finding.test, finding.location.path) == (
        "orchard/test_db.py::test_orchard",
        "orchard/test_db.py",
    )
    assert finding.headline.endswith("orchard.db refused ***")


@pytest.mark.parametrize(
    "text", ["GET /hooks/{}/a", "https://a.example/{}.json", "app/{}@db", "db.key:{}", r'"a\n{}\"']
)
def test_a_plain_word_is_masked_in_addresses(text):
    assert headline({"DB_PW": "orchard"}, text.format("orchard")) == text.format("***")


def test_a_number_stays_where_it_is_a_line():
    output = traceback("ValueError: 4821 refused at tax.py:4821", f"{ROOT}/tax.py", 4821)
    finding = diagnosed({"CARD_PIN": "4821"}, output).findings[0]
    assert finding.headline == "ValueError: *** refused at tax.py:4821"
    assert "line 4821" in shown(finding)


@pytest.mark.parametrize("output", ["ValueError: {} was refused", ""])
def test_the_fingerprint_does_not_depend_on_the_value(output):
    first, second = (
        diagnosed({"DB_PW": value}, output.format(value), f"./ci {value}").findings[0]
        for value in (SECRET, "pear" + "tree77")
    )
    assert first.fingerprint == second.fingerprint


def test_it_is_masked_in_the_jobs_annotations():
    declared = read_log(job_log(step({"DB_PW": SECRET}))).declared
    diagnosis = with_annotations(None, [JobAnnotation(f"no {SECRET}")], Job(), declared=declared)
    assert diagnosis.findings[0].headline == "no ***"


def test_a_flood_of_secrets_does_not_crowd_out_the_failed_steps():
    flood = {f"TOKEN_{at}_SECRET": f"flood{at:05}" for at in range(1000)}
    log = job_log(step(flood, fails=False), step({"DB_PW": SECRET}, f"ValueError: no {SECRET}"))
    assert diagnose(log).findings[0].headline == "ValueError: no ***"


def test_output_that_looks_like_a_block_does_not_make_secrets_of_later_lines():
    output = (
        f"##[group]Settings\nenv:\n  DB_PW: {SECRET}\nbranch main\n##[endgroup]\n"
        f"ValueError: branch main refused {SECRET}"
    )
    assert diagnosed({}, output).findings[0].headline == "ValueError: branch main refused ***"
