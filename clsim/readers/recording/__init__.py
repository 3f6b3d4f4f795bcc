"""The recorder's dump: reading it, and finding the scenario behind it."""
