"""From printed paths to the repository's files and changed lines."""
