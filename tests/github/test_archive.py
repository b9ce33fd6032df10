"""A commit's files through its tarball, and the tree that says what to expect."""

import asyncio
import io
import json
import subprocess

import pytest

from bot.cli.checkout import Checkout
from bot.github import TokenClient, TooLarge
from bot.triage.fetch import archive
from bot.triage.fetch.code import CodeCache
from tests.harness.renamed import PACK, TESTS, TESTS_LINE, WORKFLOW, open_rename
from tests.repository.pull import write

FILES = {"a.py": "one\n", "empty": "", "run.bat": "echo\n", "large.bin": "x" * 500_001}


@pytest.fixture
async def remote(github, repo, clock):
    patience = clock.patience(timeout=10 * archive.MAX_SECONDS)
    async with TokenClient(github.user_token(), github.api_url, patience=patience) as client:
        yield client.repository(repo.full_name)


def git(folder, *words):
    return subprocess.run(["git", *words], cwd=folder, capture_output=True, check=True).stdout


def tarballs(github):
    return sum("/tarball/" in call.path for call in github.requests)


async def test_it_is_downloaded_once_and_storage_gets_no_token(github, repo, remote):
    sha, code = repo.commit(FILES), CodeCache()
    repo.exported["run.bat"] = b"echo\r\n"
    found = await code.archive(remote, sha)

    assert found.contents["a.py"] == b"one\n" and "large.bin" not in found.contents
    assert found.altered == {"run.bat"}
    assert await code.archive(remote, sha) is found and tarballs(github) == 1
    assert not any("Authorization" in download.headers for download in github.downloads)


async def test_one_that_lacks_a_file_is_not_searched(repo, remote):
    repo.exported["a.py"] = None
    assert await CodeCache().archive(remote, repo.commit(FILES)) is None


@pytest.mark.parametrize("limit", ["MAX_SEARCHED_BYTES", "MAX_DOWNLOAD_BYTES", "MAX_FILES"])
async def test_the_trees_sizes_spare_the_download(github, repo, remote, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 3)
    assert await CodeCache().archive(remote, repo.commit(FILES)) is None
    assert tarballs(github) == 0


async def test_one_that_unpacks_past_the_limit_is_given_up(repo, remote, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 100_000)
    assert await CodeCache().archive(remote, repo.commit(FILES)) is None


async def test_a_refusal_is_no_outage(github, repo, remote):
    github.faults.add("error", "GET", "/tarball/", status=403)
    assert await CodeCache().archive(remote, repo.commit(FILES)) is None


async def test_a_download_that_trickles_is_given_up(github, repo, remote, monkeypatch):
    github.faults.add("trickle", "GET", "/archives/")
    result = asyncio.create_task(CodeCache().archive(remote, repo.commit(FILES)))
    await github.until(lambda: github.downloads)

    # The deadline is an `asyncio.timeout`, which goes by the clock of this test's event loop.
    loop = asyncio.get_running_loop()
    real_time = loop.time
    monkeypatch.setattr(loop, "time", lambda: real_time() + archive.MAX_SECONDS)

    assert await result is None


async def test_a_download_that_is_cut_begins_again(github, repo, remote):
    github.faults.add("cut", "GET", "/archives/")
    assert (await CodeCache().archive(remote, repo.commit(FILES))).contents["a.py"] == b"one\n"
    assert tarballs(github) == 2


def test_what_git_itself_packs_is_read_and_damage_is_noticed(tmp_path, monkeypatch):
    deep = "é/" + "long-name/" * 30 + "b.py"
    write(tmp_path, {"a.py": "one\n", deep: "two\n"})
    git(tmp_path, "init")
    git(tmp_path, "add", "--all")
    tree = git(tmp_path, "write-tree").strip()
    packed = git(tmp_path, "archive", "--format=tar.gz", "--prefix=octo-shop-1/", tree)

    def unpacked(data):
        stream = io.BytesIO(data)
        return archive.unpack(lambda: stream.read(7), {"a.py": 4, deep: 4})

    assert unpacked(packed) == {"a.py": b"one\n", deep: b"two\n"}
    for damaged in (packed[:-20], packed[:-8] + bytes(8), b"<html>", b""):
        assert unpacked(damaged) is None
    monkeypatch.setattr(archive, "MAX_DOWNLOAD_BYTES", len(packed) // 2)
    with pytest.raises(TooLarge):
        unpacked(packed)


async def test_links_and_submodules_are_listed_alike_and_are_no_files(repo, remote, tmp_path):
    files = {"a.py": "one\n", ".gitmodules": ""}
    repo.modes |= {"link.py": "120000", "vendored": "160000"}
    sha = repo.commit(files | {"link.py": "a.py", "vendored": "", "shop/tax.py": None})
    write(tmp_path / "clone", files)
    (tmp_path / "clone/link.py").symlink_to("a.py")
    (tmp_path / "clone/vendored").mkdir()
    code, checkout = CodeCache(), Checkout(tmp_path / "clone")

    assert (await code.tree(remote, sha)).paths == checkout.tree.paths
    assert (await code.archive(remote, sha)).contents == checkout.read_all_files()
    for path in ("link.py", "vendored"):
        assert checkout.tree.has(path)
        assert await code.file(remote, sha, path) is checkout.read_file(path) is None


async def test_an_address_gets_the_inspected_findings(github, repo, whyred, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.user_token())
    run = repo.run(open_rename(repo), [TESTS, PACK])

    printed = (await whyred("diagnose", run.html_url, "--format", "json")).out

    tests, pack = (json.loads(line)["findings"][0] for line in printed.splitlines())
    assert tests["workflow"] == {"path": WORKFLOW, "line": TESTS_LINE}
    assert {"path": "shop/invoice.py", "line": 7} in tests["change"]["uses"]
    assert "+++ b/shop/invoice.py" in tests["patch"] and "`tools/Pack.sh`" in pack["hint"]
