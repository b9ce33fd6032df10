"""Versions that a job installed, and those that changed since it last passed."""

import pytest

from bot.diagnosis import (
    Diagnosis,
    Upgrade,
    diagnose,
    read_log,
    versions_in,
    with_upgrades,
    with_versions,
)
from tests.diagnosis.logs import action, job_log, script, traceback

SITE = "/opt/hostedtoolcache/Python/3.12.4/x64/lib/python3.12/site-packages"


def installed(output):
    return versions_in(read_log(job_log(script("./install", output))))


def upgrades(before, after, failure):
    """`before` and `after` are what installing printed. `failure` is output, or a whole step."""
    step = script("./test", failure, fails=True) if isinstance(failure, str) else failure
    log = read_log(job_log(script("./install", after), step))
    stored = with_versions(diagnose(log), log).to_json()
    return with_upgrades(Diagnosis.from_json(stored), installed(before)).findings[0].upgrades


def pip(*packages):
    return f"Successfully installed {' '.join(packages)}"


@pytest.mark.parametrize(
    ("line", "name", "version"),
    [
        (pip("typing_extensions-4.12.2"), "typing-extensions", "4.12.2"),
        ("Requirement already satisfied: six>=1.5 in ./lib (from a) (1.16.0)", "six", "1.16.0"),
        (" + torch==2.7.0+cpu", "torch", "2.7.0+cpu"),
        ("  - Installing httpx (0.27.0)", "httpx", "0.27.0"),
        ("  numpy      conda-forge/linux-64::numpy-2.1.3-py311h71ddf71_0", "numpy", "2.1.3"),
        ("  + packaging   21.3  pyhd8ed1ab_0  conda-forge  36kB", "packaging", "21.3"),
        ("├── @scope/kit@3.4.0", "@scope/kit", "3.4.0"),
        ("+ js-yaml 4.1.0", "js-yaml", "4.1.0"),
        ("   Compiling serde_json v1.0.140", "serde-json", "1.0.140"),
        ("go: downloading example.com/kit/v2 v2.3.1", "example.com/kit/v2", "2.3.1"),
        ("Successfully set up CPython (3.12.4)", "python", "3.12.4"),
        ("Found in cache @ /opt/hostedtoolcache/node/22.3.0/x64", "node", "22.3.0"),
        ("go version go1.22.4 linux/amd64", "go", "1.22.4"),
        ("rustc 1.80.0 (051478957 2024-07-21)", "rustc", "1.80.0"),
    ],
)
def test_each_installer_is_read(line, name, version):
    assert installed(f"Installing\n{line}") == {name: version}


def test_the_version_installed_last_counts():
    assert installed(f"{pip('numpy-2.1.3')}\n{pip('numpy-1.26.4')}") == {"numpy": "1.26.4"}


def test_a_very_long_list_is_read_to_its_end():
    many = [f"package{number}-1.{number}" for number in range(900)]
    assert installed(pip(*many))["package899"] == "1.899"


def test_the_projects_own_version_is_left_out():
    output = f"  Building editable for shop (pyproject.toml): started\n{pip('shop-1.1', 'a-1.0')}"
    assert installed(output) == {"a": "1.0"}


def test_a_package_in_the_frames_is_named_and_no_other():
    failure = traceback(path=f"{SITE}/transformers/masking.py")
    before, after = pip("six-1.15.0", "transformers-4.52.4"), pip("six-1.16.0", "transformers-4.53")
    assert upgrades(before, after, failure) == (Upgrade("transformers", "4.52.4", "4.53"),)


@pytest.mark.parametrize(
    ("message", "package"),
    [
        ("AttributeError: module 'numpy' has no attribute 'float_'", "numpy"),
        ("AttributeError: module 'yaml' has no attribute 'load'", "PyYAML"),
    ],
)
def test_a_package_in_the_message_is_named(message, package):
    found = upgrades(pip(f"{package}-1.0"), pip(f"{package}-2.0"), traceback(message))
    assert found == (Upgrade(package.lower(), "1.0", "2.0"),)


def test_a_plain_word_is_not_taken_for_a_package():
    failure = traceback("ValueError: too many requests in the queue")
    assert upgrades(pip("requests-2.31.0"), pip("requests-2.32.0"), failure) == ()


@pytest.mark.parametrize("before", [pip("numpy-2.0"), pip("six-1.0")])
def test_nothing_is_said_of_a_version_that_is_the_same_or_unknown(before):
    assert upgrades(before, pip("numpy-2.0"), traceback(path=f"{SITE}/numpy/lib.py")) == ()


def test_the_test_runner_is_not_blamed_for_being_in_the_frames():
    failure = traceback(path=f"{SITE}/_pytest/python.py")
    assert upgrades(pip("pytest-8.0.0"), pip("pytest-8.1.0"), failure) == ()


def test_a_missing_standard_module_names_the_runtime():
    before, after = (f"Successfully set up CPython ({one})" for one in ("3.11.9", "3.12.4"))
    failure = traceback("ModuleNotFoundError: No module named 'distutils'")
    assert upgrades(before, after, failure) == (Upgrade("python", "3.11.9", "3.12.4"),)


def test_an_action_that_failed_is_compared_by_its_commit():
    before, after = (f"Download action repository 'acme/ship@v2' (SHA:{c * 40})" for c in "ab")
    failure = action("acme/ship@v2", "##[error]Input required and not supplied: target")
    assert upgrades(before, after, failure) == (
        Upgrade("acme/ship", "v2 (aaaaaaa)", "v2 (bbbbbbb)"),
    )


def test_a_version_that_a_cache_hid_is_no_upgrade():
    one, two = "Build\n   Compiling syn v1.0.109", "\n   Compiling syn v2.0.1"
    failure = "error[E0433]: failed to resolve: could not find `Item` in `syn`\n --> src/a.rs:1:9"
    assert upgrades(one, one + two, failure) == ()
    assert upgrades(one, "Build" + two, failure) == (Upgrade("syn", "1.0.109", "2.0.1"),)


def test_a_package_whose_folder_is_in_the_message_is_named():
    failure = (
        "Error [ERR_PACKAGE_PATH_NOT_EXPORTED]: Package subpath './v4' is not defined by"
        ' "exports" in /srv/app/node_modules/uuid/package.json'
    )
    before, after = "app@\n├── ms@2.1.2\n└── uuid@3.4.0", "app@\n├── ms@2.1.3\n└── uuid@9.0.1"
    assert upgrades(before, after, failure) == (Upgrade("uuid", "3.4.0", "9.0.1"),)


@pytest.mark.parametrize("end", ["kit", "kit/v2", "go-kit", "go.kit", "kit-go", "kit.v3"])
def test_a_go_module_is_named_as_its_package_is(end):
    before, after = (f"Get\ngo: added example.com/{end} v0.{minor}.0" for minor in (1, 2))
    failure = "# app\n./app.go:6:8: assignment mismatch: 1 variable but kit.New returns 2 values"
    assert upgrades(before, after, failure) == (Upgrade(f"example.com/{end}", "0.1.0", "0.2.0"),)


def test_a_version_that_is_a_declared_secret_is_not_kept():
    def versions(name):
        step = script("./test", traceback(path=f"{SITE}/six/core.py"), fails=True)
        step[3:3] = ["env:", f"  {name}: plumtree42"]
        log = read_log(job_log(script("./install", pip("six-1.0+plumtree42")), step))
        return with_versions(diagnose(log), log).findings[0].versions

    assert versions("FLAVOUR")
    assert not versions("DB_PW")
