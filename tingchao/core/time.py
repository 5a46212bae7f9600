"""Durations, in the seconds that the Tracker and its log count in."""

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
