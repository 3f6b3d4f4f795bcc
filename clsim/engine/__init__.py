"""The simulation itself. No files, no printing."""
