"""A step to blocks, by shapes that no tool owns."""
