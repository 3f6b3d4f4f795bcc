"""Programs: they walk a scenario's steps, or a Python generator, and make the runtime's calls."""
