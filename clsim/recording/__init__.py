"""`clsim record`: running any OpenCL program under a loader layer that writes down what it does."""
