"""Compile commands: reading them, and running them on a scratch copy."""
