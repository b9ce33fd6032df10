"""Downloading all the files of a commit as a tarball, which is unpacked in memory as it arrives."""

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
"""This also limits the sum of the sizes in the tree, since large files seldom compress."""
MAX_UNPACKED_BYTES = 120_000_000
MAX_SECONDS = 30


class Archive(NamedTuple):
    contents: Mapping[str, bytes]
    """The content of every regular file of up to MAX_SOURCE_BYTES, by path."""
    altered: frozenset[str]
    """The paths that git changed while packing, as `eol=crlf` and `export-subst` make it do."""

    @property
    def weight(self) -> int:
        """Roughly how many bytes of memory the archive takes."""
        return sum(len(content) + 200 for content in self.contents.values())


async def download_archive(
    github: Repository, sha: str, sizes: Mapping[str, int]
) -> Archive | None:
    """Download a commit's files. `sizes` has the size of each regular file in its tree.

    Return None if the archive is too large, too slow or damaged, or lacks one of the files. Raises
    what GitHub raises, and TooLarge.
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

        def wait_for_chunk() -> bytes:
            return asyncio.run_coroutine_threadsafe(next_chunk(), loop).result()

        return await asyncio.to_thread(unpack, wait_for_chunk, wanted)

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
    altered = frozenset(path for path, size in wanted.items() if len(contents[path]) != size)
    return Archive(contents, altered)


def unpack(next_chunk: Callable[[], bytes], wanted: Mapping[str, int]) -> dict[str, bytes] | None:
    """Return the wanted files in a `.tar.gz`, or None if it is damaged. Raises TooLarge."""
    contents, room = {}, MAX_SEARCHED_BYTES + MAX_SOURCE_BYTES
    try:
        with gzip.GzipFile(fileobj=_ChunkReader(next_chunk, MAX_DOWNLOAD_BYTES)) as unzipped:
            tar_stream = _ChunkReader(
                lambda: unzipped.read(io.DEFAULT_BUFFER_SIZE), MAX_UNPACKED_BYTES
            )
            with tarfile.open(fileobj=tar_stream, mode="r|") as archive:
                for member in archive:
                    # Everything is in one folder, named after the repository and the commit.
                    path = member.name.partition("/")[2]
                    if not member.isfile() or path not in wanted:
                        continue
                    if file := archive.extractfile(member):
                        # Git LFS can put a large file in the place of its pointer.
                        contents[path] = file.read() if member.size <= MAX_SOURCE_BYTES else b""
                        room -= len(contents[path])
                        if room < 0:
                            raise TooLarge("the archive holds more than the tree says")
            tar_stream.readall()  # gzip's checksum is at the very end.
    except (tarfile.TarError, OSError, EOFError, ValueError, zlib.error):
        return None
    return contents


class _ChunkReader(io.RawIOBase):
    """A file that is read from chunks, up to a limit. An empty chunk is its end."""

    def __init__(self, next_chunk: Callable[[], bytes], limit: int) -> None:
        self._next_chunk = next_chunk
        self._bytes_left = limit
        self._chunk = io.BytesIO()

    def read(self, size: int = -1, /) -> bytes:
        if not (data := self._chunk.read(size)):
            self._chunk = io.BytesIO(self._next_chunk())
            data = self._chunk.read(size)
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise TooLarge("the archive is past its limit")
        return data
