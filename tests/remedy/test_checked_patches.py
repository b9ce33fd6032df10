"""A patch stays only if the repository's files take it."""

import difflib
import random

import pytest

from bot.diagnosis.repository.patches import (
    MAX_CHECKED_FILES,
    files_to_check,
    with_checked_patches,
)
from tests.remedy.odd_files import applied
from tests.report.builders import failed, finding

FILE = b"top\na = 1\nb  = 2\nc = 3\nend\n"
HUNK = "@@ -2,3 +2,3 @@\n a = 1\n-b  = 2\n+b = 2\n c = 3\n"
CREATES = "--- /dev/null\n+++ b/tax.py\n@@ -0,0 +1,1 @@\n+a = 1\n"
DELETES = "--- a/tax.py\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-a = 1\n"


def patch_of(*paths):
    return "".join(f"--- a/{path}\n+++ b/{path}\n{HUNK}" for path in paths)


def is_kept(patch, files):
    diagnosis = failed(finding("reformat", patch=patch, fix="black .", hint="Run black."))
    (checked,) = with_checked_patches(diagnosis, files).findings
    assert (checked.fix, checked.hint) == ("black .", "Run black.")
    assert checked.patch in (patch, None)
    return checked.patch is not None


@pytest.mark.parametrize(
    ("patch", "content", "kept"),
    [
        (patch_of("tax.py"), FILE, True),
        (patch_of("tax.py"), b"the\nhead\nis\nlonger\n" + FILE, True),
        (patch_of("tax.py"), FILE + FILE, True),
        (patch_of("tax.py"), FILE.replace(b"top", b"caf\xe9"), True),
        (patch_of("tax.py"), FILE.replace(b"c = 3", b"c = 4"), False),
        (patch_of("tax.py"), FILE.replace(b"\n", b"\r\n"), False),
        (patch_of("tax.py"), FILE.removesuffix(b"\nend\n"), False),
        (patch_of("tax.py"), None, False),
        (CREATES, None, True),
        (CREATES, b"a = 1\n", False),
        (DELETES, b"a = 1\n", True),
        (DELETES, b"a = 1\nb = 2\n", False),
    ],
    ids=[
        *("as tested", "moved", "twice", "Latin-1 elsewhere", "changed on the base", "CRLF"),
        *("no final newline", "absent", "new", "new but there", "deleted", "more than is deleted"),
    ],
)
def test_a_patch_is_kept_if_git_takes_it(patch, content, kept):
    assert is_kept(patch, {"tax.py": content}) == kept
    assert (applied(patch, "tax.py", content) is not None) == kept


@pytest.mark.parametrize(
    "content", [b"moved\n" + FILE + FILE, FILE.replace(b"end", b"end\r")], ids=["twice", "mixed"]
)
def test_a_patch_that_git_may_apply_unlike_its_tool_is_withheld(content):
    assert not is_kept(patch_of("tax.py"), {"tax.py": content})


def test_a_patch_is_withheld_unless_all_of_its_files_were_read():
    patch = patch_of("tax.py", "my shop/café.py\t")
    assert is_kept(patch, {"tax.py": FILE, "my shop/café.py": FILE})
    assert not is_kept(patch, {"tax.py": FILE})
    assert not is_kept(CREATES, {})


def test_files_are_asked_for_by_whole_patches_up_to_the_limit():
    many = [f"{number}.py" for number in range(MAX_CHECKED_FILES)]
    patches = [patch_of("a.py"), patch_of(*many), None, patch_of("b.py", "a.py")]
    diagnosis = failed(*(finding(f"{at}", patch=patch) for at, patch in enumerate(patches)))
    assert files_to_check(diagnosis) == ["a.py", "b.py"]
    assert files_to_check(diagnosis, limit=100) == ["a.py", *many, "b.py"]


def test_git_takes_every_patch_that_is_kept():
    chance = random.Random(1)

    def edited(lines):
        at = chance.randrange(len(lines) + 1)
        new = chance.choices(["a\n", "b\n", "c\n", "d\n", "\n", "-- e\n"], k=chance.randrange(3))
        return [*lines[:at], *new, *lines[at + chance.randrange(2) :]]

    kept = []
    for _ in range(300):
        tested = chance.choices(["a\n", "b\n", "c\n", "\n", "-- e\n"], k=chance.randrange(1, 16))
        wanted, context = edited(edited(tested)), chance.choice([1, 3])
        patch = "".join(difflib.unified_diff(tested, wanted, "a/x", "b/x", n=context))
        assert not patch or is_kept(patch, {"x": "".join(tested).encode()})
        head = "".join(edited(tested)).encode()[: chance.choice([None, None, -1])]
        kept.append(bool(patch) and is_kept(patch, {"x": head}))
        assert not kept[-1] or applied(patch, "x", head) is not None, (patch, head)
    assert 50 < sum(kept) < 250
