import itertools
import logging
import traceback
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import Encoding

from bot import github as gh
from bot.demo.github import FakeJob
from bot.github.connection import tls_context
from tests.github.fixtures import QUICK, client_for, connect, download, sent

TEXT = b"2026-01-02T03:04:05.1234567Z line\n" * 100_000


def job_with(repo, log, **more):
    return repo.run("main", [FakeJob("test", log=log, **more)]).job("test").id


@pytest.mark.parametrize("kind", ["bytes", "file", "generator"])
async def test_a_log_arrives_whole_in_bounded_chunks(repo, repository, tmp_path, kind):
    (tmp_path / "log").write_bytes(TEXT)
    source = {"bytes": TEXT, "file": tmp_path / "log", "generator": lambda: [TEXT[:9], TEXT[9:]]}

    async def read(log):
        return log, [chunk async for chunk in log]

    log, chunks = await repository.job_log(job_with(repo, source[kind]), read)

    assert b"".join(chunks) == TEXT
    assert max(map(len, chunks)) < 1.1 * 2**20
    assert log.size == (None if kind == "generator" else len(TEXT))


async def test_an_endless_log_can_be_abandoned(repo, repository):
    endless = job_with(repo, lambda: iter(lambda: TEXT, None))

    assert TEXT.startswith(await repository.job_log(endless, anext))
    assert await download(repository, job_with(repo, "")) == b""


async def test_storage_gets_no_token_and_our_logs_get_no_link(github, repo, repository, caplog):
    with caplog.at_level(logging.DEBUG):
        await download(repository, job_with(repo, "text"))

    [request] = github.downloads
    assert "authorization" not in {name.lower() for name in request.headers}
    assert request.query["sig"] not in caplog.text


@pytest.mark.parametrize("log", [TEXT, lambda: [TEXT]], ids=["sized", "chunked"])
async def test_a_cut_download_is_never_taken_for_the_whole(github, repo, repository, log):
    job_id = job_with(repo, log)
    github.faults.add("cut", times=QUICK.attempts + 1)

    with pytest.raises(gh.Unavailable) as raised:
        await download(repository, job_id)

    assert github.downloads[0].query["sig"] not in "".join(traceback.format_exception(raised.value))
    assert await download(repository, job_id) == TEXT


async def test_a_download_that_is_too_slow_is_not_retried(github, repo):
    github.faults.add("trickle")
    # Each reading of this clock is a minute later than the one before.
    patience = gh.Patience(clock=itertools.count(step=60).__next__)

    async with connect(github, patience=patience) as app:
        with pytest.raises(gh.Unavailable, match="too slowly"):
            await download(client_for(app, repo), job_with(repo, "text"))
    assert len(github.downloads) == 1


@pytest.mark.parametrize("status", [403, 503])
async def test_each_try_at_storage_gets_a_new_link(github, repo, repository, status):
    github.faults.add("storage_error", status=status, times=2)

    assert await download(repository, job_with(repo, "text")) == b"text"
    assert len(sent(github, "GET", "/logs")) == 3


async def test_a_missing_log_is_asked_for_again_only_on_request(github, repo, repository):
    job_id = job_with(repo, None)

    for retry, total in ((False, 1), (True, 1 + QUICK.attempts)):
        with pytest.raises(gh.NotFound):
            await download(repository, job_id, retry_missing=retry)
        assert len(sent(github, "GET", "/logs")) == total


async def test_a_log_that_storage_lacks_is_missing_too(github, repo, repository):
    github.faults.add("storage_error", status=404)

    with pytest.raises(gh.NotFound):
        await download(repository, job_with(repo, "text"))


async def test_an_expired_log_is_gone_though_called_a_server_error(repo, repository):
    with pytest.raises(gh.Gone):
        await download(repository, job_with(repo, "text", log_expired=True))


def test_a_private_authority_is_trusted_beside_the_public_ones(tmp_path, monkeypatch):
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    public = tls_context().cert_store_stats()["x509"]
    key, name = ed25519.Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=private")
    valid = datetime(2020, 1, 1, tzinfo=UTC), datetime(2040, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).sign(key, None)
    (tmp_path / "ca.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    assert tls_context().cert_store_stats()["x509"] == public + 1 > 50
