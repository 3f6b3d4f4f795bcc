"""Fitting a device's numbers to measurements."""
