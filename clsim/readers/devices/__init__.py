"""What clinfo reports of a device."""
