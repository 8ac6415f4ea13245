"""Compares and builds units, and says which changed lines a compiler saw."""
