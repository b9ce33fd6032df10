"""An advisor for each kind of thing that can be missing, and the code that they share."""
