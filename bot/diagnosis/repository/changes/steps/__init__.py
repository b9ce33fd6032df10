"""Tie a failure to an edit of the failed step, of what the step ran, or of its job."""
