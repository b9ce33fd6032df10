"""Downloading logs, code and the config from GitHub, within limits and through caches."""
