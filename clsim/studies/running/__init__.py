"""What all studies share: running many simulations, reading figures from them, and keeping the results."""
