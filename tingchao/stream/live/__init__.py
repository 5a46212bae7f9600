"""The live runner: takes posts from its sources, and commits them in micro-batches."""
