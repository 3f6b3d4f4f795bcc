"""Results as terminal text, CSV, plots, HTML and Perfetto traces."""
