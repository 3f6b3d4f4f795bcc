"""What clinfo and clpeak report of a device."""
