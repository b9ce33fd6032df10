"""Tie a failure to an edit of its line, its stack or its test, and list the leads."""
