"""Toolchains, scratch builds, runs and equivalence. Nothing here writes to the project.

A unit has a compile command for each state, and its survey is what preprocessing showed. A side is
the host or one GPU. Evidence is the edits to build files that justify renaming a unit's flags. A
host run puts kernels on the CPU.
"""
