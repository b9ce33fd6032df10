"""A line that is too long loses its paths, lists and advice before it loses its reason."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.diagnosis.describe.shortening import shortened

DIGEST = "5d1e90c4a7b24f0e8c3a61f2b9d07e44" * 2
CACHE = f"/home/runner/.cache/builds/{DIGEST}/unpacked/pottery-glazes-4.2.0/out/release"
LONG = {
    "a status after an address": (
        f"failed to push registry.example/acme/kiln:2: unexpected answer to HEAD request to"
        f" https://registry.example/v2/acme/kiln/blobs/sha256:{DIGEST}?scope={DIGEST}: 403 Forbidden",
        "403 Forbidden",
    ),
    "a linker": (
        f"ld: in {CACHE}/libglaze.a({CACHE}/objects/glaze.o), building for iOS Simulator, but"
        " linking in object file built for iOS",
        "but linking in object file built for iOS",
    ),
    "a loader": (
        f"ImportError: {CACHE}/lib/python3.12/site-packages/glaze/_native.so: {CACHE}/libc.so.6:"
        " version `GLIBC_2.38' not found",
        "`GLIBC_2.38' not found",
    ),
    "windows": (
        "error MSB3021: Unable to copy file "
        + " to ".join(f'"{CACHE}/{part}/Kiln.dll"'.replace("/", "\\") for part in ("obj", "bin"))
        + ". The file is locked by testhost",
        "The file is locked by testhost",
    ),
    "a list": (
        "ERROR: Cannot install "
        + ", ".join(f"glaze[extra]==0.3.{patch}" for patch in range(30))
        + " because these package versions have conflicting dependencies.",
        "have conflicting dependencies",
    ),
    "a chain": (
        "deploy: " + "while applying the plan for the shop: " * 8 + "dial tcp: connection refused",
        "connection refused",
    ),
    "a reason first": (
        "error: the key `glaze` is not supported here" + " and so on" * 40,
        "the key `glaze` is not supported here",
    ),
    "a reason in a flood": (
        "a " * 3_000 + "write: no space left on device " + "b " * 3_000,
        "no space left on device",
    ),
}


@pytest.mark.parametrize("width", [120, 200, 240])
@pytest.mark.parametrize(("text", "reason"), LONG.values(), ids=LONG)
def test_the_reason_stays(text, reason, width):
    short = shortened(text, width)
    assert reason in short
    assert short.startswith(text[:6])


def test_a_path_keeps_its_end_and_an_address_its_host():
    text = f"copy {CACHE}/glaze.tar to https://files.example/acme/kiln/{DIGEST}/nightly/glaze.tar"
    assert shortened(text, 80) == (
        "copy …/release/glaze.tar to https://files.example/…/nightly/glaze.tar"
    )


def test_paths_that_are_compared_are_not_made_equal():
    short = shortened(f"assert '{CACHE}/old/a/b.txt' == '{CACHE}/new/a/b.txt'", 240)
    assert short.count("'…/a/b.txt'") < 2


@given(st.lists(st.sampled_from([*"a /.,…é\\", CACHE, "cannot ", ". See "])), st.integers(10, 300))
def test_it_fits_and_leaves_alone_what_does(parts, width):
    text = "".join(parts)
    short = shortened(text, width)
    assert len(short) <= width
    assert short == text or len(text) > width


@pytest.mark.parametrize(
    ("word", "short"),
    [
        (f"{CACHE}/android/build.gradle", "…/pottery-glazes-4.2.0/…/android/build.gradle"),
        (f"{CACHE}/node_modules/@kiln/heat/dist/esm/a.js:64", "…/@kiln/heat/…/esm/a.js:64"),
        (f"{CACHE}/site-packages/glaze/io/read.py", "…/glaze/io/read.py"),
        (f"com.example.{'pottery.' * 9}KilnTooColdException:", "…KilnTooColdException:"),
    ],
)
def test_a_long_name_keeps_its_package_or_its_class(word, short):
    assert shortened(f"{word} has no namespace", 80) == f"{short} has no namespace"
