"""A secret that only a step's `env:` names stays out of the hunk, though the log is gone by then."""

import json

import pytest

from bot.cli import main
from bot.cli.formats import render_report
from bot.diagnosis import Diagnosis, diagnose, with_changes
from bot.report.markdown.check import render_check
from tests.diagnosis.logs import ROOT, job_log
from tests.diagnosis.shop import diff_of
from tests.diagnosis.test_declared_secrets import SECRET, step
from tests.report.test_hunks import report_of


def failure_log(secret, source, message):
    """The failure is at line 2, and a traceback shows `source`, if there is any."""
    frame = f'  File "{ROOT}/shop/db.py", line 2, in <module>\n' + f"    {source}\n" * bool(source)
    output = f"Traceback (most recent call last):\n{frame}ValueError: {message}"
    return job_log(step({"DB_PW": secret}, output))


def published(secret, old, new, *, source="", message="refused"):
    diagnosis = diagnose(failure_log(secret, source, message))
    stored = Diagnosis.from_json(json.loads(json.dumps(diagnosis.to_json())))
    before, after = ({"shop/db.py": "\n".join(lines) + "\n"} for lines in (old, new))
    return report_of(with_changes(stored, diff_of(before, after), after))


def hunk_in(report):
    return list(next(report.entries()).change.hunk)


@pytest.mark.parametrize("secret", [SECRET, "swordfish", "482913", "0a1b" * 8, "by the old wall"])
def test_a_value_that_is_masked_in_the_quoted_line_is_masked_in_every_row(secret):
    old = [f'given = "{secret}"', f'connect("al", "{secret}")']
    new = [old[0], f'connect("bob", "{secret}")']
    report = published(secret, old, new, source=new[1])
    assert hunk_in(report) == [' given = "***"', '-connect("al", "***")', '+connect("bob", "***")']
    texts = [render_report(report, name, colour=False) for name in ("text", "markdown", "agent")]
    assert secret not in "".join([*texts, str(render_check(report))])


@pytest.mark.parametrize("secret", [SECRET, "plum-tree-42", "Xk9!" + "/mQ2w", "0a1b" * 8])
@pytest.mark.parametrize("row", ['given = "{}"', "given = '{}'  # and more"])
def test_a_word_like_a_password_is_masked_where_only_the_message_has_a_mask(secret, row):
    old, new = ([row.format(secret), call] for call in ("open2db(given)", "open3db(given)"))
    report = published(secret, old, new, message=f"{secret} was refused")
    assert hunk_in(report) == [" " + row.format("***"), "-open2db(given)", "+open3db(given)"]


def test_a_word_that_the_finding_quotes_stays():
    old, new = (["import db", f'connect("{host}", "{SECRET}")'] for host in ("db", "shard42x"))
    report = published(SECRET, old, new, source=new[1])
    assert hunk_in(report)[-1] == '+connect("shard42x", "***")'


def test_values_that_differ_look_different():
    old, new = (["import db", f'connect("{value}")'] for value in ("pear" + "tree77", SECRET))
    report = published(SECRET, old, new, source=new[1])
    assert hunk_in(report)[1:] == ['-connect("***1")', '+connect("***2")']


@pytest.mark.parametrize(
    "message",
    [
        "refused",
        "make[1]: *** [all] Error 1",
        "adds *** FAILED ***",
        "a ******** b",
        "..***Failed",
    ],
)
def test_a_finding_with_no_mask_keeps_its_hunk(message):
    old, new = (["import db", f'connect("{host}")'] for host in ("shard41x", "shard42x"))
    report = published(SECRET, old, new, message=message)
    assert hunk_in(report)[1:] == ['-connect("shard41x")', '+connect("shard42x")']


def test_the_json_of_a_diagnosis_holds_the_masked_hunk():
    source = f'connect("{SECRET}")'
    before, after = ({"shop/db.py": f"import db\n{call}\n"} for call in ("connect()", source))
    diagnosis = diagnose(failure_log(SECRET, source, "refused"))
    change = with_changes(diagnosis, diff_of(before, after), after).findings[0].change
    assert change.hunk[-1] == '+connect("***")'


@pytest.mark.parametrize("name", ["json", "markdown", "text", "agent"])
def test_the_command_line_masks_a_value_that_no_finding_quotes(name, tmp_path, capsys):
    log, diff = tmp_path / "red.log", tmp_path / "pr.diff"
    log.write_bytes(failure_log("swordfish", "connect(given)", "refused"))
    rows = " given = 'swordfish'\n-connect()\n+connect(given)\n"
    diff.write_text(f"--- a/shop/db.py\n+++ b/shop/db.py\n@@ -1,2 +1,2 @@\n{rows}")
    main(["diagnose", str(log), "--diff", str(diff), "--format", name])
    printed = capsys.readouterr().out
    assert "given = '***'" in printed
    assert "swordfish" not in printed
