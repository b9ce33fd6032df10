"""Hints for what the workflow lacks, such as a secret, an output or a permission."""
