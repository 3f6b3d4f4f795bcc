"""The dumps that `clsim_recorder.h` writes."""
