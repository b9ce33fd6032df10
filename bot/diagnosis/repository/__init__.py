"""Compare a diagnosis with the repository, to add places, the step, the change and checked hints.

Start reading at `inspection`. Nothing here does any I/O: files come from a `Snapshot`.
"""
