"""The host side of a recording: its calls and commands, and the steps of a scenario that make them again."""
