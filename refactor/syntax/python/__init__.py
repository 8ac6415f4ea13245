"""The strings, comments and few constructs of Python that matter to macros."""
