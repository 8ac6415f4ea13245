"""Reads what a compiler made of a unit, and compares two such results function by function."""
