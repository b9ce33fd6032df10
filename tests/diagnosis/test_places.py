"""The location is the deepest place in the user's code, and the excerpt what a person needs."""

import pytest

from tests.diagnosis.logs import ROOT, first, shown, traceback

LIBRARY = "/opt/hostedtoolcache/Python/3.12.1/x64/lib/python3.12/site-packages"


def stack(*paths, message="KeyError: 'region'"):
    frames = [f'  File "{path}", line 7, in call\n    go()' for path in paths]
    return "\n".join(["Traceback (most recent call last):", *frames, message])


@pytest.mark.parametrize(
    "path",
    [
        f"{ROOT}/shop/tax.py",
        "/Users/runner/work/shop/shop/shop/tax.py",
        r"D:\a\shop\shop\shop\tax.py",
        r"C:\actions-runner\_work\shop\shop\shop\tax.py",
        "/__w/shop/shop/shop/tax.py",
        "/github/workspace/shop/tax.py",
        "/usr/src/app/shop/tax.py",
        "/home/travis/build/acme/shop/shop/tax.py",
        "/builds/acme/shop/shop/tax.py",
        f"{ROOT}/tests/../shop/tax.py",
        "./shop/tax.py",
    ],
)
def test_a_path_is_relative_to_the_workspace_and_the_fingerprint_the_same(path):
    finding = first(traceback(path=path))
    assert str(finding.location) == "shop/tax.py:41"
    assert finding.fingerprint == first(traceback()).fingerprint


@pytest.mark.parametrize(
    "path",
    [
        "/srv/builds/shop/pkg/tax.py",
        "/tmp/pip-req/shop/pkg/tax.py",
        "code.example/acme/shop/v2/pkg/tax.py",
        "/home/runner/.cache/bazel/_bazel_runner/0a/execroot/_main/pkg/tax.py",
        "/home/runner/.cache/bazel/0a/execroot/_main/bazel-out/k8/bin/t.runfiles/_main/pkg/tax.py",
    ],
)
def test_a_copy_of_the_checkout_is_the_users_code(path):
    assert str(first(stack(f"{ROOT}/run.py", path)).location) == "pkg/tax.py:7"


def test_library_frames_are_folded_and_are_not_the_location():
    finding = first(stack(f"{ROOT}/run.py", *(f"{LIBRARY}/lib/m{n}.py" for n in range(9))))
    assert str(finding.location) == "run.py:7"
    assert "… 8 frames folded" in shown(finding)
    assert "m8.py" in shown(finding)


def test_no_frame_of_the_users_gives_no_location():
    assert first(stack(f"{LIBRARY}/lib/a.py", "<frozen runpy>")).location is None


def test_an_installed_copy_of_the_project_is_the_users_code():
    assert str(first(stack(f"{ROOT}/run.py", f"{LIBRARY}/shop/tax.py")).location) == "shop/tax.py:7"


def test_a_path_from_a_working_directory_is_completed_from_the_log():
    output = (
        f"checking {ROOT}/web/src/cart.ts\nsrc/cart.ts(3,1): error TS2304: Cannot find name 'x'."
    )
    assert str(first(output).location) == "web/src/cart.ts:3"


def test_a_file_in_the_root_is_not_taken_for_its_namesake():
    output = f"checking {ROOT}/docs/conf.c\nconf.c:3:1: error: unknown type name 'x'"
    assert str(first(output).location) == "conf.c:3"


def test_a_host_and_port_is_no_place():
    assert first("error: cannot reach db.example.com:5432").location is None


def test_an_excerpt_is_bounded_and_holds_the_headline():
    finding = first(
        stack(*(f"{ROOT}/m{n}.py" for n in range(80)), message="KeyError: " + "long " * 900)
    )
    assert len(finding.excerpt) <= 30
    assert max(len(row.text) for row in finding.excerpt) <= 260
    assert finding.log_line in [row.log_line for row in finding.excerpt]
    assert finding.headline.startswith("KeyError: long") and len(finding.headline) <= 300


def test_a_secret_is_redacted_before_its_line_is_cut():
    token = "ghp_" + "a1B2" * 9
    finding = first(traceback("KeyError: " + "x " * 140 + token))
    assert "ghp_a" not in repr(finding)


@pytest.mark.parametrize(
    "output",
    [
        "Error: image registry.example/acme/app.web:3 not found",
        "error: could not resolve org.acme.core:1.2 from db.prod:5432",
        "ConnectionError: cannot connect\nredis.default.svc:6379",
    ],
)
def test_a_name_and_a_number_is_no_place(output):
    assert first(output).location is None


@pytest.mark.parametrize(
    "path",
    [
        r"C:\Miniconda\envs\test\Lib\os.py",
        r"C:\Users\runneradmin\AppData\Roaming\uv\python\3.12\os.py",
        r"..\..\..\micromamba\envs\test\Lib\os.py",
        "/home/runner/.conan2/p/b/recipe.py",
        "/home/runner/sdk/tool.py",
        "/nix/store/0a-tool/tool.py",
        "/home/runner/work/_actions/a/b/v1/main.py",
    ],
)
def test_what_is_installed_on_the_runner_is_not_the_users_code(path):
    assert str(first(stack(f"{ROOT}/run.py", path)).location) == "run.py:7"


def test_a_repository_may_put_py_before_its_packages_name():
    paths = ("/home/runner/work/pyshop/pyshop/run.py", f"{LIBRARY}/shop/tax.py")
    assert str(first(stack(*paths)).location) == "shop/tax.py:7"


TYPE_ERROR = "src/a.ts(3,1): error TS2304: Cannot find name 'x'."
C_ERROR = "src/a.c:3:1: error: unknown type name 'x'"


@pytest.mark.parametrize(
    ("above", "error"),
    [
        (f"> web@1.0.0 build {ROOT}/web\n> cd ../api && tsc", TYPE_ERROR),
        (f"> web@1.0.0 build {ROOT}/web\n> api@1.0.0 build", TYPE_ERROR),
        (f"> web@1.0.0 build {ROOT}/web", C_ERROR),
        (f"make: Entering directory '{ROOT}/a'\nmake: Leaving directory '{ROOT}/a'", C_ERROR),
        (f"make: Entering directory '{ROOT}/a'\nmake: Entering directory '{ROOT}/b'", C_ERROR),
        (f"make[1]: Entering directory '{ROOT}/build'", C_ERROR),
        ("make[1]: Entering directory '/usr/src/linux'", C_ERROR),
    ],
)
def test_a_folder_that_the_tool_may_not_be_in_is_left_out(above, error):
    assert first(f"{above}\n{error}").location.path in ("src/a.ts", "src/a.c")


def test_a_folder_beside_the_checkout_is_quoted_whole():
    message = "error: cannot open /home/runner/work/shop/tools/go.mod"
    assert message in shown(first(message))


def test_a_mocha_test_that_timed_out_is_placed_in_its_file():
    output = (
        "  1 failing\n\n  1) cart\n       adds:\n     Error: Timeout of 2000ms exceeded. For async"
        f" tests, ensure it resolves. ({ROOT}/test/cart.js)\n"
        "      at listOnTimeout (node:internal/timers:573:17)"
    )
    assert str(first(output).location) == "test/cart.js"
