"""Tie a failure to an edit of its line or its stack, and list the leads."""
