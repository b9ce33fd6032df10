"""A step to blocks: the shapes, the format engine and the catalogue."""
