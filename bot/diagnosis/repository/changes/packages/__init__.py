"""Tie a failure to a change in the version of a package."""
