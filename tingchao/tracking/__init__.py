"""The Tracker and its parts. Nothing here does I/O or reads a clock: time is the posts' own."""
