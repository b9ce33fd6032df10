"""What the fixtures of scripts, linters and deployment tools cannot show: refusals."""

import pytest

from bot.diagnosis import diagnose
from bot.diagnosis.blocks import Role
from bot.diagnosis.parsing import Parser
from bot.diagnosis.unwrap import unwrap
from tests.formats.test_fixtures import as_job_log


def blocks_in(text):
    return Parser(0).blocks(unwrap(list(enumerate(text.split("\n"), 1)))[0])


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
        "git : Cloning into 'shop'...\nAt line:1 char:1\n+ git clone\n+ CategoryInfo : NotSpecified\n+ FullyQualifiedErrorId : NativeCommandError",
    ],
)
def test_what_a_job_survives_is_no_failure(text):
    assert {block.role for block in blocks_in(text)} <= {Role.WARNING, Role.NOISE}


def test_an_error_after_a_diff_is_not_taken_for_its_content():
    log = b"diff --git a/a.c b/a.c\n--- a/a.c\n+++ b/a.c\n@@ -1,2 +1,2 @@\n-a\n+b\n c\na.c:1:1: error: unknown type name"
    assert "unknown type" in diagnose(as_job_log(log), conclusion="failure").findings[0].headline


def test_a_path_from_the_log_does_not_pass_for_an_option():
    (block,) = blocks_in("#   Failed test 'a'\n#   at --exec=x.t line 4.")
    assert block.reproduce == ("prove", "-lv", "./--exec=x.t")
