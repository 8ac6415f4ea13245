"""Every way of showing a plan. Each output format is one printer over the same results."""
