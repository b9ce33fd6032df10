"""Find the names, keys, files and parameters that a diff removed, and their remaining uses."""
