"""What-if studies: sweep, capacity and sensitivity."""
