"""One scenario for any problem size, from counts of a program at a few small ones."""
