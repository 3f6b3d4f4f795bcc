"""Readers of profilers' traces, measurements and device descriptions."""
