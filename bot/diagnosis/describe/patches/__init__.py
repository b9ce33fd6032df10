"""Reading the diffs that tools print, and deciding whether `git apply` will take them."""
