"""Lines to steps: which of them failed, and the verdict."""
