"""Build files: their commands, and each definition with the span that can be removed."""
