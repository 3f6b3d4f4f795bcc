"""One reader for each profiler's timeline. `detect` chooses among them."""
