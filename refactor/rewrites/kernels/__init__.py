"""The four kinds of rule that mend kernels and their loading."""
