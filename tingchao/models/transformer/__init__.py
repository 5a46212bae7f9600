"""Runs sentence-transformers models faster than stock. Needs torch."""
