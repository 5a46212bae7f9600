"""Numbered commits, and the rows and checkpoints that they store."""
