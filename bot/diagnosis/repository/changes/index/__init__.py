"""Lookups that are built once from a diff, and shared by all the checks that use it."""
