"""Toolchains, scratch builds, runs and equivalence. Nothing here writes to the project."""
