"""Read the logs in a file or on standard input: plain, gzipped, or a run's zip archive."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import IO, TYPE_CHECKING, NamedTuple

from bot.diagnosis.errors import LogTooLargeError, NotALogError
from bot.diagnosis.read.reader import CHUNK_BYTES, MAX_LOG_BYTES, too_large_error

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

STANDARD_INPUT = "-"
MAX_ARCHIVE_ENTRIES = 50_000
MAX_LZMA_WINDOW = 64 << 20
"""This is the window that `xz -9` uses. An archive's member may ask for up to 4 GiB."""
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")


class SavedLog(NamedTuple):
    name: str
    chunks: Iterator[bytes]
    is_one_of_several: bool = False
    """Whether this is one of several jobs of a run, some of which may have passed."""


def logs_in(source: str) -> Iterator[SavedLog]:
    """Yield the logs in `source`. Raises OSError or DiagnosisError.

    The logs share one open file, so read each before asking for the next.
    """
    with ExitStack() as stack:
        if source == STANDARD_INPUT:
            file: IO[bytes] = sys.stdin.buffer
        else:
            file = stack.enter_context(open(source, "rb"))  # noqa: PTH123  # pathlib loads slowly
            if os.fstat(file.fileno()).st_size > MAX_LOG_BYTES:
                raise too_large_error(MAX_LOG_BYTES)
        first_chunk = file.read(CHUNK_BYTES)
        chunks = chain(iter([first_chunk]), _chunks(file.read))
        magic = first_chunk[:4]
        del first_chunk  # This lets the chunk be freed as soon as it has been consumed.
        if magic.startswith(_ZIP_MAGIC):
            if not file.seekable():
                file = _copy_to_temporary_file(chunks, stack)
            yield from _logs_in_archive(source, file)
        elif magic.startswith(_GZIP_MAGIC):
            yield SavedLog(source, _gunzipped(chunks))
        else:
            yield SavedLog(source, chunks)


def _chunks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    return iter(partial(read, CHUNK_BYTES), b"")


def _gunzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Decompress gzip data. Unlike `gzip.open`, this need not seek back over the magic number."""
    inflater = zlib.decompressobj(wbits=31)
    try:
        for data in chunks:
            while data:
                if inflater.eof:
                    if not (data := data.lstrip(b"\0")):
                        break
                    inflater = zlib.decompressobj(wbits=31)
                yield inflater.decompress(data, CHUNK_BYTES)
                data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        yield inflater.flush()
    except zlib.error:
        raise NotALogError("the gzip file is damaged") from None
    if not inflater.eof:
        raise NotALogError("the gzip file is cut short; download it again")


def _copy_to_temporary_file(chunks: Iterator[bytes], stack: ExitStack) -> IO[bytes]:
    """Return a seekable copy of the data, because a zip archive is read from its end."""
    import tempfile

    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    for chunk in chunks:
        file.write(chunk)
        if file.tell() > MAX_LOG_BYTES:
            raise too_large_error(MAX_LOG_BYTES)
    return file


def _logs_in_archive(source: str, file: IO[bytes]) -> Iterator[SavedLog]:
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise NotALogError("the zip archive is damaged or cut short") from None
    with archive:
        if len(archive.infolist()) > MAX_ARCHIVE_ENTRIES:
            raise LogTooLargeError(f"the archive has more than {MAX_ARCHIVE_ENTRIES:,} entries")
        jobs = _entries_by_job(archive.infolist())
        if not jobs:
            raise NotALogError("the zip archive holds no logs")
        for name, entries in jobs.items():
            yield SavedLog(f"{source}:{name}", _unzipped(archive, entries), len(jobs) > 1)


def _entries_by_job(entries: "list[ZipInfo]") -> "dict[str, list[ZipInfo]]":
    """Group an archive's files by the name of their job.

    GitHub saves `N_job.txt` for each job, and often the same text again as `job/N_step.txt`. The
    files of the steps are used only if there are no others.
    """
    files = [
        entry
        for entry in entries
        if not entry.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in entry.filename.split("/"))
        and not entry.filename.endswith("/system.txt")
    ]
    depth = min((entry.filename.count("/") for entry in files), default=0)
    top_level = [entry for entry in files if entry.filename.count("/") == depth]
    only_steps = depth > 0 and any("_Set up job" in entry.filename for entry in top_level)
    jobs: dict[str, list[ZipInfo]] = {}
    for entry in sorted(top_level, key=_numeric_order):
        name = entry.filename.rpartition("/")[0] if only_steps else entry.filename
        jobs.setdefault(name, []).append(entry)
    return jobs


def _numeric_order(entry: "ZipInfo") -> tuple[int, str]:
    """Return a sort key that puts `2_build.txt` before `10_test.txt`."""
    prefix = entry.filename.rpartition("/")[2].partition("_")[0]
    number = int(prefix) if prefix.isdecimal() and len(prefix) < 10 else 0
    return number, entry.filename


def _unzipped(archive: "ZipFile", entries: "list[ZipInfo]") -> Iterator[bytes]:
    import lzma
    import zipfile

    if sum(entry.file_size for entry in entries) > MAX_LOG_BYTES:
        raise too_large_error(MAX_LOG_BYTES)
    for entry in entries:
        if entry.flag_bits & 1:
            raise NotALogError("the zip archive is encrypted")
        try:
            if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with archive.open(entry) as member:
                    yield from _chunks(member.read)
            elif entry.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
                yield from _unpacked_in_chunks(archive, entry)
            else:
                raise NotImplementedError
        except NotImplementedError:
            raise NotALogError("the zip archive's method is not supported; unpack it") from None
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError):
            raise NotALogError("this part of the zip archive is damaged") from None


def _unpacked_in_chunks(archive: "ZipFile", entry: "ZipInfo") -> Iterator[bytes]:
    """Yield a bzip2 or LZMA member in chunks of bounded size.

    `zipfile` would unpack all that it has read of such a member at once, which can be gigabytes.
    """
    import bz2
    import lzma
    import zipfile
    from copy import copy

    # Describe the member as stored, so that `zipfile` hands over its compressed bytes.
    packed = copy(entry)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
    del packed.CRC
    with archive.open(packed) as member:
        unpacker: bz2.BZ2Decompressor | lzma.LZMADecompressor = bz2.BZ2Decompressor()
        if entry.compress_type == zipfile.ZIP_LZMA:
            # Convert the zip format's header to that of an .lzma file of unknown length.
            header = member.read(9)
            window = min(int.from_bytes(header[5:], "little"), MAX_LZMA_WINDOW)
            unpacker = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
            unpacker.decompress(header[4:5] + window.to_bytes(4, "little") + b"\xff" * 8)
        remaining, checksum = entry.file_size, 0
        while remaining and not unpacker.eof:
            data = member.read(CHUNK_BYTES) if unpacker.needs_input else b""
            if unpacker.needs_input and not data:
                break
            chunk = unpacker.decompress(data, min(remaining, CHUNK_BYTES))
            remaining -= len(chunk)
            checksum = zlib.crc32(chunk, checksum)
            yield chunk
    if remaining or checksum != entry.CRC:
        raise zipfile.BadZipFile
