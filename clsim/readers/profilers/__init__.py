"""One reader for each profiler's timeline. `readers.registry` lists them."""
