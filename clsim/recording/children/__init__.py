"""Recording device-side enqueue from ordinary OpenCL C, by rewriting its source."""
