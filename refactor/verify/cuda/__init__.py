"""Runs kernels, on a GPU or on the host."""
