"""A name for a cause that stays the same across machines, shards, timings and addresses."""

import hashlib

FINGERPRINT_VERSION = 1
"""Raise it whenever the recipe changes: fingerprints of different versions are not comparable."""


def fingerprint(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()
