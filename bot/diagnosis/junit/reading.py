"""Find the JUnit reports in a stranger's file or zip archive, and read them within limits."""

import zlib
from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from bot.diagnosis.errors import JUnitError
from bot.diagnosis.junit.document import tests_in
from bot.diagnosis.junit.results import (
    MAX_CASES,
    MAX_MEMBERS,
    MAX_NODES,
    MAX_PACKED_BYTES,
    MAX_REPORT_BYTES,
    MAX_UNPACKED_BYTES,
    JUnitReports,
    UnreadReport,
    combined,
)
from bot.diagnosis.junit.xml_tree import HEAD_BYTES, TreeReader, is_junit, too_many_nodes_error

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_DIRECTORY_ENTRY = b"PK\x01\x02"
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_CHUNK_BYTES = 1 << 20


def read_test_reports(data: bytes, name: str) -> JUnitReports:
    """Read an artifact: a zip archive, or one report. It is CPU-bound.

    Raises JUnitError if it exceeds a limit, or if it has no report that can be read.
    """
    if len(data) > MAX_PACKED_BYTES:
        raise JUnitError(f"larger than the limit of {MAX_PACKED_BYTES >> 20} MiB for test reports")
    collector = ReportCollector()
    if not data.startswith(_ZIP_MAGIC):
        if not is_junit(data[:HEAD_BYTES]):
            raise JUnitError("not JUnit XML" if data.strip() else "the file is empty")
        collector.add(name, partial(BytesIO, data))
        return collector.finish()
    # The entries are counted before `zipfile` makes an object for each.
    if data.count(_ZIP_DIRECTORY_ENTRY) > MAX_MEMBERS:
        raise JUnitError(f"the zip archive has more than the limit of {MAX_MEMBERS:,} files")
    try:
        archive = ZipFile(BytesIO(data))
    except _ZIP_ERRORS:
        raise JUnitError("the zip archive is damaged or cut short") from None
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.filename.lower().endswith(".xml"):
            collector.add(f"{name}:{member.filename}", partial(_open_member, archive, member))
    return collector.finish()


def _open_member(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise JUnitError("the zip archive is encrypted")
    # `zipfile` unpacks the other methods without a bound on their size.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise JUnitError("the zip archive's method is not supported")
    return archive.open(member)


class ReportCollector:
    """Reads the files of one archive or folder, which share the limits."""

    def __init__(self) -> None:
        self._trees = TreeReader()
        self._reports: list[JUnitReports] = []
        self._unread: list[UnreadReport] = []
        self._bytes = self._cases = 0

    def add(self, name: str, open_file: Callable[[], IO[bytes]]) -> None:
        """Read a file if it is a report. Raises JUnitError only when a shared limit is exceeded."""
        try:
            with open_file() as file:
                self._read(file)
        except JUnitError as error:
            self._unread.append(UnreadReport(name, str(error)))
        except OSError as error:
            self._unread.append(UnreadReport(name, error.strerror or "the file cannot be read"))
        except _ZIP_ERRORS:
            self._unread.append(UnreadReport(name, "this part of the zip archive is damaged"))
        if self._bytes > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES >> 20} MiB"
            raise JUnitError(f"the reports together are larger than the limit of {limit}")
        if self._cases > MAX_CASES:
            raise JUnitError(f"more than the limit of {MAX_CASES:,} tests")
        if self._trees.nodes > MAX_NODES:
            raise too_many_nodes_error()

    def finish(self) -> JUnitReports:
        """Return what was read. Raises JUnitError if that is nothing."""
        if not self._reports:
            raise JUnitError(self._unread[0].reason if self._unread else "it holds no JUnit XML")
        return combined([*self._reports, JUnitReports(unread=tuple(self._unread))])

    def _read(self, file: IO[bytes]) -> None:
        chunk = file.read(HEAD_BYTES)
        if not is_junit(chunk):
            return
        data = BytesIO()
        while chunk:
            self._bytes += data.write(chunk)
            if data.tell() > MAX_REPORT_BYTES:
                limit = f"{MAX_REPORT_BYTES >> 20} MiB"
                raise JUnitError(f"larger than the limit of {limit} for one report")
            chunk = file.read(_CHUNK_BYTES)
        root = self._trees.root_of(data.getvalue())
        self._cases += len(root.findall(".//testcase"))
        if self._cases <= MAX_CASES:
            self._reports.append(tests_in(root))
