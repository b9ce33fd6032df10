"""Read the diffs that tools print, and decide whether `git apply` will accept them."""
