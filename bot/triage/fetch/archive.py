"""All the files of a commit, from its tarball. It is unpacked as it arrives, and never to disk."""

import asyncio
import gzip
import io
import tarfile
import zlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bot.diagnosis.repository.snapshot import MAX_SEARCHED_BYTES, MAX_SOURCE_BYTES
from bot.github import Download, Repository, TooLarge, Unavailable

MAX_FILES = 20_000
MAX_DOWNLOAD_BYTES = 60_000_000
"""Also for the sum of the tree's sizes, since large files seldom compress."""
MAX_UNPACKED_BYTES = 120_000_000
MAX_SECONDS = 30


class Archive(NamedTuple):
    contents: Mapping[str, bytes]
    """Every regular file of up to MAX_SOURCE_BYTES."""
    altered: frozenset[str]
    """Those that git changed on the way out, as `eol=crlf` and `export-subst` have it do."""

    @property
    def weight(self) -> int:
        return sum(len(content) + 200 for content in self.contents.values())


async def download_archive(
    github: Repository, sha: str, sizes: Mapping[str, int]
) -> Archive | None:
    """`sizes` are the tree's. None if it is too large or slow, damaged, or lacks one of the files.

    Raises what GitHub raises, and TooLarge.
    """
    wanted = {path: size for path, size in sizes.items() if size <= MAX_SOURCE_BYTES}
    if len(sizes) > MAX_FILES or sum(sizes.values()) > MAX_DOWNLOAD_BYTES:
        return None
    if sum(wanted.values()) > MAX_SEARCHED_BYTES:
        return None
    loop = asyncio.get_running_loop()

    async def read(download: Download) -> dict[str, bytes] | None:
        async def next_chunk() -> bytes:
            return await anext(download, b"")

        return await asyncio.to_thread(
            unpack, lambda: asyncio.run_coroutine_threadsafe(next_chunk(), loop).result(), wanted
        )

    try:
        async with asyncio.timeout(MAX_SECONDS):
            contents = await github.archive(sha, read)
    except TimeoutError:
        return None
    except Unavailable as error:
        if error.status in (401, 403):  # Storage, or a proxy before it, refused every link.
            return None
        raise
    # `export-ignore` leaves files out, and a search of the rest would miss what they hold.
    if contents is None or len(contents) < len(wanted):
        return None
    return Archive(contents, frozenset(p for p in wanted if len(contents[p]) != wanted[p]))


def unpack(next_chunk: Callable[[], bytes], wanted: Mapping[str, int]) -> dict[str, bytes] | None:
    """The wanted files that a `.tar.gz` holds, or None if it is damaged. Raises TooLarge."""
    contents, room = {}, MAX_SEARCHED_BYTES + MAX_SOURCE_BYTES
    try:
        with gzip.GzipFile(fileobj=_Chunks(next_chunk, MAX_DOWNLOAD_BYTES)) as unzipped:
            plain = _Chunks(lambda: unzipped.read(io.DEFAULT_BUFFER_SIZE), MAX_UNPACKED_BYTES)
            with tarfile.open(fileobj=plain, mode="r|") as archive:
                for member in archive:
                    # All is in one folder, which is named after the repository and the commit.
                    path = member.name.partition("/")[2]
                    if member.isfile() and path in wanted and (file := archive.extractfile(member)):
                        # Git LFS can put a large file in the place of its pointer.
                        contents[path] = file.read() if member.size <= MAX_SOURCE_BYTES else b""
                        if (room := room - len(contents[path])) < 0:
                            raise TooLarge("the archive holds more than the tree says")
            plain.readall()  # gzip's checksum is at the very end.
    except (tarfile.TarError, OSError, EOFError, ValueError, zlib.error):
        return None
    return contents


class _Chunks(io.RawIOBase):
    """A file that is read from chunks, up to a limit. An empty chunk is its end."""

    def __init__(self, next_chunk: Callable[[], bytes], limit: int) -> None:
        self._next_chunk, self._left, self._chunk = next_chunk, limit, io.BytesIO()

    def read(self, size: int = -1, /) -> bytes:
        if not (data := self._chunk.read(size)):
            self._chunk = io.BytesIO(self._next_chunk())
            data = self._chunk.read(size)
        self._left -= len(data)
        if self._left < 0:
            raise TooLarge("the archive is past its limit")
        return data
