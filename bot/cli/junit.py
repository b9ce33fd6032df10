"""The JUnit reports that `--junit` names: files, folders and zip archives."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from io import FileIO
from pathlib import Path

from bot.cli.stderr import complain
from bot.diagnosis import Diagnosis, JUnitError, Log
from bot.diagnosis.junit.merging import with_test_reports
from bot.diagnosis.junit.reading import ReportCollector, read_test_reports
from bot.diagnosis.junit.results import MAX_MEMBERS, MAX_PACKED_BYTES, JUnitReports, combined

MAX_FOLDER_ENTRIES = 500_000
_SKIPPED_FOLDERS = (".git", "node_modules")


class SavedReports:
    """Adds saved reports to a diagnosis.

    If one cannot be read, the user is told, and the diagnosis goes on without it.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self.is_readable = True
        self.has_reports = False
        self._reports = combined(map(self._read, paths))

    def add_to(self, diagnosis: Diagnosis, log: Log) -> Diagnosis:
        return with_test_reports(diagnosis, self._reports, log.project, log.declared)

    def _read(self, path: str) -> JUnitReports:
        try:
            reports = _read_folder(path) if Path(path).is_dir() and path else _read_file(path)
        except OSError as error:
            self._refuse(path, error.strerror or str(error))
        except JUnitError as error:
            self._refuse(path, str(error))
        else:
            for report in reports.unread:
                self._refuse(report.name, report.reason)
            self.has_reports = True
            return reports
        return JUnitReports()

    def _refuse(self, path: str, cause: str) -> None:
        complain(path, cause)
        self.is_readable = False


def _read_file(path: str) -> JUnitReports:
    with open(path, "rb") as file:  # noqa: PTH123  # `Path("")` would be the current folder.
        return read_test_reports(file.read(MAX_PACKED_BYTES + 1), path)


def _read_folder(folder: str) -> JUnitReports:
    collector = ReportCollector()
    for number, path in enumerate(_xml_files_in(folder)):
        if number == MAX_MEMBERS:
            raise JUnitError(f"the folder has more than the limit of {MAX_MEMBERS:,} XML files")
        collector.add(str(path), partial(FileIO, path))
    return collector.finish()


def _xml_files_in(folder: str) -> Iterator[Path]:
    """Yield the regular XML files under the folder, in order. No link is followed."""
    entries = 0
    for parent, folders, files in os.walk(folder):
        entries += len(folders) + len(files)
        if entries > MAX_FOLDER_ENTRIES:
            raise JUnitError(
                f"the folder has more than the limit of {MAX_FOLDER_ENTRIES:,} entries"
            )
        folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS)
        paths = (Path(parent, name) for name in sorted(files) if name.lower().endswith(".xml"))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())
