"""Causes to findings: grouping, message, excerpt, fingerprint, hint, command, patch."""
