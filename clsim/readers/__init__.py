"""From the bytes of a profiler's file, a recording or a table to a Trace."""
