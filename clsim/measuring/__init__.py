"""Running scenarios on a real device: tables for the launch tree, code for the bodies, a child process to run them."""
