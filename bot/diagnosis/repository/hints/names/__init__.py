"""Hints for an undefined name or member, which is looked up in the repository."""
