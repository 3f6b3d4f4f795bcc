"""Paints a report as one HTML page that needs no network, or as a notebook shows it."""
