"""What the driver costs the host where no stamp shows it: without profiling, in allocations, and when cold."""
