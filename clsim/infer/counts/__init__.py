"""Counted launches as the `work` steps of a scenario."""
