"""Hints for code or packages that need another version of the runtime, such as Python or Node."""
