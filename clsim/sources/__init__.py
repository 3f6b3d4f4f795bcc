"""What a command is asked about, as a scenario: a scenario file, a recording, a trace, or a program to count."""
