"""The second origin, which serves logs for a signed link and refuses any other credential."""

import asyncio
import hmac
import secrets
import time
from collections.abc import Generator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from bot.demo.github.objects import Recorded
from bot.demo.github.repository import Repo
from bot.demo.github.runs import Job, Log
from bot.demo.github.world import World

_LINK_LIFETIME = 60
_BLOCK = 256 << 10
_KEY = secrets.token_bytes()


def link(world: World, repo: Repo, job: Job) -> str:
    expires = str(int(time.time()) + _LINK_LIFETIME)
    query = f"repo={repo.id}&se={expires}&sig={_signature(str(job.id), expires)}"
    return f"{world.storage_url}/logs/{job.id}?{query}"


def application(world: World) -> web.Application:
    app = web.Application()
    app.router.add_get("/logs/{job}", partial(_download, world))
    return app


async def _download(world: World, request: web.Request) -> web.StreamResponse:
    record = Recorded(request.method, request.path, dict(request.query), dict(request.headers))
    world.downloads.append(record)
    fault = world.faults.draw(request.method, request.path, storage=True)
    job_id, expires = request.match_info["job"], request.query.get("se", "0")
    if "Authorization" in request.headers:
        return _error(record, 401, "InvalidAuthenticationInfo")
    if request.query.get("sig") != _signature(job_id, expires) or int(expires) < time.time():
        return _error(record, 403, "AuthenticationFailed")
    if fault and fault.kind == "storage_error":
        return _error(record, fault.status, "InternalError")
    repo = next(repo for repo in world.repositories if str(repo.id) == request.query["repo"])
    if (log := repo.jobs[int(job_id)][1].log) is None:
        return _error(record, 404, "BlobNotFound")
    record.status = 200
    if fault and fault.kind == "trickle":
        return await _trickle(request)
    return await _stream(request, log.encode() if isinstance(log, str) else log, cut=bool(fault))


async def _stream(request: web.Request, log: Log, *, cut: bool) -> web.StreamResponse:
    answer = web.StreamResponse(headers={"Content-Type": "text/plain"})
    size = answer.content_length = _size(log)
    # A log of unknown size is cut within its first block.
    left = (size or 2) // 2
    # The client may hang up, having seen that the log is too large.
    with suppress(ConnectionError), closing(_blocks(log)) as blocks:
        await answer.prepare(request)
        for block in blocks:
            if cut and len(block) >= left:
                await answer.write(block[:left])
                break
            await answer.write(block)
            left -= len(block)
    if cut and request.transport:
        request.transport.close()
    return answer


async def _trickle(request: web.Request) -> web.StreamResponse:
    answer = web.StreamResponse(headers={"Content-Type": "text/plain"})
    with suppress(ConnectionError):
        await answer.prepare(request)
        while True:
            await answer.write(b"still here\n")
            await asyncio.sleep(0.1)
    return answer


def _size(log: Log) -> int | None:
    if isinstance(log, Path):
        return log.stat().st_size
    return len(log) if isinstance(log, bytes) else None


def _blocks(log: Log) -> Generator[bytes, None, None]:
    if isinstance(log, Path):
        with log.open("rb") as file:
            yield from iter(partial(file.read, _BLOCK), b"")
    elif isinstance(log, bytes):
        yield from (log[start : start + _BLOCK] for start in range(0, len(log), _BLOCK))
    elif callable(log):
        yield from log()


def _signature(job_id: str, expires: str) -> str:
    return hmac.new(_KEY, f"{job_id} {expires}".encode(), "sha256").hexdigest()


def _error(record: Recorded, status: int, code: str) -> web.Response:
    record.status = status
    text = f'<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code></Error>'
    return web.Response(status=status, text=text, content_type="application/xml")
