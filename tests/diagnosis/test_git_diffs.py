"""Every way in which real git prints one change must read the same."""

import os
import random
import subprocess

import pytest

from bot.diagnosis import DiffError, parse_diff

BODY = "".join(f"a_long_enough_line_{number} = {number}\n" for number in range(1, 21))
NAMES = ["plan b/tax.py", "a/b/c.py", "x b/x", "é.py", 'say "so".py', "tab\t.py", "top.py"]


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.git("init", "-q")

    def git(self, *args):
        settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        argv = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
        return subprocess.check_output(argv, cwd=self.folder, env=os.environ | settings).decode()

    def commit(self, files, message="Change", *, link=None):
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_bytes(text.encode())
        self.git("add", "-A")
        if link:
            self.git("update-index", "--add", "--cacheinfo", f"160000,{link * 40},vendor lib")
        self.git("commit", "-q", "--allow-empty", "-m", message)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("git"))
    before = {"old name.py": "moved = 1\n" * 9, "gone.py": "gone = 1\n", "run me.sh": "true\n"}
    before |= {"my logo.png": "\0a", "crlf.py": "a = 1\r\nb = 2\r\n"}
    repository.commit(before | dict.fromkeys(NAMES, BODY), link="1")
    (repository.folder / "run me.sh").chmod(0o755)
    after = {"old name.py": None, "new b/é.py": before["old name.py"], "gone.py": None}
    after |= {"my logo.png": "\0b", "crlf.py": "a = 1\r\nb = 3\r\n", "empty file": ""}
    after |= {"copy.py": BODY[:120] + "-- last"}
    edited = BODY.replace("= 7\n", "= 70 \t\n")
    message = "Change\n\n--- a note\n+++ another\n@@ -1 +1 @@ and more"
    repository.commit(after | dict.fromkeys(NAMES, edited), message, link="2")
    return repository


def summary(text):
    diff = parse_diff(text)
    assert not diff.partial
    return {
        file.path: (
            file.removed_path,
            [(row.line, row.text) for edit in file.edits for row in edit.added],
        )
        for file in diff.files
        if file.path != "vendor lib"
    }


@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD^",
        "diff HEAD^ --color=always --color-moved=zebra --ws-error-highlight=all",
        "diff HEAD^ --no-prefix",
        "diff HEAD^ --no-prefix --color=always",
        "diff HEAD^ --src-prefix=source/ --dst-prefix=base/",
        "diff HEAD^ --src-prefix=old: --dst-prefix=new:",
        "diff HEAD^ --src-prefix= --dst-prefix=new/",
        "-c diff.mnemonicPrefix=true diff HEAD^",
        "-c core.quotePath=false diff HEAD^",
        "diff -R HEAD HEAD^",
        "diff HEAD^ -U0",
        "diff HEAD^ --binary --full-index",
        "diff HEAD^ --cached --submodule=log",
        "diff HEAD^ --patch --stat --summary --raw",
        "diff HEAD^ --irreversible-delete",
        "show",
        "show --color=always --oneline",
        "format-patch -1 --stdout",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_change_reads_the_same(repository, command, line_end):
    copied = [*enumerate((BODY[:120] + "-- last").split("\n"), 1)]
    assert summary(repository.git(*command.split()).replace("\n", line_end)) == {
        **dict.fromkeys(NAMES, (None, [(7, "a_long_enough_line_7 = 70 \t")])),
        **dict.fromkeys(["my logo.png", "run me.sh", "empty file"], (None, [])),
        "new b/é.py": ("old name.py", []),
        "gone.py": ("gone.py", []),
        "crlf.py": (None, [(2, "b = 3")]),
        "copy.py": (None, copied),
    }


def test_a_diff_of_words_is_not_misread(repository):
    with pytest.raises(DiffError, match="damaged"):
        parse_diff(repository.git("diff", "HEAD^", "--word-diff", "--", "top.py"))


@pytest.mark.parametrize("seed", range(8))
def test_several_commits_read_as_what_they_come_to(tmp_path, seed):
    chance, repository = random.Random(seed), Repository(tmp_path)
    lines = [f"first {number}\n" for number in range(60)]
    repository.commit({"tax.py": "".join(lines)})
    for turn in range(12):
        start = chance.randrange(len(lines) + 1)
        new = [f"turn {turn}, {number}\n" for number in range(chance.randrange(4))]
        lines[start : start + chance.randrange(4)] = new
        if turn % 3 == 2:
            repository.commit({"tax.py": "".join(lines)})

    def changes(*command):
        [file] = parse_diff(repository.git(*command)).files
        removed = sorted(row.text for edit in file.edits for row in edit.removed)
        return removed, [row for edit in file.edits for row in edit.added]

    assert changes("format-patch", "--stdout", "HEAD~4") == changes("diff", "HEAD~4")
    assert changes("log", "-p", "HEAD~4..") == changes("diff", "HEAD~4")
