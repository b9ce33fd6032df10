"""Reading a pull request's diff, as git prints it and as GitHub lists it."""

import pytest

from bot.diagnosis import DiffError, diff_of_files, parse_diff

PATCH = "@@ -7,3 +7,3 @@ def rate():\n a = 1\n-b = 2\n+b = 3\n c = 4"
DIFF = f"diff --git a/tax.py b/tax.py\n--- a/tax.py\n+++ b/tax.py\n{PATCH}\n"


def summary(diff):
    return [
        (file.path, file.removed_path, [edit.line for edit in file.edits]) for file in diff.files
    ]


@pytest.mark.parametrize(
    "text",
    [
        DIFF,
        "\ufeff" + DIFF.replace("\n", "\r\n"),
        DIFF.replace("\n", "\r"),
        DIFF.replace("\n", " \n"),
        DIFF.rstrip(),
        f"--- old/tax.py\t2026-01-02\n+++ new/tax.py\t2026-01-03\n{PATCH}",
        f"--- tax.py.orig\n+++ tax.py\n{PATCH}",
    ],
)
def test_a_diff_reads_the_same_however_it_was_saved(text):
    assert summary(parse_diff(text)) == [("tax.py", None, [8])]


def test_removed_renamed_and_oddly_named_files():
    text = (
        "diff --git a/old.py b/new.py\nsimilarity index 100%\nrename from old.py\nrename to new.py\n"
        "diff --git a/x.py b/x.py\ndeleted file mode 100644\n--- a/x.py\n+++ /dev/null\n"
        "@@ -1 +0,0 @@\n-x = 1\n"
        'diff --git "a/\\303\\251.py" "b/\\303\\251.py"\n--- "a/\\303\\251.py"\n'
        f'+++ "b/\\303\\251.py"\n{PATCH}\n'
    )
    wanted = [("new.py", "old.py", []), ("x.py", "x.py", [1]), ("é.py", None, [8])]
    assert summary(parse_diff(text)) == wanted


def test_an_empty_diff_changes_nothing():
    assert parse_diff("").files == ()


@pytest.mark.parametrize("text", ["<html>hunter2</html>", DIFF.replace(" c = 4", "hunter2")])
def test_what_is_no_diff_is_refused_without_quoting_it(text):
    with pytest.raises(DiffError) as raised:
        parse_diff(text)
    assert "hunter2" not in str(raised.value)


def test_githubs_list_reads_as_gits_diff_does():
    diff = diff_of_files([{"filename": "tax.py", "status": "modified", "patch": PATCH}])
    assert (summary(diff), diff.partial) == (summary(parse_diff(DIFF)), False)
    assert [line for line in range(12) if diff.shows("tax.py", line)] == [7, 8, 9]
    assert "b = 3" not in repr(diff)


@pytest.mark.parametrize(
    ("entries", "partial"),
    [
        ([{"filename": "big.py", "changes": 30_000}], True),
        ([{"filename": "cut.py", "changes": 2, "patch": PATCH[:-14]}], True),
        ([{"filename": f"{number}.png", "changes": 0} for number in range(3_000)], True),
        ([{"filename": "logo.png", "changes": 0}], False),
    ],
)
def test_a_diff_past_githubs_limits_is_partial(entries, partial):
    assert diff_of_files(entries).partial is partial
