"""Read workflow files, and find a log's steps in them."""
