"""The storage host, a second origin that serves logs, artifacts and archives to signed links."""

import asyncio
import hmac
import io
import secrets
import tarfile
import time
from collections.abc import Generator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from aiohttp import web

from bot.demo.github.objects import RecordedRequest
from bot.demo.github.repository import FakeRepository
from bot.demo.github.runs import Log
from bot.demo.github.world import World

_LINK_LIFETIME = 60
_BLOCK_SIZE = 256 << 10
_SIGNING_KEY = secrets.token_bytes()


def signed_link(
    world: World, repo: FakeRepository, kind: Literal["logs", "artifacts", "archives"], name: str
) -> str:
    """Return a download link that lasts a minute. `name` is an id, or a commit's SHA."""
    expires = str(int(time.time()) + _LINK_LIFETIME)
    query = f"repo={repo.id}&se={expires}&sig={_signature(name, expires)}"
    return f"{world.storage_url}/{kind}/{name}?{query}"


def application(world: World) -> web.Application:
    app = web.Application()
    app.router.add_get("/{kind:logs|artifacts|archives}/{name}", partial(_download, world))
    return app


async def _download(world: World, request: web.Request) -> web.StreamResponse:
    record = RecordedRequest(
        request.method, request.path, dict(request.query), dict(request.headers)
    )
    world.downloads.append(record)
    fault = world.faults.draw(request.method, request.path, storage=True)
    name, expires = request.match_info["name"], request.query.get("se", "0")
    if "Authorization" in request.headers:
        return _error(record, 401, "InvalidAuthenticationInfo")
    if request.query.get("sig") != _signature(name, expires) or int(expires) < time.time():
        return _error(record, 403, "AuthenticationFailed")
    if fault and fault.kind == "storage_error":
        return _error(record, fault.status, "InternalError")
    repo = next(repo for repo in world.repositories if str(repo.id) == request.query["repo"])
    if request.match_info["kind"] == "logs":
        _, job = repo.jobs[int(name)]
        content = job.log
    elif request.match_info["kind"] == "artifacts":
        artifact = repo.artifact(int(name))
        content = artifact.content if artifact else None
    else:
        content = _tarball(repo, name)
    if content is None:
        return _error(record, 404, "BlobNotFound")
    record.status = 200
    if fault and fault.kind == "trickle":
        return await _trickle(request)
    if isinstance(content, str):
        content = content.encode()
    return await _stream(request, content, cut=bool(fault))


def _tarball(repo: FakeRepository, sha: str) -> bytes:
    """Pack a commit as `git archive` does: in one top folder, with submodules as empty folders."""
    packed, top = io.BytesIO(), f"{repo.owner}-{repo.name}-{sha[:7]}"
    with tarfile.open(fileobj=packed, mode="w:gz", pax_headers={"comment": sha}) as archive:
        for path, stored in sorted(repo.commits[sha].files.items()):
            if (content := repo.exported.get(path, stored)) is None:
                continue
            member = tarfile.TarInfo(f"{top}/{path}")
            if repo.modes.get(path) == "120000":
                member.type, member.linkname = tarfile.SYMTYPE, content.decode()
            elif repo.modes.get(path) == "160000":
                member.type = tarfile.DIRTYPE
            else:
                member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


async def _stream(request: web.Request, log: Log, *, cut: bool) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/plain"})
    size = response.content_length = _size(log)
    # A log of unknown size is cut within its first block.
    bytes_until_cut = (size or 2) // 2
    # The client may hang up, having seen that the log is too large.
    with suppress(ConnectionError), closing(_blocks(log)) as blocks:
        await response.prepare(request)
        for block in blocks:
            if cut and len(block) >= bytes_until_cut:
                await response.write(block[:bytes_until_cut])
                break
            await response.write(block)
            bytes_until_cut -= len(block)
    if cut and request.transport:
        request.transport.close()
    return response


async def _trickle(request: web.Request) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/plain"})
    with suppress(ConnectionError):
        await response.prepare(request)
        while True:
            await response.write(b"still here\n")
            await asyncio.sleep(0.1)
    return response


def _size(log: Log) -> int | None:
    if isinstance(log, Path):
        return log.stat().st_size
    return len(log) if isinstance(log, bytes) else None


def _blocks(log: Log) -> Generator[bytes, None, None]:
    if isinstance(log, Path):
        with log.open("rb") as file:
            yield from iter(partial(file.read, _BLOCK_SIZE), b"")
    elif isinstance(log, bytes):
        yield from (log[start : start + _BLOCK_SIZE] for start in range(0, len(log), _BLOCK_SIZE))
    elif callable(log):
        yield from log()


def _signature(name: str, expires: str) -> str:
    return hmac.new(_SIGNING_KEY, f"{name} {expires}".encode(), "sha256").hexdigest()


def _error(record: RecordedRequest, status: int, code: str) -> web.Response:
    record.status = status
    text = f'<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code></Error>'
    return web.Response(status=status, text=text, content_type="application/xml")
