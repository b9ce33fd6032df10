import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.diagnosis.repository.drift import line_in_head
from bot.diagnosis.repository.tree import Tree

FILES = [
    "index.js",
    "main.py",
    "README.md",
    "shop/__init__.py",
    "shop/tax.py",
    "shop/_vendor/__init__.py",
    "shop/_vendor/requests/api.py",
    "src/lib.rs",
    "src/billing/invoice.py",
    "api/main.py",
    "api/routes/users.py",
    "tools/six.py",
    "include/stdio.h",
    "json/decoder.py",
    "packages/web/src/App.tsx",
    "packages/web/src/util.ts",
    "packages/cli/src/util.ts",
    "core/src/main/java/com/acme/Foo.java",
    "core/src/main/java/com/acme/Bar.java",
    "legacy/src/main/java/com/acme/Bar.java",
    "internal/cart/cart_test.go",
    "docs/README.md",
]
TREE = Tree(FILES)


@pytest.mark.parametrize(
    ("logged", "file"),
    [
        ("shop/tax.py", "shop/tax.py"),
        ("./README.md", "README.md"),
        ("tests/../shop/tax.py", "shop/tax.py"),
        ("../../src/lib.rs", "src/lib.rs"),
        ("src/App.tsx", "packages/web/src/App.tsx"),
        ("cart_test.go", "internal/cart/cart_test.go"),
        ("github.com/acme/shop/internal/cart/cart_test.go", "internal/cart/cart_test.go"),
        ("com/acme/Foo.java", "core/src/main/java/com/acme/Foo.java"),
        ("/home/runner/work/shop/shop/main.py", "main.py"),
        ("/home/runner/work/shop/shop/checkout/shop/tax.py", "shop/tax.py"),
        ("/__w/shop/shop/shop/tax.py", "shop/tax.py"),
        ("/github/workspace/index.js", "index.js"),
        ("file:///Users/runner/work/shop/shop/index.js", "index.js"),
        ("/app/shop/tax.py", "shop/tax.py"),
        ("/usr/src/app/routes/users.py", "api/routes/users.py"),
        ("/var/lib/ci/7/shop/tax.py", "shop/tax.py"),
        ("D:\\a\\shop\\shop\\shop\\tax.py", "shop/tax.py"),
        ("d:\\a\\shop\\shop\\packages\\web\\src\\app.tsx", "packages/web/src/App.tsx"),
        ("shop\\tax.py", "shop/tax.py"),
        (".venv/lib/python3.12/site-packages/billing/invoice.py", "src/billing/invoice.py"),
        ("C:\\Python\\Lib\\site-packages\\shop\\tax.py", "shop/tax.py"),
    ],
)
def test_a_logged_path_is_found(logged, file):
    assert TREE.resolve(logged) == file


@pytest.mark.parametrize(
    "logged",
    [
        "",
        "shop",
        "shop/missing.py",
        "SHOP/TAX.PY",
        "src/util.ts",
        "com/acme/Bar.java",
        "org/other/Foo.java",
        "/app/main.py",
        "node_modules/left-pad/index.js",
        "scripts/index.js",
        "dist/src/lib.rs",
        "/usr/include/stdio.h",
        "/usr/lib/python3.11/json/decoder.py",
        "C:\\hostedtoolcache\\windows\\Python\\3.12\\Lib\\json\\decoder.py",
        "/home/runner/.cargo/registry/src/x/serde-1.0/src/lib.rs",
        "/venv/lib/python3.12/site-packages/requests/api.py",
        "/venv/lib/python3.12/site-packages/six.py",
        "/venv/lib/python3.12/site-packages/uvicorn/main.py",
    ],
)
def test_a_missing_ambiguous_or_foreign_path_is_not(logged):
    assert TREE.resolve(logged) is None


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(), st.sampled_from(FILES))
def test_any_path_gives_a_file_of_the_tree_or_nothing(prefix, file):
    assert TREE.resolve(prefix + file) in [*FILES, None]


def test_an_unchanged_file_keeps_its_lines_and_an_unknown_patch_gives_none():
    assert line_in_head("", 7) == 7
    assert line_in_head(None, 7) is None


def test_a_missing_final_newline_is_not_a_line():
    patch = "@@ -1,2 +1,3 @@\n+new\n a\n-b\n\\ No newline at end of file\n+b"
    assert [line_in_head(patch, line) for line in (1, 2, 3)] == [None, 1, None]


def test_an_edit_that_both_sides_made_counts_once_and_a_conflict_gives_none():
    patch = "@@ -1 +1,2 @@\n-a\n+b\n+c"
    assert [line_in_head(patch, line, patch) for line in (2, 9)] == [2, 9]
    assert line_in_head(patch, 9, "@@ -1 +1 @@\n-a\n+d") is None


# For each kind of line, the files that have it: merge base, base, head, merge.
EDITS = {
    "same": "obhm",
    "base adds": "bm",
    "base drops": "oh",
    "head adds": "hm",
    "head drops": "ob",
}


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(list(EDITS)), st.integers(1, 3))), st.integers(0, 3))
def test_every_line_of_the_merge_commit_maps_to_itself_in_the_head(edits, context):
    kinds = [kind for edit, lines in edits for kind in [*[edit] * lines, "same"]]
    old, base, in_head, merge = (
        [f"++ {n}" for n, kind in enumerate(kinds) if file in EDITS[kind]] for file in "obhm"
    )
    base_patch, own_patch = (
        "\n".join(difflib.unified_diff(old, new, n=context, lineterm="")) for new in (base, in_head)
    )
    for line, text in enumerate(merge, 1):
        expected = in_head.index(text) + 1 if text in in_head else None
        assert line_in_head(base_patch, line, own_patch) == expected
