"""What the output of compilers and linkers means."""
