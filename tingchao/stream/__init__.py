"""Drives a Tracker from a source of posts, and commits what it finds."""
