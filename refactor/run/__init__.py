"""A run as library calls: loading, planning, the self-check, deciding and saving."""
