"""The logs in a file or on standard input: plain, gzipped, or a run's zip archive."""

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
"""What `xz -9` uses. A member may ask for up to 4 GiB."""
_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")


class SavedLog(NamedTuple):
    name: str
    chunks: Iterator[bytes]
    among_others: bool = False
    """One of several jobs of a run, which need not all have ended alike."""


def logs_in(source: str) -> Iterator[SavedLog]:
    """Read each log before asking for the next. Raises OSError or DiagnosisError."""
    with ExitStack() as stack:
        if source == STANDARD_INPUT:
            file: IO[bytes] = sys.stdin.buffer
        else:
            file = stack.enter_context(open(source, "rb"))  # noqa: PTH123  # pathlib loads slowly
            if os.fstat(file.fileno()).st_size > MAX_LOG_BYTES:
                raise too_large_error(MAX_LOG_BYTES)
        head = file.read(CHUNK_BYTES)
        chunks = chain(iter([head]), _chunks(file.read))
        head = head[:4]  # So that the first chunk is freed once it is read.
        if head.startswith(_ZIP):
            yield from _archive(source, file if file.seekable() else _spooled(chunks, stack))
        else:
            yield SavedLog(source, _gunzipped(chunks) if head.startswith(_GZIP) else chunks)


def _chunks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    return iter(partial(read, CHUNK_BYTES), b"")


def _gunzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Unlike `gzip.open`, this needs no seeking back over the bytes that were looked at."""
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


def _spooled(chunks: Iterator[bytes], stack: ExitStack) -> IO[bytes]:
    """A zip archive is read from its end, which a pipe does not allow."""
    import tempfile

    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    for chunk in chunks:
        file.write(chunk)
        if file.tell() > MAX_LOG_BYTES:
            raise too_large_error(MAX_LOG_BYTES)
    return file


def _archive(source: str, file: IO[bytes]) -> Iterator[SavedLog]:
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise NotALogError("the zip archive is damaged or cut short") from None
    with archive:
        if len(archive.infolist()) > MAX_ARCHIVE_ENTRIES:
            raise LogTooLargeError(f"the archive has more than {MAX_ARCHIVE_ENTRIES:,} entries")
        jobs = _jobs(archive.infolist())
        if not jobs:
            raise NotALogError("the zip archive holds no logs")
        for name, entries in jobs.items():
            yield SavedLog(f"{source}:{name}", _unzipped(archive, entries), len(jobs) > 1)


def _jobs(entries: "list[ZipInfo]") -> "dict[str, list[ZipInfo]]":
    """GitHub saves `N_job.txt` for each job, and often the same text again as `job/N_step.txt`."""
    files = [
        entry
        for entry in entries
        if not entry.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in entry.filename.split("/"))
        and not entry.filename.endswith("/system.txt")
    ]
    depth = min((entry.filename.count("/") for entry in files), default=0)
    top = [entry for entry in files if entry.filename.count("/") == depth]
    only_steps = depth > 0 and any("_Set up job" in entry.filename for entry in top)
    jobs: dict[str, list[ZipInfo]] = {}
    for entry in sorted(top, key=_position):
        name = entry.filename.rpartition("/")[0] if only_steps else entry.filename
        jobs.setdefault(name, []).append(entry)
    return jobs


def _position(entry: "ZipInfo") -> tuple[int, str]:
    number = entry.filename.rpartition("/")[2].partition("_")[0]
    return int(number) if number.isdecimal() and len(number) < 10 else 0, entry.filename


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
                yield from _in_pieces(archive, entry)
            else:
                raise NotImplementedError
        except NotImplementedError:
            raise NotALogError("the zip archive's method is not supported; unpack it") from None
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError):
            raise NotALogError("this part of the zip archive is damaged") from None


def _in_pieces(archive: "ZipFile", entry: "ZipInfo") -> Iterator[bytes]:
    """`zipfile` unpacks whatever it has read of bzip2 or LZMA at once, be that gigabytes."""
    import bz2
    import lzma
    import zipfile
    from copy import copy

    packed = copy(entry)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
    del packed.CRC
    with archive.open(packed) as member:
        unpacker: bz2.BZ2Decompressor | lzma.LZMADecompressor = bz2.BZ2Decompressor()
        if entry.compress_type == zipfile.ZIP_LZMA:
            # The zip format's header becomes that of an .lzma file of unknown length.
            header = member.read(9)
            window = min(int.from_bytes(header[5:], "little"), MAX_LZMA_WINDOW)
            unpacker = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
            unpacker.decompress(header[4:5] + window.to_bytes(4, "little") + b"\xff" * 8)
        left, checksum = entry.file_size, 0
        while left and not unpacker.eof:
            data = member.read(CHUNK_BYTES) if unpacker.needs_input else b""
            if unpacker.needs_input and not data:
                break
            chunk = unpacker.decompress(data, min(left, CHUNK_BYTES))
            left, checksum = left - len(chunk), zlib.crc32(chunk, checksum)
            yield chunk
    if left or checksum != entry.CRC:
        raise zipfile.BadZipFile
