"""Turn ranked causes into findings: their message, excerpt, fingerprint, hint, command, patch."""
