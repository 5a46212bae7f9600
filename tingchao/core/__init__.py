"""The types that every other package shares: posts and batches, log entries, changes, watches, settings and time."""
