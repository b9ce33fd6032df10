import struct
import tracemalloc
import zipfile

import pytest

from bot.cli.sources import logs_in
from bot.diagnosis.errors import NotALogError

TEXT = b"".join(b"line %d of the log\n" % number for number in range(300))
METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]


def archive(tmp_path, method, data=TEXT):
    path = tmp_path / "run.zip"
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as file:
        file.writestr("0_test.txt", data)
    return path


def unpacked(path):
    return b"".join(chunk for log in logs_in(str(path)) for chunk in log.chunks)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_gives_the_same_log(tmp_path, method):
    assert unpacked(archive(tmp_path, method)) == TEXT


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_member_is_never_unpacked_whole(tmp_path, method):
    path = archive(tmp_path, method, bytes(24 << 20))
    tracemalloc.start()
    try:
        size = sum(len(chunk) for log in logs_in(str(path)) for chunk in log.chunks)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size == 24 << 20
    assert peak < 16 << 20


@pytest.mark.parametrize("method", METHODS)
def test_damage_anywhere_is_harmless_or_named(tmp_path, method):
    path = archive(tmp_path, method, TEXT[:200])
    whole = path.read_bytes()
    outcomes = set()
    for at in range(4, len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x90]) + whole[at + 1 :])
        try:
            outcomes.add(unpacked(path))
        except NotALogError as error:
            outcomes.add("zip archive" in str(error))
    assert outcomes == {TEXT[:200], True}


def test_an_unknown_method_is_not_called_damage(tmp_path):
    path = archive(tmp_path, zipfile.ZIP_STORED)
    data = bytearray(path.read_bytes())
    struct.pack_into("<H", data, data.index(b"PK\x01\x02") + 10, 9)
    path.write_bytes(data)
    with pytest.raises(NotALogError, match="method is not supported"):
        unpacked(path)
