"""The words that decide a failure are in its message, its excerpt and its comment's title."""

import pytest

from bot.report.compose.log import build_log_report
from bot.report.markdown.log import render_markdown
from tests.diagnosis.logs import ROOT, failing, first, shown, traceback

LIBRARY = "/opt/hostedtoolcache/Python/3.12.1/x64/lib/python3.12/site-packages"
BECAUSE = "\n\nThe above exception was the direct cause of the following exception:\n\n"
GLAZES = [f"glaze {number}" for number in range(40)]
SENTENCE = "bisque, glaze, raku, salt, soda, wood; " * 9


def uncaught(message):
    return traceback(message, function="<module>")


def rows(prefix, texts):
    return "\n".join(prefix + text for text in texts)


LATER_LINES = {
    "pydantic": (
        uncaught("""\
pydantic_core._pydantic_core.ValidationError: 1 validation error for Settings
kiln_url
  Field required [type=missing, input_value={'cone': 6}, input_type=dict]
    For further information visit https://errors.pydantic.dev/2.14/v/missing"""),
        "kiln_url Field required",
    ),
    "spark": (
        uncaught("""\
py4j.protocol.Py4JJavaError: An error occurred while calling o31.load.
: java.lang.ClassNotFoundException: org.glaze.Driver
\tat java.base/java.net.URLClassLoader.findClass(URLClassLoader.java:445)"""),
        "ClassNotFoundException: org.glaze.Driver",
    ),
    "tensorflow": (
        uncaught(f"""\
tensorflow.python.framework.errors_impl.InvalidArgumentError: Graph execution error:

Detected at node loss/sub defined at (most recent call last):
{rows("  ", [f'File "{LIBRARY}/keras/m{n}.py", line 7, in fit' for n in range(16)])}

Incompatible shapes: [32,10] vs. [32,12]
\t [[{{{{node loss/sub}}}}]] [Op:__inference_train_1204]"""),
        "Incompatible shapes: [32,10] vs. [32,12]",
    ),
    "keras": (
        uncaught("""\
ValueError: Exception encountered when calling Sequential.call().

Input 0 of layer "dense" is incompatible with the layer: expected axis -1 to have value 8

Arguments received by Sequential.call():
  • training=True"""),
        'layer "dense" is incompatible',
    ),
    "triton": (
        uncaught("""\
triton.compiler.errors.CompilationError: at 9:11:
def blend(x_ptr, n, BLOCK: tl.constexpr):
    start = tl.program_id(0) * BLOCK
    offsets = start + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    y = x * 2
    z = y + 1
    return smooth(z)
           ^
NameError('smooth is not defined')"""),
        "smooth is not defined",
    ),
    "prisma": (
        f"""\
PrismaClientInitializationError: Error in connector for `prisma.order.findMany()`
Context: the first query of this client
Database `shop_test` does not exist on the database server.
    at handle ({ROOT}/node_modules/@prisma/client/runtime/library.js:121:7)
    at main ({ROOT}/src/seed.js:9:3)

Node.js v22.1.0""",
        "`shop_test` does not exist",
    ),
    "flyway": (
        f"""\
Exception in thread "main" org.flywaydb.core.api.FlywayException: Migration V3__cones.sql failed
{rows("", [f"Setting {name} : on" for name in "abcdefghijkl"])}
Message    : ERROR: relation "cones" does not exist
\tat org.flywaydb.core.Flyway.migrate(Flyway.java:164)
\tat com.acme.shop.Main.main(Main.java:9)""",
        'relation "cones" does not exist',
    ),
    "grpc": (
        uncaught("""\
grpc._channel._InactiveRpcError: <_InactiveRpcError of RPC that terminated with:
\tstatus = StatusCode.UNAVAILABLE
\tdetails = "DNS resolution failed for kiln:50051"
>"""),
        "DNS resolution failed",
    ),
    "dask": (
        uncaught("""\
ValueError: Metadata inference failed in `apply`.

Original error is below:
------------------------
KeyError('region')"""),
        "KeyError('region')",
    ),
    "a labelled reason": (
        uncaught("RuntimeError: planning failed\nReason: the device has compute capability 6.1"),
        "compute capability 6.1",
    ),
    "arrays": (
        uncaught("AssertionError: Tensor-likes are not close!\n  Mismatched elements: 1 / 3"),
        "Mismatched elements: 1 / 3",
    ),
    "a macro": (
        """\
error: proc macro panicked
 --> src/lib.rs:2:14
  |
2 |     let icon = embed!();
  |                ^^^^^^^^
  |
  = help: message: failed to open icons/kiln.png: No such file or directory (os error 2)
""",
        "icons/kiln.png: No such file",
    ),
    "an answer in JSON": (
        """\
##[error]failed to create the release: {
  "error": {
    "code": 403,
    "message": "The account may only read this project.",
    "details": []
  }
}""",
        "may only read this project",
    ),
}
CHAINS = {
    "python": (
        traceback("json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)")
        + BECAUSE
        + uncaught("RuntimeError: The price list is empty. Run the export first."),
        "The price list is empty",
    ),
    "java": (
        """\
Exception in thread "main" java.lang.RuntimeException: startup failed
\tat com.acme.Main.main(Main.java:9)
Caused by: java.lang.IllegalStateException: KILN_PORT must be set in the environment
\tat com.acme.Main.port(Main.java:14)
Caused by: java.lang.NumberFormatException: For input string: ""
\tat java.base/java.lang.Integer.parseInt(Integer.java:678)
\t... 2 more""",
        "KILN_PORT must be set",
    ),
    "node": (
        f"""\
Error: the price list has not been exported yet
    at Object.<anonymous> ({ROOT}/prices.js:1:35)
    at node:internal/main/run_main_module:28:49 {{
  [cause]: SyntaxError: Unexpected end of JSON input
      at JSON.parse (<anonymous>)
      at Object.<anonymous> ({ROOT}/prices.js:1:10)
}}

Node.js v20.20.2""",
        "has not been exported yet",
    ),
    "rust": (
        "Error: the token for the glaze registry has expired\n\nCaused by:\n    HTTP status 401",
        "glaze registry has expired",
    ),
    "dotnet": (
        f"""\
Unhandled exception. System.InvalidOperationException: The kiln's licence server is not reachable.
 ---> System.Net.Sockets.SocketException (111): Connection refused
   at System.Net.Sockets.Socket.Connect(EndPoint remoteEP)
   --- End of inner exception stack trace ---
   at Shop.Program.Main() in {ROOT}/Program.cs:line 9""",
        "licence server is not reachable",
    ),
}
DIFFERENCES = {
    "a go example": (
        f"--- FAIL: ExampleMenu (0.00s)\ngot:\n{rows('', GLAZES)}\npit\n"
        f"want:\n{rows('', GLAZES)}\npit fire\nFAIL\nFAIL\texample.test/kiln\t0.002s",
        "pit fire",
    ),
    "a go test": (
        "--- FAIL: TestMenu (0.00s)\n    menu_test.go:9: Menu() is wrong, got:\n"
        + rows(" " * 8, [*GLAZES, "pit", "want:", *GLAZES, "pit fire"])
        + "\nFAIL",
        "pit fire",
    ),
    "junit": (
        f"""\
[ERROR] com.acme.MenuTest.lists -- Time elapsed: 0.02 s <<< FAILURE!
org.opentest4j.AssertionFailedError: expected: <menu
{rows("", GLAZES)}
pit fire
end> but was: <menu
{rows("", GLAZES)}
pit
end>
\tat com.acme.MenuTest.lists(MenuTest.java:12)""",
        "pit fire",
    ),
    "unittest": (
        f"""\
{"=" * 70}
FAIL: test_menu (tests.test_menu.Menu.test_menu)
{"-" * 70}
{traceback("AssertionError: 'glaz[267 chars]ze 39' != 'glaz[267 chars]ze 39 '")}
{rows("  ", GLAZES)}
- pit
+ pit fire

{"-" * 70}
Ran 1 test in 0.001s

FAILED (failures=1)""",
        "pit fire",
    ),
    "a long diff": (
        "--- FAIL: TestMenu (0.00s)\n    menu_test.go:9: Menu() mismatch (-want +got):\n"
        + rows(" " * 8, [*GLAZES, "- \tpit fire", "+ \tpit"])
        + "\nFAIL",
        "pit fire",
    ),
    "long values": (
        f"""\
thread 'main' panicked at src/main.rs:1:69:
assertion `left == right` failed
  left: "{SENTENCE}pit {SENTENCE}"
 right: "{SENTENCE}pit fire {SENTENCE}"
""",
        "pit fire",
    ),
}
WORKERS = {
    "spark": "pyspark.errors.PythonException: An exception was thrown from the Python worker."
    " Please see the stack trace below.\nTraceback (most recent call last):",
    "torch": "torch.multiprocessing.spawn.ProcessRaisedException:\n\n"
    "-- Process 0 terminated with the following error:\nTraceback (most recent call last):",
    "ray": "ray.exceptions.RayTaskError(KeyError): ray::rate() (pid=301, ip=10.1.0.4)",
}
FILES = [f"file{number}" for number in range(30)]
COVERAGE = {
    "istanbul": (
        "File      | % Stmts | % Branch | % Funcs | % Lines | Uncovered Line #s\n"
        + "All files |   81.2 |      75 |     100 |   81.2 |\n"
        + " tax.js   |     40 |      50 |     100 |     40 | 12-19\n"
        + rows("Removing ", FILES)
        + "\nERROR: Coverage for lines (81.2%) does not meet global threshold (90%)"
    ),
    "tarpaulin": (
        "|| Uncovered Lines:\n|| src/tax.rs: 12-19\n|| Tested/Total Lines:\n"
        + rows("|| src/", [f"{name}.rs: 4/4" for name in FILES])
        + "\nError: Coverage is below the failure threshold 81.20% < 90.00%"
    ),
    "pest": (
        f"  Shop/Tax {'.' * 30} 12-19 / 40.0%\n"
        + rows("  Shop/", [f"{name} {'.' * 30} 100.0%" for name in FILES])
        + "\n   FAIL  Code coverage below expected  90.0 %, currently  81.2 %."
    ),
    "coverage.py": (
        "Name   Stmts   Miss  Cover   Missing\nshop/tax.py   20   12   40%   12-19\n"
        + rows("shop/", [f"{name}.py   20   1   95%   7" for name in FILES])
        + "\nTOTAL   620   42   81%\nCoverage failure: total of 81 is less than fail-under=90"
    ),
}


def cases(**kinds):
    return [
        pytest.param(*case, id=f"{kind}: {name}")
        for kind, named in kinds.items()
        for name, case in named.items()
    ]


@pytest.mark.parametrize(
    ("output", "words"), cases(later=LATER_LINES, chain=CHAINS, difference=DIFFERENCES)
)
def test_the_deciding_words_are_in_the_title_and_the_excerpt(output, words):
    diagnosis = failing(output)
    comment = render_markdown(build_log_report("job.log", diagnosis))
    assert words in next(row for row in comment.splitlines() if row.startswith("**`"))
    assert words in " ".join(shown(diagnosis.findings[0]).split())


@pytest.mark.parametrize("relay", WORKERS.values(), ids=WORKERS)
def test_a_workers_exception_is_the_one_cause_and_has_the_place(relay):
    own = traceback().partition("\n")[2]
    diagnosis = failing(f"{traceback(relay, f'{ROOT}/run.py', function='<module>')}\n{own}")
    causes = [(cause.headline, str(cause.location)) for cause in diagnosis.findings]
    assert causes == [("KeyError: 'region'", "shop/tax.py:41")]


@pytest.mark.parametrize("output", COVERAGE.values(), ids=COVERAGE)
def test_a_coverage_verdict_shows_the_least_covered_files(output):
    assert "12-19" in shown(first(output))


def test_what_another_program_prints_next_is_not_part_of_the_message():
    output = uncaught("RuntimeError: the export failed") + "\n+ rm old\nrm: old: No such file"
    assert "No such file" not in next(
        cause.message for cause in failing(output).findings if "export" in cause.message
    )


def test_a_message_that_gives_its_reason_stays_as_it_is():
    message = "FileNotFoundError: [Errno 2] No such file or directory: 'prices.csv'"
    assert first(uncaught(f"{message}\nThe cache is not in use.")).message == message


def test_a_message_has_paths_from_the_repositorys_root():
    assert first(uncaught(f"OSError: {ROOT}/data/a.csv is empty")).message == (
        "OSError: data/a.csv is empty"
    )


def test_a_row_from_far_down_is_redacted_with_the_lines_above_it():
    secret = [*GLAZES, "- name: API_TOKEN"]
    listing = ["Expected", *secret, "value: hunter2-kiln", "Actual", *secret, "value: swordfish-9"]
    output = "--- FAIL: TestMenu (0.00s)\n    menu_test.go:9: " + "\n        ".join(listing)
    finding = first(output + "\nFAIL")
    assert "value: ***" in finding.message
    assert not any(word in finding.message + shown(finding) for word in ("hunter2", "swordfish"))
