"""What a study reads: its documents, their passages, and their words."""
