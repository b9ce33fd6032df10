"""What the fixtures of scripts, linters and deployment tools cannot show: refusals."""

import pytest

from bot.diagnosis import diagnose
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.parsing import StepParser
from bot.diagnosis.read.prefixes import unwrap
from tests.formats.fixture_logs import as_job_log


def blocks_in(text):
    return StepParser(catalogue(), 0).blocks(unwrap(list(enumerate(text.split("\n"), 1)))[0])


@pytest.mark.parametrize(
    "text",
    [
        "1) Install the package\n2) Run the tests",
        "Error:\nthe cache is cold",
        "lib/cart.rb:3:in `total': warning: Object#=~ is deprecated",
        "PHP Deprecated:  Return type should be compatible in /app/src/Cart.php on line 3",
        "Use of uninitialized value $tax in addition (+) at lib/Cart.pm line 3.",
        "not ok 2 - applies coupons # TODO not built",
        "# Failed test paths are listed below",
        "./build.sh: line 3: 412 Terminated  sleep 100",
        "awk: line 2: missing } near end of file",
        "unknown key at settings.yml line 3.",
        "! Important: read the notes",
        "--- Expected\n+++ Actual\n@@ -1 +1 @@\n-3\n+2",
        "Total: 0 (HIGH: 0, CRITICAL: 0)",
        "src/Cart.hs:3:1: warning: [-Wunused-imports]\n    The import is redundant",
        'fatal: [web]: FAILED! => {"msg": "no such file"}\n...ignoring',
        "cart.yml\n  1:1  warning  missing document start  (document-start)",
        "(node:2175) [DEP0147] DeprecationWarning: fs.rmdir will be removed",
        "(1/9) Installing openssh-keygen (8.1_p1-r0)",
        "In file included from a.h:4,\n     from a.c:1:\nb.h:2:1: warning: unused [-Wunused]",
        "a.py:15: UserWarning: cannot upload\n  warn(text)\n    from b.rb:1:in `b'",
        "●  (SSG)  automatically generated as static HTML\n\nExport done",
        "[WARNING] Unused declared dependencies found:\n[WARNING]    a:b:jar:1:compile",
        "  lib/a.d.ts:68:5\n    68     source?: S;\n           ~~~~~~\n    'source' is declared here.",
        "git : Cloning into 'shop'...\nAt line:1 char:1\n+ git clone\n+ CategoryInfo : NotSpecified\n+ FullyQualifiedErrorId : NativeCommandError",
    ],
)
def test_what_a_job_survives_is_no_failure(text):
    assert {block.role for block in blocks_in(text)} <= {Role.WARNING, Role.NOISE}


def test_an_error_after_a_diff_is_not_taken_for_its_content():
    log = b"diff --git a/a.c b/a.c\n--- a/a.c\n+++ b/a.c\n@@ -1,2 +1,2 @@\n-a\n+b\n c\na.c:1:1: error: unknown type name"
    assert "unknown type" in diagnose(as_job_log(log), conclusion="failure").findings[0].headline


def test_a_warning_that_nothing_closes_does_not_swallow_the_next_error():
    warning = '▲ [WARNING] Duplicate key "a"\n\n    src/a.ts:3:2:\n      3 │ a: 1,\n        ╵ ~\n\n'
    log = warning + "built in 3 ms\n" * 30 + "a.c:1:1: error: unknown type name"
    first = diagnose(as_job_log(log.encode()), conclusion="failure").findings[0]
    assert "unknown type" in first.headline


def test_a_path_from_the_log_does_not_pass_for_an_option():
    (block,) = blocks_in("#   Failed test 'a'\n#   at --exec=x.t line 4.")
    assert block.reproduce == ()
