"""Split a log into steps, and decide which of them failed and whether the job did."""
