"""Hints that are worked out from the repository's files and workflows."""
