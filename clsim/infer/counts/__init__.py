"""Reading what `clsim record --count` has counted, and writing it as the `work` steps of a scenario."""
