"""The calls of `Repository`, by subject."""
