"""Questions that take more than one run, or a comparison with measurements."""
