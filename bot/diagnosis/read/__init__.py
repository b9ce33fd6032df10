"""Bytes to kept lines: encoding, lost line breaks, retention, colours, prefixes."""
