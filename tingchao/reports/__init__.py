"""What people read and download: the briefing, exports, charts and watch trials."""
