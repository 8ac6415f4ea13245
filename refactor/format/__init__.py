"""All of layout: clang-format on edited lines, and columns where it does not apply."""
