"""Recognise manifests and lock files, and read what they say about packages."""
