"""A place in a dependency's code is no location, and a file that a report names in words is."""

import pytest

from tests.diagnosis.logs import ROOT, first

C_ERROR = "src/glaze.c:4:10: fatal error: kiln.h: No such file or directory"
WHEEL = f"""\
  Building wheel for fast_glaze (pyproject.toml): finished with status 'error'
      {C_ERROR}
      error: command '/usr/bin/gcc' failed with exit code 1
  ERROR: Failed building wheel for fast_glaze
"""
R_PACKAGE = f"""\
* installing *source* package ‘glaze’ ...
{C_ERROR}
ERROR: compilation failed for package ‘glaze’
"""
BUILDS_OF_DEPENDENCIES = {
    "mix": """\
==> cone
lib/cone/table.ex:3:5: error: module Heat is not loaded and could not be found
could not compile dependency :cone, "mix compile" failed. Errors may have been logged above.
""",
    "pip": f"Collecting fast-glaze==1.2\n{WHEEL}",
    "uv": f"  × Failed to build `fast-glaze==1.2`\n      [stderr]\n      {C_ERROR}",
    "r": f"trying URL 'https://cran.example/src/contrib/glaze_1.2.tar.gz'\n{R_PACKAGE}",
    "bundler": f"""\
Gem::Ext::BuildError: ERROR: Failed to build gem native extension.
compiling glaze.c
{C_ERROR}
An error occurred while installing glaze (1.2.0), and Bundler cannot continue.
""",
    "yarn": f"error {ROOT}/node_modules/glaze: Command failed.\nExit code: 1\nOutput:\n../{C_ERROR}",
    "make": f"make[1]: Entering directory '{ROOT}/node_modules/glaze/build'\n../{C_ERROR}",
    "cabal": """\
Downloading  glaze-1.2.0
Failed to build glaze-1.2.0.
src/Glaze.hs:12:5: error: [GHC-88464]
    Variable not in scope: liftA2
""",
}
OWN_BUILDS = {
    "pip": f"Processing {ROOT}\nCollecting numbers\n{WHEEL}",
    "uv": f"  × Failed to build `shop @ file://{ROOT}`\n      [stderr]\n      {C_ERROR}",
    "r": R_PACKAGE,
    "make": f"""\
make[1]: Entering directory '{ROOT}/node_modules/glaze'
make[1]: Leaving directory '{ROOT}/node_modules/glaze'
{C_ERROR}
""",
}


@pytest.mark.parametrize("output", BUILDS_OF_DEPENDENCIES.values(), ids=BUILDS_OF_DEPENDENCIES)
def test_a_dependencys_build_prints_no_path_of_the_users(output):
    finding = first(output)
    assert (finding.location, finding.frames, finding.places) == (None, (), ())


@pytest.mark.parametrize("output", OWN_BUILDS.values(), ids=OWN_BUILDS)
def test_the_projects_own_build_keeps_its_place(output):
    assert str(first(output).location) == "src/glaze.c:4"


@pytest.mark.parametrize(
    "path",
    [
        "ios/Pods/Glaze/Sources/Glaze.m",
        ".build/checkouts/glaze/Sources/Glaze.swift",
        "deps/glaze/src/glaze.erl",
        "lib/forge-std/src/Test.sol",
        ".terraform/modules/net/main.tf",
        "Library/PackageCache/glaze@1.2/Glaze.cs",
        "build/glaze-prefix/src/glaze/glaze.c",
        "_opam/lib/glaze/glaze.ml",
    ],
)
def test_a_package_managers_folder_is_not_the_users(path):
    assert first(f"{ROOT}/{path}:4:10: error: unknown name 'cone'").location is None


NAMED_IN_WORDS = {
    "vitest": """\
⎯⎯⎯⎯⎯ Unhandled Rejection ⎯⎯⎯⎯⎯
TypeError: clock.stop is not a function
 ❯ Timeout._onTimeout node_modules/clock/index.js:88:5

This error originated in "src/cart.js" test file. It doesn't mean the error was thrown there.
⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
""",
    "node": f"""\
Error: Cannot find module 'glaze'
Require stack:
- {ROOT}/node_modules/kiln/index.js
- {ROOT}/src/cart.js
    at Module._resolveFilename (node:internal/modules/cjs/loader:1225:15)
    at Object.<anonymous> ({ROOT}/node_modules/kiln/index.js:1:15)
""",
    "webpack": """\
Failed to compile.

./node_modules/kiln/index.js:1:1
Module not found: Can't resolve 'fs'

Import trace for requested module:
./node_modules/kiln/main.js
./src/cart.js
""",
    "rollup": f"""\
error during build:
RollupError: Expression expected
file: {ROOT}/src/cart.js
    at getRollupError (file://{ROOT}/node_modules/rollup/dist/es/shared/parseAst.js:392:41)
""",
    "eslint": f"""\
TypeError: context.getScope is not a function
Occurred while linting {ROOT}/src/cart.js:3
Rule: "hooks/rules"
    at visit ({ROOT}/node_modules/eslint-plugin-hooks/index.js:438:13)
""",
}


@pytest.mark.parametrize("output", NAMED_IN_WORDS.values(), ids=NAMED_IN_WORDS)
def test_a_file_that_the_report_names_in_words_is_the_place(output):
    assert first(output).location.path == "src/cart.js"
