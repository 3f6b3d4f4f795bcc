"""From a profiler's timeline to a scenario that holds its causes."""
