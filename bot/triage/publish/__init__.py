"""From a report to the comment, the check run and the review. Each reads before it writes."""
