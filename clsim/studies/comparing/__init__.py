"""Comparing predictions with hardware, and fitting a device to it."""
