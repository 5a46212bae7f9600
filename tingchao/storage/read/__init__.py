"""Every query that shows stored data to a user."""
