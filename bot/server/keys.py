"""Read the App's private key, however it was mangled on its way into a variable or a file."""

import base64
import codecs
import re
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

_PEM = re.compile(r"-----BEGIN ([A-Z ]+)-----(.*?)-----END \1-----", re.DOTALL)
_MAX_BYTES = 64 * 1024


def read_key(path: Path) -> str:
    """Return the key in a file as a clean PEM.

    Raises ValueError, with a message that is meant to follow the name of the setting.
    """
    if "-----" in str(path) or len(str(path)) > 1024:
        raise ValueError("holds a key, not a path; use PRIVATE_KEY for that")
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(_MAX_BYTES)
    except OSError as error:
        raise ValueError(f"names {path}, which cannot be read: {error.strerror}") from None
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return normalise_key(data.decode("utf-16" if is_utf16 else "utf-8", errors="replace"))
    except ValueError as error:
        raise ValueError(f"names {path}, which {error}") from None


def normalise_key(text: str) -> str:
    """Return the key as a clean PEM.

    The text may be quoted, base64-encoded, or have `\\n` or spaces for line breaks. Raises
    ValueError, with a message that is meant to follow the name of the setting.
    """
    if "-----BEGIN" not in text:
        text = _decode_base64(text)
    match = _PEM.search(text.replace("\\r", "").replace("\\n", "\n"))
    if match is None:
        if "-----BEGIN" in text:
            raise ValueError("is cut off. In .env, put a key of several lines in double quotes")
        raise ValueError("is not a PEM key: use the .pem file from the App's settings page")
    label, body = match[1], match[2]
    if "ENCRYPTED" in match[0]:
        raise ValueError("is protected by a passphrase: use the .pem file as GitHub gave it")
    if "PRIVATE" not in label:
        raise ValueError(f"holds a {label.lower()}, not a private key")
    try:
        key = serialization.load_der_private_key(base64.b64decode(body), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise ValueError("is damaged, or is not the .pem file that GitHub gave") from None
    if not isinstance(key, RSAPrivateKey):
        raise ValueError("is not an RSA key, so it is not the App's")
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    ).decode()


def _decode_base64(text: str) -> str:
    try:
        return base64.b64decode(text).decode()
    except ValueError:
        return ""
