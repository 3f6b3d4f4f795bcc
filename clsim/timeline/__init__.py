"""What a run leaves behind: one record per command, and its summaries."""
