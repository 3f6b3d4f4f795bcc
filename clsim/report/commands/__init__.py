"""A module for each command, whose `describe` turns the command's result into a `Report`."""
