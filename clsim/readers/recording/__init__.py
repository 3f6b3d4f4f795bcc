"""The recordings that `clsim record` writes."""
