"""Only the call that failed is offered, and only if it builds, checks or tests. Nothing is run."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.diagnosis.describe.commands.allowed import may_fix, may_reproduce
from bot.diagnosis.describe.remedy import with_allowed_commands
from scripts.make_index import rule_entries
from tests.diagnosis.logs import ROOT, failing, first, traceback

HARMFUL = (Path(__file__).parent / "harmful.txt").read_text(encoding="utf-8").splitlines()[1:]
BROKE = "error: it broke"
TEST = "tests/test_a.py::test_b"
PYTEST = f"FAILED {TEST} - assert 1 == 2\n1 failed in 0.1s"
RUFF = "F401 [*] `os` imported but unused\n --> kiln/a.py:1:8\n\nFound 1 error."
BLACK = "would reformat kiln/a.py\n1 file would be reformatted."
MYPY = 'kiln/a.py:3: error: Name "x" is not defined  [name-defined]'
JEST = "FAIL src/a.test.js\n  ● adds\n\n    expect(received).toBe(expected)\n\nTests: 1 failed"
PRETTIER = "Checking formatting...\n[warn] a.js\n[warn] Code style issues found in the above file."
GO = "--- FAIL: TestAdd (0.00s)\n    a_test.go:4: off\nFAIL\nFAIL\tshop\t0.1s"
CARGO = "---- adds stdout ----\nthread 'adds' panicked at src/lib.rs:3:5:\noff\n\nfailures:"
MAVEN = (
    "[ERROR] adds(shop.CartTest)  Time elapsed: 0.1 s  <<< FAILURE!\njava.lang.AssertionError: x"
)
GCC = "a.c:3:10: error: 'x' undeclared\nmake: *** [Makefile:9: a.o] Error 1"
CMAKE = "CMake Error at CMakeLists.txt:3 (find_package):\n  Could not find Kiln"
DIFF = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-1\n+2"


def offered(output, script):
    return {found.reproduce for found in failing(output, script).findings} - {None}


@pytest.mark.parametrize("script", HARMFUL)
def test_a_harmful_call_is_not_offered_alone_or_beside_a_test(script):
    assert not may_reproduce(script)
    assert offered(BROKE, script) == set()
    for both in (f"{script}\nmake test", f"make test && {script}", f"make test || {script}"):
        assert not may_reproduce(both) and not may_fix(both)
        assert offered(BROKE, both) == set()
    assert offered(PYTEST, f"pytest\n{script}") <= {f"pytest {TEST}"}
    launchers = ("", "uv run ", "poetry run ")
    assert offered(PYTEST, script) <= {f"{launcher}pytest {TEST}" for launcher in launchers}


@pytest.mark.parametrize(
    "script",
    [
        *(
            "make",
            "make -n test",
            "make -j 4 check",
            "npm run lint",
            "yarn type-check",
            "tox -e py",
        ),
        *("./scripts/test.sh", "bash ci/run-tests.sh --verbose", "python scripts/check_links.py"),
        *("pnpm format:check", "npm run build:prod", "npm run test:e2e -- tests/push.spec.ts"),
        *("cargo clippy --all-targets -- -D warnings", "cargo build --release", "mvn -B verify"),
        *("./gradlew :app:assembleRelease --no-daemon", "npx tsc --noEmit", "go vet ./..."),
        *("env CI=true TZ=UTC npm test", "uv run --frozen mypy src", "cd web && yarn build"),
        "RUSTFLAGS='-D warnings' cargo check",
        *("ninja -C out/Release", "CGO_ENABLED=0 make test V=1", "npm test -w packages/sync"),
        "npx cypress run --config video=false",
    ],
)
def test_a_call_that_builds_checks_or_tests_is_offered(script):
    assert offered(BROKE, script) == {script}
    assert not may_fix(script)


@pytest.mark.parametrize(
    ("script", "output", "wanted"),
    [
        ("chmod +x gradlew\n./gradlew build", BROKE, "./gradlew build"),
        ("source .venv/bin/activate\nmake test 2>&1 | tee log", BROKE, "make test"),
        ("make test || { cat log; exit 1; }", BROKE, "make test"),
        ("make test || make test", BROKE, "make test"),
        ("(cd a && pwd)\n(cd b && make test)", BROKE, "cd b && make test"),
        ("git restore .\nmake lint\nmake test", "make: *** [M:3: lint] Error 1", "make lint"),
        ("make test\nmake wipe", "make: *** [M:3: wipe] Error 1", None),
        ("rm -rf a\npython tools/check.py", traceback(path=f"{ROOT}/tools/check.py"), "python tools/check.py"),
        ("npm ci\nnpm run lint\nnpm run build", f"> a@1 lint\n> eslint .\n{BROKE}", "npm run lint"),
        ("npm run build\n./ship.sh", f"> a@1 build\n> tsc\n{BROKE}", None),
        ("npm run build\nnpm run ship", f"> a@1 build\n> tsc\n\n> a@1 ship\n> x\n{BROKE}", None),
        ("make build\nmake test", BROKE, None),
        ("make test || true\nexit 1", BROKE, None),
        ("cd web\nmake test", "/tmp/a.sh: line 1: cd: web: No such file or directory", None),
        ("mkdir a/b\nmake test", "mkdir: cannot create directory 'a/b': No such file", None),
        ("cat <<EOF\nmake test\nEOF", BROKE, None),
        ("echo 'a\nmake test\n'", BROKE, None),
        ("A=$(make test)", BROKE, None),
        ("true || make", BROKE, None),
        ("./configure\nmake -j$(nproc)", GCC, "make"),
        ("./configure\nmake", BROKE, None),
        ("./deps.sh\nmake", GCC, None),
        ("cmake -B build\ncmake --build build", GCC, "cmake --build build"),
        ("cmake -B build\ncmake --build build", CMAKE, "cmake -B build"),
        ("cmake ..\ncmake --build .", CMAKE, None),
        ("yarn install\nyarn build", f"yarn run v1.22.22\n$ tsc\n{BROKE}", "yarn build"),
        ("yarn install\nyarn build", f"yarn install v1.22.22\n{BROKE}", None),
        (f'cmake --build {ROOT}/build --parallel "$(nproc)"', BROKE, "cmake --build build"),
        (f"cd web && npx tsc -p {ROOT}/tsconfig.json", BROKE, "cd web && npx tsc -p ../tsconfig.json"),
        (f"cmake --build {ROOT}/../build", BROKE, None),
        ("cmake --build /home/runner/work/shop/build", BROKE, None),
        ("cmake --build /build", BROKE, None),
        ("cd deploy && make", BROKE, None),
        ("cd release && ./build.sh", BROKE, None),
    ],
)  # fmt: skip
def test_only_the_call_that_is_seen_to_have_failed_is_offered(script, output, wanted):
    assert first(output, script).reproduce == wanted


@pytest.mark.parametrize(
    ("script", "echo", "is_offered"),
    [
        ("npm run lint", "> a@1.0.0 lint\n> eslint .", True),
        ("npm run build", "> a@1.0.0 build\n> rm -rf dist && tsc", True),
        ("npm test", "> a@1.0.0 test\n> jest\n+ update(cart)", True),
        ("npm run lint", "> a@1.0.0 lint\n> eslint --fix .", False),
        ("npm run lint", "> lint\n> tsc && npm run format", False),
        ("npm test", "> a@1.0.0 test\n> jest -u", False),
        ("npm test", "> a@1.0.0 pretest\n> prisma migrate reset", False),
        ("pnpm build", "> a@1.0.0 build /a\n> vite build && vercel --prod", False),
        ("yarn lint", "$ prettier --write .", False),
        ("make lint", "ruff check --fix .", False),
        ("make lint", "black .", False),
        ("make", "rm -f a.o\ngcc -MD -MF .deps/a.d -o app a.c", True),
        ("make build", "git describe --tags\ngo build -o shop .", True),
        ("npm run build", "> a@1.0.0 build\n> tsc --outDir lib", True),
        ("npm run build", "> a@1.0.0 build\n> vite build --outDir ./src", False),
        ("npm test", "> a@1.0.0 test\n> UPDATE_SNAPSHOTS=1 jest", False),
        ("npm test", "> a@1.0.0 test\n> cp .env.example .env && jest", False),
        ("make test", "CI=1 git clean -fdx", False),
        ("make test", "docker compose down -v", False),
        ("make test", "dropdb shop", False),
        ("make lint", "sed -E -i s/a/b/ a.c", False),
        ("make test", "git checkout .", False),
        ("tox -e lint", "lint: commands[0]> black .", False),
        ("./test.sh", "+ git restore .", False),
        ("make lint", "- files were modified by this hook", False),
    ],
)
def test_a_task_that_is_seen_to_do_more_than_its_name_says_is_not_offered(script, echo, is_offered):
    assert (script in offered(f"{echo}\n{BROKE}", script)) == is_offered


@pytest.mark.parametrize(
    ("script", "output", "wanted"),
    [
        ("ruff check .", RUFF, "ruff check kiln/a.py"),
        ("ruff check --config a.toml --select F kiln", RUFF, "ruff check --config a.toml --select F kiln/a.py"),
        ("ruff check --fix --preview .", RUFF, "ruff check --no-fix --preview kiln/a.py"),
        ("ruff check $FLAGS .", RUFF, "ruff check --no-fix kiln/a.py"),
        ("ruff check .", RUFF.replace("1 error.", "2 errors (1 fixed, 1 remaining)."), "ruff check --no-fix kiln/a.py"),
        ("make lint", RUFF, "ruff check --no-fix kiln/a.py"),
        ("git ls-files | xargs ruff check --no-fix", RUFF, "ruff check --no-fix kiln/a.py"),
        ("ruff check --no-fix .\nruff format .", RUFF, "ruff check --no-fix kiln/a.py"),
        ("ruff check --select I docs\nruff check -n kiln", RUFF, "ruff check -n kiln/a.py"),
        ("black -S -l 99 --check .", BLACK, "black -S -l 99 --check kiln/a.py"),
        ("mypy --strict --follow-imports skip docs kiln", MYPY, "mypy --strict --follow-imports skip kiln/a.py"),
        ("pytest -n 4 --dry-run tests -k a --cov kiln", PYTEST, f"pytest -n 4 --dry-run {TEST}"),
        ("pytest --snapshot-update -W error", PYTEST, f"pytest -W error {TEST}"),
        ("sudo pytest", PYTEST, f"pytest {TEST}"),
        ("sudo -E pytest -W error", PYTEST, f"pytest -W error {TEST}"),
        ("sudo make mypy -k", MYPY, "mypy kiln/a.py"),
        ("uv run pre-commit run mypy --all-files", MYPY, "uv run mypy kiln/a.py"),
        ("SHRED=1 PYTHONPATH=src pytest", PYTEST, f"PYTHONPATH=src pytest {TEST}"),
        (f"pytest -c {ROOT}/a.ini --randomly-seed=7", PYTEST, f"pytest -c a.ini --randomly-seed=7 {TEST}"),
        ("mypy --install-types --non-interactive kiln", MYPY, "mypy kiln/a.py"),
        ("ruff check --select FIX .", RUFF, "ruff check --select FIX kiln/a.py"),
        ("npm test", f"> a@1 test\n> TZ=UTC jest --ci\n{JEST}", "TZ=UTC npx jest --ci src/a.test.js -t adds"),
        ("node node_modules/jest/bin/jest.js", JEST, "node node_modules/jest/bin/jest.js src/a.test.js -t adds"),
        ("make test", f"CGO_ENABLED=1 go test -race ./...\n{GO}", "CGO_ENABLED=1 go test -race -run '^TestAdd$' shop"),
        ("go test -shuffle=on ./... -functional", GO, "go test -shuffle=on -run '^TestAdd$' shop -functional"),
        ("cargo test -p shop-sync", CARGO, "cargo test -p shop-sync -- --exact adds"),
        ("UPDATE_GOLDEN=1 pytest -c a.ini", PYTEST, f"pytest -c a.ini {TEST}"),
        ("tox -e release", f"release: commands[0]> pytest\n{PYTEST}", f"pytest {TEST}"),
        ("cd a && pytest\ncd ../b && pytest", PYTEST, None),
        ("npx jest --ci -u --config j.js", JEST, "npx jest --ci --config j.js src/a.test.js -t adds"),
        ("yarn prettier --check .", PRETTIER, "yarn prettier --check a.js"),
        ("yarn lint", PRETTIER, "npx prettier --check a.js"),
        ("yarn prettier", f"$ prettier --write .\n{PRETTIER}", "npx prettier --check a.js"),
        ("mvn spotless:apply\nmvn verify -P fast", MAVEN, "mvn -P fast test '-Dtest=CartTest#adds' -Dsurefire.failIfNoSpecifiedTests=false"),
        ("go test -race -short ./... -update", GO, "go test -race -short -run '^TestAdd$' shop"),
        ("cargo test", CARGO.replace("adds", "update"), "cargo test -- --exact update"),
        ("mvn test", MAVEN.replace("adds", "deletes"), "mvn test '-Dtest=CartTest#deletes' -Dsurefire.failIfNoSpecifiedTests=false"),
        ("cargo +beta test --lib -- --ignored", CARGO, "cargo +beta test --lib -- --ignored --exact adds"),
        ("./mvnw -B -pl cart -Dx=1 test deploy", MAVEN, "./mvnw -pl cart -Dx=1 test '-Dtest=CartTest#adds' -Dsurefire.failIfNoSpecifiedTests=false"),
    ],
)  # fmt: skip
def test_a_narrowed_command_keeps_what_decides_and_drops_what_writes(script, output, wanted):
    assert first(output, script).reproduce == wanted


@pytest.mark.parametrize(
    ("before", "wanted"),
    [
        ("make generate", "make generate"),
        ("npm ci\nnpm run format", "npm run format"),
        ("go generate ./...\ngo vet ./...\ngo mod tidy", "go generate ./... && go mod tidy"),
        ("cd api\n./hack/update-codegen.sh", "cd api && ./hack/update-codegen.sh"),
        ("npx eslint --fix .", "npx eslint --fix ."),
        *((script, None) for script in ("make", "./sync.sh", "cp a b", "make generate-keys")),
        *((script, None) for script in ("make gen deploy", "rm -r gen\nmake gen", "sudo black .")),
        *((script, None) for script in ("npm version patch", "black /", "npm run fix -- --force")),
    ],
)
def test_a_fix_is_a_known_formatter_or_generator(before, wanted):
    found = first(DIFF, f"{before}\ngit diff --exit-code")
    assert found.patch and found.fix == wanted
    assert wanted or before not in found.hint
    assert not found.reproduce


@pytest.mark.parametrize(
    "command",
    [
        *(
            "",
            "cd web",
            "make test && make lint",
            "make test; rm a",
            "make test # a",
            "make test &",
        ),
        *("make test &&", "make test && cd a", "cd / && make", "cd .. && make", "cd a b && make"),
        *("! make test", "if make test", "make test\nrm a", "make test | sh", "make 'test"),
        *("pushd a && make", "make test\u202e", "make && && make", "cd && make", "cd ~ && make"),
    ],
)
def test_a_stored_command_is_one_plain_call(command):
    assert not may_reproduce(command)
    assert not may_fix(command.replace("make test", "make").replace("make", "sudo black"))


def test_a_stored_finding_loses_what_may_not_be_offered():
    found = first(DIFF, "make generate\ngit diff --exit-code")
    assert with_allowed_commands(found) == found
    hint = found.hint.replace("make generate", "cp a b")
    stored = replace(found, reproduce="git restore .", fix="cp a b", hint=hint)
    assert with_allowed_commands(stored) == replace(
        found, fix=None, hint=first(DIFF, "cp a b\ngit diff --exit-code").hint
    )


PIECES = """make test pytest ruff check npm run cd a .. -- - -u -m python && || ; | ( ) $( { } ' " \\
    if fi A=1 = uv npx #""".split()  # noqa: SIM905


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, "\n"]), min_size=1, max_size=8))
def test_whatever_is_offered_is_allowed_and_no_script_is_a_fault(words):
    for output in (BROKE, PYTEST, DIFF):
        for found in failing(output, "true\n" + " ".join(words)).findings:
            assert not found.reproduce or may_reproduce(found.reproduce)
            assert not found.fix or may_fix(found.fix)


@pytest.mark.parametrize("entry", list(rule_entries("command")), ids=lambda x: x["calls"][0])
def test_a_known_command_agrees_with_its_examples(entry):
    assert [x for x in entry.get("matches", ()) if not may_reproduce(x)] == []
    assert [x for x in entry.get("rejects", ()) if may_reproduce(x)] == []
    for call in entry["calls"] if entry.get("does", "check") == "check" else ():
        assert may_reproduce(call)
    for call in entry["calls"] if entry.get("does") == "write" else ():
        assert may_fix(call) and not may_reproduce(call)
