"""Readers for the shapes: generic layouts of output that belong to no one tool."""
