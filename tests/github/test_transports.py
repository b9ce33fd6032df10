"""What httpx's own transport and the server's must both do."""

import gzip
import ssl
from contextlib import aclosing, asynccontextmanager
from datetime import UTC, datetime
from ipaddress import ip_address

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bot.github.connection import Connection, NeverSent
from tests.github.fixtures import QUICK


@asynccontextmanager
async def serving(handler, **options):
    server = RawTestServer(handler)
    await server.start_server(**options)
    try:
        yield str(server.make_url(""))
    finally:
        await server.close()


async def get(transport, *urls):
    async with aclosing(Connection(urls[0], QUICK, None, transport)) as connection:
        return [await connection.send("GET", httpx.URL(url), None, None, "GET") for url in urls]


async def echo(request):
    answer = web.json_response({"path": request.raw_path, "cookies": dict(request.cookies)})
    answer.set_cookie("session", "of another installation")
    return answer


async def test_an_address_is_sent_as_it_was_signed_and_no_cookie_is_kept(transport):
    path = "/logs/a%2Fb?sig=x%2By%3D&se=2026-01-02T03%3A04%3A05Z"
    async with serving(echo) as url:
        answers = await get(transport, url + path, url + path)

    assert [answer.json() for answer in answers] == [{"path": path, "cookies": {}}] * 2


async def test_a_compressed_answer_is_unpacked_once(transport):
    async def packed(_request):
        return web.Response(body=gzip.compress(b"[1]"), headers={"Content-Encoding": "gzip"})

    async with serving(packed) as url:
        assert (await get(transport, url))[0].json() == [1]


async def test_a_proxy_is_obeyed(transport, monkeypatch):
    async with serving(echo) as proxy, serving(echo) as url:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy)
        [answer] = await get(transport, f"{url}/app")

    assert answer.json()["path"] == f"{url}/app"


async def test_a_certificate_is_refused_until_its_authority_is_named(
    transport, tmp_path, monkeypatch
):
    key, name = ed25519.Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=private")
    valid = datetime(2020, 1, 1, tzinfo=UTC), datetime(2040, 1, 1, tzinfo=UTC)
    host = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    certificate = builder.add_extension(host, critical=False).sign(key, None)
    (file := tmp_path / "both.pem").write_bytes(
        certificate.public_bytes(Encoding.PEM)
        + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)

    async with serving(echo, ssl=tls) as url:
        with pytest.raises(NeverSent, match="certificate is not trusted"):
            await get(transport, url)
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        assert (await get(transport, url))[0].is_success
